import type { Change } from "../../engine/consequences/consequence.ts";
import { missingOwnSecret } from "../../engine/diagnose.ts";
import type { HolderIndex } from "../../engine/holders.ts";
import { pinned, type RunOptions, runSteps } from "../../engine/run-steps.ts";
import type { Session } from "../../engine/session.ts";
import {
  annotationOf,
  isTerminating,
  type KubeObject,
  resourceVersionOf,
  withAnnotations,
} from "../../k8s/objects.ts";
import { type PatchOperation, setAnnotations, unchanged } from "../../k8s/patch.ts";
import type { Attempt, RetryDecision, RetryPolicy } from "../../operators/interface/retry.ts";
import {
  done,
  type Procedure,
  patchAnnotations,
  patchStatus,
  patchStep,
} from "../../operators/interface/steps.ts";
import { supported } from "../../operators/interface/unsupported.ts";
import type { Resource } from "../../operators/operator.ts";
import { type RetryState, readPolicy, stateKey, stateText } from "./annotations.ts";
import { nextDue } from "./backoff.ts";
import { beginReplacing, type Replacement } from "./pending-replacement.ts";

export type Retriable = Extract<RetryDecision, { verdict: "retriable" }>;

/** The stored policy, with each setting that this run overrides. */
export function effectivePolicy(resource: Resource, overrides: RetryPolicy): RetryPolicy {
  const given = Object.entries(overrides).filter(([, value]) => value !== undefined);
  return { ...readPolicy(resource), ...Object.fromEntries(given) };
}

/** An override insists on recreating. A stored policy outlives the provision, so it asks only where that is allowed. */
export async function assess(
  session: Session,
  holders: HolderIndex,
  resource: Resource,
  overrides: RetryPolicy,
): Promise<RetryDecision> {
  const retrying = supported(resource.operator.retrying);
  const { operator, kind } = resource;
  const isRecorded = async (id: string): Promise<boolean> =>
    (await holders.recordsOf({ operator, kind, id })).length > 0;
  const reader = session.cachedReader();
  const context = { reader, session, isRecorded, isLimited: overrides.maxRetries !== undefined };
  const recreate = effectivePolicy(resource, overrides).recreate === true;
  const decision = await retrying.assess(resource, { ...context, recreate });
  // Any change to the object sets off a pass, which writes the Secret.
  if (decision.verdict === "well" && (await missingOwnSecret(resource, reader)))
    return { verdict: "retriable", operation: "writing of its Secret", attempt: { by: "patching" } };
  const needsOverride =
    decision.verdict === "refused" ||
    (decision.verdict === "retriable" && decision.attempt.by === "replacing" && decision.attempt.revokes);
  if (!needsOverride || !recreate || overrides.recreate) return decision;
  return retrying.assess(resource, { ...context, recreate: false });
}

/** Undefined for an attempt that deletes nothing. */
export function changeOf(resource: Resource, attempt: Attempt): Change | undefined {
  if (attempt.by === "replacing") return { action: "replace", resource, isInUse: attempt.revokes };
  return isTerminating(resource.object) ? { action: "resume-deletion", resource } : undefined;
}

export interface AttemptResult extends Replacement {
  state: RetryState;
}

/**
 * Makes attempt number `number`, on exactly the version of the object that was assessed. So of two runs at once
 * one makes it, and the other is told that the object changed.
 */
export async function makeAttempt(
  session: Session,
  resource: Resource,
  { attempt, number, policy }: { attempt: Attempt; number: number; policy: RetryPolicy },
  options: Pick<RunOptions, "dryRun">,
): Promise<AttemptResult> {
  const { clock } = session;
  const state = { attempts: number, last: clock.now(), next: nextDue(number, policy, clock) };
  const text = stateText(resource, state);
  if (attempt.by === "replacing") {
    const manifest = withAnnotations(attempt.manifest, { [stateKey]: text });
    return { ...(await beginReplacing(session, resource, manifest, options)), state };
  }

  let isOurs = options.dryRun !== undefined;
  const onWritten = (): void => {
    isOurs = true;
  };
  const procedure = patching(resource, attempt, text, () => isOurs);
  const { object } = await runSteps(session, pinned(resource), procedure, { ...options, onWritten });
  // A write that may have landed did not, if the count is not there.
  const hasLanded =
    options.dryRun !== undefined || object === undefined || annotationOf(object, stateKey) === text;
  return { replacement: undefined, object, isOurs: isOurs && hasLanded, state };
}

function patching(
  { kind, object: assessed }: Resource,
  { patch = [], statusPatch }: Extract<Attempt, { by: "patching" }>,
  text: string,
  hasWritten: () => boolean,
): Procedure {
  let isStatusAnswered = false;
  const count = (object: KubeObject): PatchOperation[] => [
    ...unchanged(object),
    // The operator's patch may have added the map of annotations already.
    ...patch,
    ...setAnnotations(object, { [stateKey]: text }).filter(
      ({ path }) => !patch.some((other) => other.path === path),
    ),
  ];
  return (object) => {
    if (object === undefined || annotationOf(object, stateKey) !== annotationOf(assessed, stateKey))
      return done;
    const isAssessed = resourceVersionOf(object) === resourceVersionOf(assessed);
    if (statusPatch === undefined)
      return isAssessed ? patchStep(kind, object, "try again", count(object)) : done;
    // A patch of the status cannot carry an annotation, so the count follows it.
    if (isAssessed && !(isStatusAnswered && hasWritten())) {
      isStatusAnswered = true;
      return patchStatus(kind, object, "try again", statusPatch);
    }
    return hasWritten() ? patchStep(kind, object, "count the attempt", count(object)) : done;
  };
}

/** Success ends the count. */
export async function forgetAttempts(session: Session, resource: Resource): Promise<void> {
  const counted = annotationOf(resource.object, stateKey);
  if (counted === undefined) return;
  await runSteps(session, pinned(resource), (object) =>
    object && annotationOf(object, stateKey) === counted
      ? patchAnnotations(resource.kind, object, "reset the count", { [stateKey]: undefined })
      : done,
  );
}
