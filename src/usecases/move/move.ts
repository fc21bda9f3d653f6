import { type CommandLine, inNamespace, svcat } from "../../base/advice.ts";
import { changeOne } from "../../base/bulk.ts";
import type { DryRun } from "../../base/dry-run.ts";
import { Failure, prefixed } from "../../base/errors.ts";
import type { Consequence } from "../../engine/consequences/consequence.ts";
import type { HolderIndex } from "../../engine/holders.ts";
import { type Orphan, requireLostService } from "../../engine/ledger/orphans.ts";
import { labelOfRecord, type Move } from "../../engine/ledger/record.ts";
import { findResource, notFound, type ResourceName, sourcesOfTarget } from "../../engine/locate.ts";
import { bindingsOf } from "../../engine/relatives.ts";
import { createdAt, nameOf, namespaceOf, uidOf } from "../../k8s/objects.ts";
import { supported } from "../../operators/interface/unsupported.ts";
import type { Resource } from "../../operators/operator.ts";
import { argumentsFor, labelFor } from "../../operators/shared/naming.ts";
import { executeAbandon } from "../abandon/execute.ts";
import type { Candidate } from "../abandon/plan.ts";
import type { UseCaseContext } from "../context.ts";
import { readLedger } from "../find-orphan.ts";
import { arrive, arrivedAs } from "./arrive.ts";
import { type PreparedMove, planDeparture, prepareMove, refuseWhileRotating } from "./prepare.ts";
import { planCopies, writeCopy } from "./secrets.ts";

export interface MoveRequest {
  target: ResourceName;
  toNamespace: string;
  dryRun?: DryRun;
  timeout: number;
}

export interface MovePreview {
  /** The instance, then its bindings and Secrets. */
  labels: string[];
  isResumed: boolean;
  consequences: Consequence[];
}

export interface MoveListener {
  /** Called before the question. */
  onPreview(preview: MovePreview): void;
  onMoved(label: string): void;
  onAlreadyMoved(label: string): void;
}

/** Abandons here and adopts there. In between, the records of the ledger say what is going where. */
export async function move(
  context: UseCaseContext,
  request: MoveRequest,
  listener: MoveListener,
): Promise<void> {
  const { target, toNamespace: namespace } = request;
  const index = readLedger(context);
  const [live, earlier] = await Promise.all([
    findResource(context, context.operators, target),
    lastMoveOf(context, index, target),
  ]);
  if (earlier && !earlier.record.closed) return resume(context, earlier, request, listener);
  if (live) return begin(context, index, live, request, listener);
  const arrived = earlier && (await arrivedAs(context, earlier, namespace));
  if (arrived) return listener.onAlreadyMoved(labelFor(arrived));
  throw await notFound(context, context.operators, target);
}

async function lastMoveOf(
  context: UseCaseContext,
  index: HolderIndex,
  target: ResourceName,
): Promise<Orphan | undefined> {
  const kinds = (await sourcesOfTarget(context, context.operators, target)).map(({ kind }) => kind);
  const records = (await index.recordsNamed(target)).filter(({ uid, move }) => move?.instance === uid);
  const moves = (await index.withPresence(records)).filter(
    ({ source, presence }) => presence !== "other-cluster" && source && kinds.includes(source.kind),
  );
  return moves.findLast(({ record }) => !record.closed) ?? moves.at(-1);
}

