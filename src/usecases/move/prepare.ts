// Every check that comes before the first change of a move.

import type { DryRun } from "../../base/dry-run.ts";
import { Failure } from "../../base/errors.ts";
import type { Change, Consequence } from "../../engine/consequences/consequence.ts";
import { forecastChanges } from "../../engine/consequences/forecast.ts";
import { issuedAt } from "../../engine/credential-age.ts";
import { doctorAdvice } from "../../engine/diagnose.ts";
import { describeHolders, type HolderIndex, isHeld } from "../../engine/holders.ts";
import type { Move } from "../../engine/ledger/record.ts";
import { withWhatGoesAlong } from "../../engine/relatives.ts";
import type { Access } from "../../k8s/cluster.ts";
import {
  annotationOf,
  controllerOf,
  coreKinds,
  isTerminating,
  type KubeObject,
  uidOf,
  withAnnotations,
} from "../../k8s/objects.ts";
import { foreignFinalizers } from "../../operators/interface/kinds.ts";
import { issuedAtKey } from "../../operators/interface/rotation.ts";
import { supported } from "../../operators/interface/unsupported.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFor } from "../../operators/shared/naming.ts";
import { describeWithheld } from "../../operators/shared/parameters/inline-secrets.ts";
import { finishRotation, rightsTo, rotationOf } from "../../operators/shared/rotating.ts";
import { type Candidate, planAbandon } from "../abandon/plan.ts";
import { checkAdmission, checkRights } from "../abandon/preflight.ts";
import type { UseCaseContext } from "../context.ts";
import { rightsCheck } from "../rights.ts";
import { rehearse } from "./rehearse.ts";
import { planCopies, writeCopy } from "./secrets.ts";

/** What is to be abandoned, each with a record that says where it goes. */
export async function planDeparture(
  context: UseCaseContext,
  resources: Resource[],
  move: Move,
): Promise<Candidate[]> {
  const reader = context.cachedReader();
  const reason = `it is being moved to namespace ${move.namespace}`;
  const candidates = await planAbandon(context, await withWhatGoesAlong(resources, reader), {
    reader,
    reason,
  });
  for (const candidate of candidates) {
    const { resource, record, refusal } = candidate;
    if (refusal) throw refusal;
    // The new object is no reason to take its credentials for new.
    const age = { [issuedAtKey]: new Date(issuedAt(resource)).toISOString() };
    const manifest =
      resource.kind.role === "binding" ? withAnnotations(record.manifest, age) : record.manifest;
    candidate.record = { ...record, manifest, move };
  }
  return candidates;
}

export interface PreparedMove {
  candidates: Candidate[];
  copies: KubeObject[];
  consequences: Consequence[];
}

/** `resources` are the instance and then its bindings. */
export async function prepareMove(
  context: UseCaseContext,
  index: HolderIndex,
  resources: Resource[],
  { move, dryRun }: { move: Move; dryRun?: DryRun },
): Promise<PreparedMove> {
  const { namespace } = move;
  for (const resource of resources) await requireMovable(resource, index);
  const home = await index.reader.find({ kind: coreKinds.namespace, name: namespace });
  if (home === undefined || (home !== "forbidden" && isTerminating(home)))
    throw new Failure(`namespace ${namespace} ${home ? "is being deleted" : "does not exist"}`);

  const candidates = await planDeparture(context, resources, move);
  const leaving = candidates.map(({ resource }) => resource);
  await checkRights(context, leaving, true);
  await rightsCheck(context, "svcat-break-glass")(leaving.flatMap((each) => rightsToArrive(each, namespace)));
  const asksServer = dryRun !== "client";
  for (const error of asksServer ? (await checkAdmission(context, candidates, index.reader)).values() : [])
    throw error;
  const changes = leaving.map((resource): Change => ({ action: "abandon", resource, keepsSecret: true }));
  const forecast = await forecastChanges(context, changes);
  for (const { error } of forecast.refusals) throw error;

  const copies = await planCopies(context, resources, namespace);
  for (const copy of asksServer ? copies : []) await writeCopy(context, copy, { dryRun: "server" });
  const adopted = candidates.filter(({ resource }) => resources.includes(resource));
  await rehearse(context, adopted, copies, { namespace, asksServer });
  return { candidates, copies, consequences: [...forecast.consequences, ...adopted.flatMap(cautionsFor)] };
}

function rightsToArrive(resource: Resource, namespace: string): Access[] {
  return [
    ...rightsTo(["create", "patch"], resource.kind, namespace),
    ...(resource.kind.role === "binding"
      ? rightsTo(["get", "create", "patch"], coreKinds.secret, namespace)
      : []),
    ...(supported(resource.operator.moving).rights?.(resource, namespace) ?? []),
  ];
}

export function refuseWhileRotating(resource: Resource): void {
  if (rotationOf(resource.object))
    throw new Failure(`${labelFor(resource)} is being rotated`, { advice: [finishRotation(resource)] });
}

async function requireMovable(resource: Resource, index: HolderIndex): Promise<void> {
  const { operator, object } = resource;
  const label = labelFor(resource);
  const advice = [doctorAdvice(resource)];
  refuseWhileRotating(resource);
  if (isTerminating(object)) throw new Failure(`${label} is being deleted`, { advice });
  const { phase, reason } = operator.status(resource);
  if (phase !== "ready") throw new Failure(`${label} is not ready (${reason})`, { advice });
  const owner = controllerOf(object);
  if (owner)
    throw new Failure(`${label} belongs to the ${owner.kind} ${owner.name}, which would make it again`);
  const [finalizer] = foreignFinalizers(resource);
  if (finalizer) throw new Failure(`the finalizer ${finalizer} would hold ${label} where it is`);

  const { records } = await index.scan();
  if (records.some(({ uid, closed, action }) => uid === uidOf(object) && !closed && action === "abandoned"))
    throw new Failure(`an abandon of ${label} was begun, and has to be finished first`);
  const others = await index.othersOf(resource);
  if (isHeld(others) && !operator.holding.isShareable)
    throw new Failure(`the service of ${label} is also held by ${describeHolders(others)}`);
}

function cautionsFor({ resource, record }: Candidate): Consequence[] {
  const label = labelFor(resource);
  const release = annotationOf(resource.object, "meta.helm.sh/release-name");
  const withheld = describeWithheld(record.manifest);
  return [
    release &&
      `${label} is in the Helm release ${release}, whose next upgrade would make another where it was`,
    withheld && `${label} will lack ${withheld}, which the ledger does not store`,
  ].flatMap((message) => (message ? [{ level: "warn", message }] : []));
}
