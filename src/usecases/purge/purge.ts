import { changeOne, type ErrorListener, tryOrReport } from "../../base/bulk.ts";
import type { DryRun } from "../../base/dry-run.ts";
import { Failure } from "../../base/errors.ts";
import { attempt, inParallel } from "../../base/in-parallel.ts";
import { briefListOf, count } from "../../base/words.ts";
import type { Consequence } from "../../engine/consequences/consequence.ts";
import { ofPurging } from "../../engine/consequences/purging.ts";
import {
  distinctServices,
  type HolderIndex,
  isSameService,
  keyOfHolder,
  keyOfService,
  type ServiceRef,
} from "../../engine/holders.ts";
import { nameOfOrphan } from "../../engine/ledger/orphan-names.ts";
import type { Orphan } from "../../engine/ledger/orphans.ts";
import { labelOfRecord } from "../../engine/ledger/record.ts";
import { NotFound } from "../../engine/locate.ts";
import { adoptionArguments } from "../../engine/namesakes.ts";
import type { UseCaseContext } from "../context.ts";
import { readLedger, requireOrphan } from "../find-orphan.ts";
import { withProgress } from "../progress.ts";
import { executePurge } from "./execute.ts";
import { type PreparedPurge, preparePurge } from "./prepare.ts";
import { type NamedOrphan, type OrphanSelection, reportSkipped, selectOrphans } from "./select.ts";

export interface PurgeRequest {
  names: string[];
  /** In place of names. */
  selection?: OrphanSelection;
  ignoreNotFound: boolean;
  dryRun?: DryRun;
  timeout: number;
}

export interface PurgePreview {
  /** `through` says whose credentials are used. */
  targets: (Orphan & { through?: string })[];
  consequences: Consequence[];
  /** The arguments of the `adopt` that would keep a single service instead. */
  adoption?: string[];
}

export interface PurgeListener extends ErrorListener {
  onPreview(preview: PurgePreview): Promise<void>;
  onPurged(name: string): void;
}

export async function purge(
  context: UseCaseContext,
  { names, selection, ignoreNotFound, dryRun, timeout }: PurgeRequest,
  listener: PurgeListener,
): Promise<void> {
  let index = readLedger(context);
  const byUid = new Map<string, NamedOrphan>();
  for (const name of names) {
    const found = await attempt(() => requireOrphan(context, index, name, { presences: ["gone"] }));
    if ("value" in found)
      byUid.set(found.value.record.uid, { ...found.value, name: await nameOfOrphan(index, found.value) });
    else if (!(ignoreNotFound && found.error instanceof NotFound)) listener.onError(found.error);
  }
  const named = selection ? await selectOrphans(context, index, selection) : [...byUid.values()];
  const { deletions, alreadyGone } = await plan(context, index, named, selection !== undefined, listener);

  const targets = [...deletions.keys()];
  if (targets.length > 0) await listener.onPreview(await preview(index, deletions));
  if (targets.length > 0 && !dryRun && context.ui.willAsk) {
    await confirm(context, targets);
    // Someone may have claimed a service while the question was open.
    index = readLedger(context);
  }
  for (const [orphan, { covered }] of deletions) {
    const label = `orphan/${orphan.name}`;
    await tryOrReport(listener, async () => {
      await withProgress(context, label, ({ onStep }) =>
        changeOne(label, () => executePurge(context, index, { orphan, named }, { dryRun, timeout, onStep })),
      );
      for (const { name } of [orphan, ...covered]) listener.onPurged(name);
    });
  }
  for (const { name, record } of alreadyGone) {
    await tryOrReport(listener, async () => {
      if (!dryRun) await changeOne(`orphan/${name}`, () => context.ledger.close(record.uid, "purged"));
      listener.onPurged(name);
    });
  }
}

interface PurgePlan {
  /** Each deletion by the broker, with the other named orphans that it covers. */
  deletions: Map<NamedOrphan, PreparedPurge & { covered: NamedOrphan[] }>;
  /** The bindings of services that were purged before. */
  alreadyGone: NamedOrphan[];
}

