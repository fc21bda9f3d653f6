import { attempt, inParallel } from "../../base/in-parallel.ts";
import { findConsumers, type Workload } from "../../engine/consumers.ts";
import { pinned, Refused, type RunOptions, runSteps } from "../../engine/run-steps.ts";
import type { Session } from "../../engine/session.ts";
import { refOf } from "../../k8s/objects.ts";
import { issuedAtKey, rotatingKey } from "../../operators/interface/rotation.ts";
import { done, type Procedure, patchAnnotations } from "../../operators/interface/steps.ts";
import { rotationOf } from "../../operators/shared/rotating.ts";
import type { UseCaseContext } from "../context.ts";
import { type Fate, fateBeside, fateOf, type Treatment } from "./fate.ts";
import { type Kept, keepOld, recordOld, revokeOld } from "./old-credentials.ts";
import type { PreparedRotation } from "./prepare.ts";
import { isRestartable, restart } from "./restart.ts";

export interface RotationEvents {
  /** The Secret holds the new credentials. */
  onRotated(): void;
  onRestarted(workload: Workload): void;
  onRevoked(): void;
  onKept(fate: Fate, kept: Kept): void;
}

type Options = Treatment & Pick<RunOptions, "timeout" | "onStep">;

/** The binding is marked first and unmarked last, so that a second run carries on and does not begin anew. */
export async function executeRotation(
  context: UseCaseContext,
  rotation: PreparedRotation,
  options: Options,
  events: RotationEvents,
): Promise<void> {
  const { binding, plan, secret, leftBehind, state } = rotation;
  const target = { ref: refOf(binding.kind, binding.object) };
  if (!rotation.isResumed) await mark(context, rotation);
  const { object } = await runSteps(context, target, plan.issue ?? (() => done), options).catch(
    async (error) => {
      if (error instanceof Refused) await attempt(() => unmark(context, rotation, {}));
      throw error;
    },
  );
  if (object) await recordOld(context, rotation, { ...binding, object });
  if (plan.install) await runSteps(context, target, plan.install, options);
  events.onRotated();

  // A pod may have started since the question, and before the Secret changed.
  const consumersOf = await findConsumers(context, [secret, ...leftBehind]);
  const consumers = consumersOf(secret);
  await inParallel(options.restart ? consumers.workloads.filter(isRestartable) : [], async (workload) => {
    await restart(context, workload, state.at, options);
    events.onRestarted(workload);
  });
  const fate = rotation.fate.isRevoked
    ? fateBeside(fateOf(consumers, options), leftBehind, consumersOf)
    : rotation.fate;
  if (plan.noOverlap) events.onRevoked();
  else if (!fate.isRevoked) {
    const kept = await keepOld(context, rotation);
    if (kept) events.onKept(fate, kept);
  } else if (await revokeOld(context, rotation, options)) events.onRevoked();
  await unmark(context, rotation, { [issuedAtKey]: state.at });
}

export async function mark(
  session: Session,
  { binding, state }: PreparedRotation,
  options: Pick<RunOptions, "dryRun"> = {},
): Promise<void> {
  const procedure: Procedure = (object) => {
    const begun = object && rotationOf(object);
    if (begun?.id === state.id) return done;
    if (!object || begun || binding.operator.facts({ ...binding, object }).externalId !== state.from)
      return { action: "refuse", reason: "it was deleted or rotated by someone else meanwhile" };
    return patchAnnotations(binding.kind, object, "begin the rotation", {
      [rotatingKey]: JSON.stringify(state),
    });
  };
  await runSteps(session, pinned(binding), procedure, options);
}

async function unmark(
  session: Session,
  { binding: { kind, object: shown }, state }: PreparedRotation,
  annotations: Record<string, string>,
): Promise<void> {
  await runSteps(session, { ref: refOf(kind, shown) }, (object) =>
    object && rotationOf(object)?.id === state.id
      ? patchAnnotations(kind, object, "end the rotation", { ...annotations, [rotatingKey]: undefined })
      : done,
  );
}
