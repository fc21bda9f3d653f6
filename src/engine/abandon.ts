import { isDeepStrictEqual } from "node:util";
import { second } from "../base/duration.ts";
import { finalizersOf, isTerminating } from "../k8s/objects.ts";
import { addFinalizer, removeFinalizers } from "../k8s/patch.ts";
import type { Role } from "../operators/interface/kinds.ts";
import { holdsOwnFinalizer } from "../operators/interface/kinds.ts";
import type { CachedReader } from "../operators/interface/reader.ts";
import { done, type Procedure, patchUnchanged } from "../operators/interface/steps.ts";
import type { Resource } from "../operators/operator.ts";
import { isRetained } from "./delete.ts";
import { blockingBindingsOf } from "./relatives.ts";
import { pinned, type Run, type RunOptions, runSteps } from "./run-steps.ts";
import type { Session } from "./session.ts";

/** Once its last dependent goes, a terminating object is really deleted. So parents are abandoned first. */
const order: Role[] = ["environment", "instance", "accessory", "binding", "broker"];

/** Candidates of one rank are independent of each other. */
export function rankOf({ operator, kind }: Resource): number {
  return order.indexOf(kind.role) * 1_000_000 + operator.kinds.indexOf(kind);
}

/** A controller that has not answered by then is silent, and an emergency does not wait for it. */
const silentAfter = 25 * second;

export interface AbandonOptions extends RunOptions {
  /** Sees each state of the object before the operator does. */
  onState?(present: Resource, reader: CachedReader): Promise<void>;
}

/** Takes the operator's steps for abandoning this object. It records nothing. */
export function runAbandon(session: Session, resource: Resource, options: AbandonOptions): Promise<Run> {
  const procedure: Procedure = async (object, reader) => {
    if (object === undefined) return done;
    await options.onState?.({ ...resource, object }, reader);
    return resource.operator.abandon({ ...resource, object }, reader);
  };
  return runSteps(session, pinned(resource), procedure, { timeout: silentAfter, ...options });
}

function isOurFinalizer(finalizer: string): boolean {
  return finalizer.startsWith("kubectl-svcat/");
}

/**
 * Nothing holds up its deletion and no failure is reported, so a reconcile may be deleting the service this
 * moment. That one has read the object already, and no write stops it. Waiting would only let the next one begin.
 */
export async function mayBeDeleting(resource: Resource, reader: CachedReader): Promise<boolean> {
  const { operator, kind, object } = resource;
  if (kind.role === "broker" || kind.role === "environment") return false;
  if (!isTerminating(object) || !holdsOwnFinalizer(resource) || isRetained(resource)) return false;
  if (finalizersOf(object).some(isOurFinalizer) || operator.status(resource).phase !== "working")
    return false;
  return kind.role !== "instance" || (await blockingBindingsOf(resource, reader)).length === 0;
}

/**
 * After an abandon that failed, gives the object the finalizers that it had. False if more than those has
 * changed: a deletion cannot be taken back, and other changes are what keeps the service safe.
 */
export async function restoreFinalizers(session: Session, original: Resource): Promise<boolean> {
  const { operator, kind } = original;
  const before = finalizersOf(original.object);
  const specAndId = (resource: Resource): unknown => [
    resource.object.spec,
    operator.facts(resource).externalId,
  ];
  let isRestored = false;
  await runSteps(session, { ...pinned(original), object: undefined }, (object) => {
    if (object === undefined || isTerminating(object)) return done;
    if (!isDeepStrictEqual(specAndId({ ...original, object }), specAndId(original))) return done;
    const now = finalizersOf(object);
    const lost = before.find((each) => kind.finalizers.includes(each) && !now.includes(each));
    const added = now.filter((each) => isOurFinalizer(each) && !before.includes(each));
    const patch = lost === undefined ? removeFinalizers(object, ...added) : [addFinalizer(object, lost)];
    isRestored = patch.length === 0;
    return isRestored ? done : patchUnchanged(kind, object, "restore its finalizers", patch);
  });
  return isRestored;
}