async function begin(
  context: UseCaseContext,
  index: HolderIndex,
  instance: Resource,
  request: MoveRequest,
  listener: MoveListener,
): Promise<void> {
  const { toNamespace: namespace, dryRun } = request;
  const label = labelFor(instance);
  const policy = instance.operator.facts(instance).deletionPolicy;
  const move = { namespace, instance: uidOf(instance.object), isRetained: policy?.startsWith("retain") };
  const prepare = async (): Promise<PreparedMove & { labels: string[] }> => {
    supported(instance.operator.moving, argumentsFor(instance));
    if (instance.kind.role !== "instance") throw new Failure("only an instance can be moved");
    const resources = [instance, ...(await requireBindings(context, instance))];
    const prepared = await prepareMove(context, index, resources, { move, dryRun });
    const secrets = prepared.copies.map((copy) => `secret/${nameOf(copy)}`);
    return { ...prepared, labels: [...resources.map(labelFor), ...secrets] };
  };
  const { candidates, copies, consequences, labels } = await prepare().catch((error) => {
    throw prefixed(`${label} is not moved`, error);
  });

  listener.onPreview({ labels, consequences, isResumed: false });
  if (dryRun) return listener.onMoved(label);
  await carryOut(context, label, { move, copies, candidates }, request, listener);
}

async function resume(
  context: UseCaseContext,
  orphan: Orphan,
  request: MoveRequest,
  listener: MoveListener,
): Promise<void> {
  const { record } = orphan;
  const move = record.move as Move;
  const label = labelOfRecord(record);
  if (move.namespace !== request.toNamespace) {
    const run = moveCommand(label, move.namespace, record.object.namespace);
    throw new Failure(`${label} is half way to namespace ${move.namespace}`, {
      advice: [{ say: "Finish that move first:", run }],
    });
  }
  const { operator, lost } = requireLostService(orphan);
  const named = await context.cluster.get(lost.ref);
  const isPresent = named !== undefined && uidOf(named) === record.uid;
  const instance = { operator, kind: lost.ref.kind, object: isPresent ? named : lost.manifest };
  // Where a namesake has come meanwhile, the younger bindings are its own.
  const bindings = (await requireBindings(context, instance)).filter(
    ({ object }) => !named || isPresent || (createdAt(object) ?? 0) <= Date.parse(record.at),
  );
  for (const binding of bindings) refuseWhileRotating(binding);
  const left = [...(isPresent ? [instance] : []), ...bindings];
  const candidates = await planDeparture(context, left, move);
  // A binding may have been made or rotated since the first run.
  const copies = await planCopies(context, left, move.namespace);

  listener.onPreview({ labels: [label], consequences: [], isResumed: true });
  if (request.dryRun) return listener.onMoved(label);
  await carryOut(context, label, { move, copies, candidates }, request, listener);
}

async function requireBindings(context: UseCaseContext, instance: Resource): Promise<Resource[]> {
  const bindings = await bindingsOf(instance, context.cachedReader());
  if (bindings !== "forbidden") return bindings;
  throw new Failure(`you may not list the bindings in namespace ${namespaceOf(instance.object)}`);
}

async function depart(context: UseCaseContext, candidates: Candidate[]): Promise<void> {
  const errors: unknown[] = [];
  const listener = { onError: (error: unknown) => errors.push(error), onAbandoned() {}, onAbandonEnd() {} };
  await executeAbandon(context, candidates, { keepSecrets: true }, listener, context.cachedReader());
  for (const error of errors) throw error;
}

async function carryOut(
  context: UseCaseContext,
  label: string,
  { move, copies, candidates }: Omit<PreparedMove, "consequences"> & { move: Move },
  { timeout }: MoveRequest,
  listener: MoveListener,
): Promise<void> {
  await context.ui.confirm("Are you sure?");
  await changeOne(label, async () => {
    for (const copy of copies) await writeCopy(context, copy, {});
    await depart(context, candidates);
    await arrive(context, move, timeout, (moved) => listener.onMoved(labelFor(moved)));
  }).catch((cause) => {
    const error = prefixed(`the move of ${label} is not finished`, cause);
    if (error !== cause && error instanceof Failure) {
      const run = moveCommand(label, move.namespace, context.cluster.namespace);
      error.advice.push({ say: "The service and its credentials are as they were. To carry on:", run });
    }
    throw error;
  });
}

function moveCommand(label: string, to: string, from: string | undefined): CommandLine {
  return svcat("move", label, "--to-namespace", to, ...inNamespace(from));
}
