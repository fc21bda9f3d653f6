import { isAbsolute, join } from "node:path";
import { svcat } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import { didYouMean } from "../../base/suggest.ts";
import { checkNamespaceName } from "../../k8s/names.ts";
import { createHolderIndex, type HolderIndex } from "../../lifecycle/holders.ts";
import { createLedger, defaultLedgerNamespace, type Ledger } from "../../lifecycle/ledger/ledger.ts";
import { findOrphans, type Orphan } from "../../lifecycle/ledger/orphans.ts";
import { type LedgerRecord, labelOfRecord } from "../../lifecycle/ledger/record.ts";
import { NotFound } from "../../lifecycle/locate.ts";
import { operators } from "../../operators/all.ts";
import type { Context } from "./context.ts";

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

export interface OrphanWish {
  /** Where the object lived; by default the current namespace. */
  namespace?: string;
  /** Which states of the object will do; by default gone and unknown. */
  presences?: Orphan["presence"][];
}

const shortestUidPrefix = 8;

/** By `NAME`, `KIND/NAME` or the start of the record's UID. A bare name prefers an instance to its binding. */
export async function requireOrphan(context: Context, name: string, wish: OrphanWish = {}): Promise<Orphan> {
  const { namespace = (await context.session()).cluster.namespace, presences = ["gone", "unknown"] } = wish;
  const open = await openRecords(context, namespace);
  const named = open.filter(
    ({ record }) =>
      record.object.name === name ||
      labelOfRecord(record) === name ||
      (name.length >= shortestUidPrefix && record.uid.startsWith(name)),
  );
  const eligible = named.filter(({ presence }) => presences.includes(presence));
  const instances = eligible.filter(({ source }) => source?.kind.role === "instance");
  const [only, ...others] = instances.length > 0 ? instances : eligible;
  if (only && others.length === 0) return only;
  if (only) {
    throw new Failure(`"${name}" is the name of ${others.length + 1} orphans`, {
      details: [only, ...others].map(
        ({ record }) =>
          `${record.uid}  ${labelOfRecord(record)}, ${record.action} at ${record.at} by ${record.by} on ${record.cluster.server}`,
      ),
      advice: [{ say: "Give the record's ID, or its first eight characters, in place of the name." }],
    });
  }
  const [other] = named;
  if (other) throw new Failure(`${labelOfRecord(other.record)} has a record, but ${whyNoOrphan(other)}`);
  const near = didYouMean(
    name,
    open.map(({ record }) => record.object.name),
  );
  throw new NotFound(`orphan "${name}" not found in namespace "${namespace}"`, {
    advice: near.length > 0 ? near : [{ say: "See what there is:", run: svcat("get", "orphans", "-A") }],
  });
}

function whyNoOrphan({ presence, record }: Orphan): string {
  if (presence === "present") return "its object still exists, so it is no orphan";
  if (presence === "other-cluster") return `it belongs to another cluster, ${record.cluster.server}`;
  return presence === "unknown" ? "you may not read whether its object still exists" : "its object is gone";
}

/** The record, with what is known of its object. */
export function orphanAsData({ record, presence }: Orphan): object {
  return { ...record, presence };
}
