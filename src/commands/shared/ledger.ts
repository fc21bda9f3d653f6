import { isAbsolute, join } from "node:path";
import { createHolderIndex, type HolderIndex } from "../../engine/holders.ts";
import { createLedger, defaultLedgerNamespace, type Ledger } from "../../engine/ledger/ledger.ts";
import { findOrphans, type Orphan } from "../../engine/ledger/orphans.ts";
import type { LedgerRecord } from "../../engine/ledger/record.ts";
import { checkNamespaceName } from "../../k8s/names.ts";
import { operators } from "../../operators/registry.ts";
import type { Context } from "../cli/context.ts";

export function ledgerNamespaceOf({ globals, env }: Context): string {
  const namespace = globals().ledgerNamespace || env.SVCAT_LEDGER_NAMESPACE || defaultLedgerNamespace;
  checkNamespaceName(namespace);
  return namespace;
}

export async function ledgerFor(context: Context): Promise<Ledger> {
  const { XDG_STATE_HOME: stateHome, HOME: home } = context.env;
  const namespace = ledgerNamespaceOf(context);
  // The XDG rules say to ignore a relative path.
  const state =
    stateHome && isAbsolute(stateHome)
      ? stateHome
      : join(home || (await import("node:os")).homedir(), ".local", "state");
  return createLedger(await context.session(), {
    namespace,
    directory: join(state, "kubectl-svcat", "ledger"),
    kinds: operators.flatMap(({ kinds }) => kinds),
  });
}

/** Ask it who else holds a service. Make one for a command, and another after the command's own writes. */
export async function holderIndexFor(context: Context): Promise<HolderIndex> {
  return createHolderIndex(await context.session(), await ledgerFor(context), operators);
}

/** The open records of a namespace (undefined: all), with those of cluster-wide objects. */
export async function openRecords(context: Context, namespace: string | undefined): Promise<Orphan[]> {
  const { operator } = context.globals();
  const wanted = (record: LedgerRecord): boolean =>
    (namespace === undefined || (record.object.namespace ?? namespace) === namespace) &&
    (operator === undefined || record.operator === operator);
  return findOrphans(await context.session(), await ledgerFor(context), operators, wanted);
}
