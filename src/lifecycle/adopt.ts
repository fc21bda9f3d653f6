import { svcat } from "../base/advice.ts";
import { Failure } from "../base/errors.ts";
import { uidOf } from "../k8s/objects.ts";
import type { AdoptionRequest, LostService } from "../operators/keeping.ts";
import { type Operator, type Resource, supported } from "../operators/operator.ts";
import type { Session } from "../operators/session.ts";
import type { Write } from "../operators/steps.ts";
import type { Ledger } from "./ledger/ledger.ts";
import { asLostService, type Orphan } from "./ledger/orphans.ts";
import { labelOfRecord } from "./ledger/record.ts";
import { recordRetention } from "./retain.ts";
import { type RunOptions, runSteps } from "./run-steps.ts";

export interface Adoptee {
  operator: Operator;
  request: AdoptionRequest;
  /** The records that the adoption settles. */
  orphans: Orphan[];
}

export interface Adopted {
  /** In a dry run, this may be the object that would be created. */
  resource: Resource;
  written: Write[];
}

export function lostServiceOf({ record, source }: Orphan): { operator: Operator; lost: LostService } {
  if (source === undefined) {
    throw new Failure(
      `${labelOfRecord(record)} belonged to the operator ${record.operator}, which is not known here`,
      {
        advice: [
          { say: "Upgrade kubectl svcat. See its record:", run: svcat("describe", "orphan", record.uid) },
        ],
      },
    );
  }
  return { operator: source.operator, lost: asLostService(record, source) };
}

/** The old records are closed last, so that the orphan stays listed if the adoption fails or is killed. */
export async function adopt(
  session: Session,
  ledger: Ledger,
  { operator, request, orphans }: Adoptee,
  options: Pick<RunOptions, "dryRun" | "timeout" | "onStep">,
): Promise<Adopted> {
  const procedure = await supported(operator.adoption).prepare(request, session);
  const { address } = request;
  const { object, written } = await runSteps(session, { address }, procedure, options);
  const drafted = written.find((write) => write.action === "create")?.object ?? {};
  const resource = { operator, kind: address.kind, object: object ?? drafted };
  if (options.dryRun) return { resource, written };
  if (operator.facts(resource).deletionPolicy === "retain") await recordRetention(session, ledger, resource);
  for (const { record } of orphans) {
    if (record.uid !== uidOf(resource.object)) await ledger.close(record.uid, "adopted");
  }
  return { resource, written };
}
