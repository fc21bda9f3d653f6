// What deprovision, unbind and deregister share.

import type { LedgerRecord } from "../../engine/ledger/record.ts";
import type { Resource } from "../../operators/operator.ts";
import { type AbandonListener, type AbandonRequest, abandon } from "../abandon/abandon.ts";
import type { UseCaseContext } from "../context.ts";
import { type DeleteListener, type DeleteRequest, deleteAll } from "./delete.ts";

export interface RemovalRequest extends DeleteRequest, Pick<AbandonRequest, "reason" | "keepSecrets"> {
  /** Drop the objects without telling the broker. */
  abandon: boolean;
  ignoreNotFound: boolean;
}

export interface RemovalListener extends DeleteListener, AbandonListener {
  /** A name has no object, and this record says why. */
  onAlreadyGone(record: LedgerRecord): void;
}

export function remove(
  context: UseCaseContext,
  resources: Resource[],
  request: RemovalRequest,
  listener: RemovalListener,
): Promise<void> {
  return (request.abandon ? abandon : deleteAll)(context, resources, request, listener);
}

/** For a command that is advised in place of this one: pasted, it must do no more than was asked. */
export function repeatedFlags({ abandon, keepSecrets, dryRun }: RemovalRequest): string[] {
  return [abandon && "--abandon", keepSecrets && "--keep-secret", dryRun && `--dry-run=${dryRun}`].filter(
    (flag) => typeof flag === "string",
  );
}