async function plan(
  context: UseCaseContext,
  index: HolderIndex,
  named: NamedOrphan[],
  isSelection: boolean,
  listener: PurgeListener,
): Promise<PurgePlan> {
  const { deletions, alreadyGone }: PurgePlan = { deletions: new Map(), alreadyGone: [] };
  const add = async (orphan: NamedOrphan): Promise<void> => {
    const outcome = await attempt(() => preparePurge(context, index, { orphan, named }));
    if ("error" in outcome) return listener.onError(outcome.error);
    const covered = named.filter((other) => other !== orphan && isSameService(other, orphan));
    deletions.set(orphan, { ...outcome.value, covered });
  };
  const services = distinctServices(named, (orphan) => orphan);
  for (const orphan of services.filter((one) => !isBinding(one))) await add(orphan);
  const instances = [...deletions.keys()];
  for (const binding of services.filter(isBinding)) {
    const service = await index.instanceOf(binding.record);
    const owner = service && instances.find((instance) => keyOfHolder(instance) === keyOfService(service));
    if (owner) deletions.get(owner)?.covered.push(binding);
    else if (service && (await wasPurged(index, service))) alreadyGone.push(binding);
    else await add(binding);
  }

  for (const [orphan, { unrecordedBindings, covered }] of isSelection ? deletions : []) {
    if (unrecordedBindings.length === 0) continue;
    deletions.delete(orphan);
    reportSkipped(context, "as credentials that were made elsewhere may be in use", [orphan, ...covered]);
  }
  // By name, what was not named may go along. What was named and then refused may not.
  const namedUids = new Set(named.map(({ record }) => record.uid));
  const counts = ({ record }: Orphan): boolean => isSelection || namedUids.has(record.uid);
  for (const { orphan, covered, spared } of dropOverreaching({ deletions, alreadyGone }, counts)) {
    const others = briefListOf(spared.map(({ record }) => labelOfRecord(record)));
    if (isSelection) reportSkipped(context, "as others would go with it", [orphan, ...covered]);
    else
      listener.onError(
        new Failure(`orphan/${orphan.name} is not purged, because ${others} would go with it`),
      );
  }
  mergeContained(deletions);
  return { deletions, alreadyGone };
}

interface Dropped {
  orphan: NamedOrphan;
  covered: NamedOrphan[];
  /** What would have gone with it. */
  spared: Orphan[];
}

/** Drops each deletion that would take along an orphan that counts and is not itself in the plan. */
function dropOverreaching(
  { deletions, alreadyGone }: PurgePlan,
  counts: (orphan: Orphan) => boolean,
): Dropped[] {
  const planned = [
    ...alreadyGone,
    ...[...deletions].flatMap(([orphan, { covered }]) => [orphan, ...covered]),
  ];
  const uids = new Set(planned.map(({ record }) => record.uid));
  const dropped = [...deletions].flatMap(([orphan, { parts, takenAlong, covered }]) => {
    const spared = [...parts, ...takenAlong].filter((other) => counts(other) && !uids.has(other.record.uid));
    return spared.length > 0 ? [{ orphan, covered, spared }] : [];
  });
  for (const { orphan } of dropped) deletions.delete(orphan);
  // One that was dropped may be inside another.
  return dropped.length === 0 ? [] : [...dropped, ...dropOverreaching({ deletions, alreadyGone }, counts)];
}

/** What goes with another named orphan needs no deletion of its own. */
function mergeContained(deletions: PurgePlan["deletions"]): void {
  for (const { parts, takenAlong, covered } of deletions.values()) {
    const contained = new Set([...parts, ...takenAlong].map(({ record }) => record.uid));
    for (const [orphan, inner] of deletions) {
      if (!contained.has(orphan.record.uid)) continue;
      covered.push(orphan, ...inner.covered);
      deletions.delete(orphan);
    }
  }
}

function isBinding({ source }: Orphan): boolean {
  return source?.kind.role === "binding";
}

/** Its bindings then have nothing left to revoke. Their records are open if they were written later. */
async function wasPurged(index: HolderIndex, service: ServiceRef): Promise<boolean> {
  const records = await index.recordsOf(service);
  if (records.at(-1)?.closed?.how !== "purged") return false;
  const { objects, orphans, unchecked } = await index.holdersOf(service);
  return objects.length + orphans.length + unchecked.length === 0;
}

async function preview(index: HolderIndex, deletions: PurgePlan["deletions"]): Promise<PurgePreview> {
  const targets = [...deletions].map(([orphan, { plan }]) => ({ ...orphan, through: plan.through }));
  const consequences = (
    await inParallel([...deletions], ([orphan, { deletedWith }]) => ofPurging(orphan, deletedWith, index))
  ).flat();
  const [only] = targets.length === 1 ? targets : [];
  const adoption = only && !isBinding(only) ? await adoptionArguments(index, only) : undefined;
  return { targets, consequences, adoption };
}

function confirm({ ui }: UseCaseContext, targets: Orphan[]): Promise<void> {
  const [only] = targets.length === 1 ? targets : [];
  const expected = only?.record.object.name ?? `${targets.length}`;
  const what = only ? "it" : `these ${count(targets.length, "orphan")}`;
  return ui.confirm(`Type ${expected} to delete ${what}:`, expected);
}
