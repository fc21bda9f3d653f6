// Every check that comes before the question. It writes nothing.

import { svcat } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import { isTrueAt } from "../../base/values.ts";
import { runAbandon } from "../../engine/abandon.ts";
import { type ConsumerLookup, type Consumers, findConsumers } from "../../engine/consumers.ts";
import { doctorAdvice, missingOwnSecret } from "../../engine/diagnose.ts";
import { type HolderIndex, hasSameName } from "../../engine/holders.ts";
import { instanceOf, secretOf } from "../../engine/relatives.ts";
import { recordedSecretsOf } from "../../engine/secrets-holding.ts";
import { formerInstanceOf } from "../../engine/stranded.ts";
import type { Access } from "../../k8s/cluster.ts";
import { unlessForbidden } from "../../k8s/errors.ts";
import {
  controllerOf,
  isTerminating,
  nameOf,
  namespaceOf,
  type ObjectRef,
  uidOf,
} from "../../k8s/objects.ts";
import { visible } from "../../operators/interface/reader.ts";
import type { Rotation, RotationPlan, RotationState } from "../../operators/interface/rotation.ts";
import { supported } from "../../operators/interface/unsupported.ts";
import type { Resource } from "../../operators/operator.ts";
import { argumentsFor, labelFor, removalOf } from "../../operators/shared/naming.ts";
import { rightsTo, rotationOf } from "../../operators/shared/rotating.ts";
import type { UseCaseContext } from "../context.ts";
import { type Fate, fateBeside, fateOf, type Treatment } from "./fate.ts";
import { restartRights } from "./restart.ts";

export interface PreparedRotation {
  binding: Resource;
  state: RotationState;
  isResumed: boolean;
  plan: RotationPlan;
  secret: ObjectRef;
  consumers: Consumers;
  /** Other Secrets that the old credentials were in, as before a move. */
  leftBehind: ObjectRef[];
  /** What the user is told. No more is revoked than this says. */
  fate: Fate;
}

/** Shared by all the bindings of a run, so that each thing is read once. */
export interface Lookups {
  index: HolderIndex;
  consumersOf: ConsumerLookup;
  requireRights(rights: Access[]): Promise<void>;
}

export async function prepareRotation(
  context: UseCaseContext,
  binding: Resource,
  treatment: Treatment,
  { index, consumersOf, requireRights }: Lookups,
): Promise<PreparedRotation> {
  const { operator, kind, object } = binding;
  const rotation = supported(operator.rotation, argumentsFor(binding));
  const secret = secretOf(binding);
  if (secret === undefined) {
    throw new Failure("the operator writes no Secret for it", {
      advice: [
        { say: "Rotate a binding, as binding/NAME. Change a Secret of your own where it comes from." },
      ],
    });
  }
  if (rotation.isTransient?.(binding))
    throw new Failure("it only holds credentials for the rotation of another binding");
  if (isTerminating(object)) throw new Failure("it is being deleted");

  const begun = rotationOf(object);
  if (begun === undefined) {
    await requireOwnName(binding, rotation, index);
    await requireWell(context, binding, secret, index);
  }
  const state = begun ?? {
    id: crypto.randomUUID(),
    from: operator.facts(binding).externalId ?? "",
    at: new Date(context.clock.now()).toISOString(),
  };
  if (state.from === "") throw new Failure("the operator has not reported the ID of its credentials");
  const isResumed = begun !== undefined;
  const plan = await rotation.prepare({ binding, state, isResumed }, context);
  if (plan.noOverlap && treatment.keepOld)
    throw new Failure(`the old credentials cannot be kept: ${plan.noOverlap}`);

  const consumers = consumersOf(secret);
  await requireRights([
    ...rightsTo(["patch"], kind, namespaceOf(object)),
    ...plan.rights,
    ...(treatment.restart ? restartRights(consumers) : []),
  ]);
  if (plan.abandons) await runAbandon(context, { ...plan.abandons, operator }, { dryRun: "server" });
  const recorded = await recordedSecretsOf(index, { operator, kind, id: state.from });
  const leftBehind = recorded.filter((other) => !hasSameName(other, secret));
  const fate = plan.noOverlap
    ? { isRevoked: true }
    : fateBeside(fateOf(consumers, treatment), leftBehind, await findConsumers(context, leftBehind));
  return { binding, state, isResumed, plan, secret, consumers, leftBehind, fate };
}

/** A GitOps controller may have put back the binding that it saw missing. */
async function requireOwnName(
  binding: Resource,
  { successorOf }: Rotation,
  { reader }: HolderIndex,
): Promise<void> {
  const { kind, object } = binding;
  const others = successorOf ? (visible(await reader.all(kind, namespaceOf(object))) ?? []) : [];
  const successors = others.flatMap((other) => successorOf?.({ kind, object: other }) ?? []);
  if (!successors.some((successor) => nameOf(successor.object) === nameOf(object))) return;
  throw new Failure("it was created in the middle of the rotation of another binding of that name", {
    advice: [
      {
        say: "Stop whatever created it, let go of it, and run this again:",
        run: svcat(...removalOf(binding), "--abandon", "--keep-secret"),
      },
    ],
  });
}

async function requireWell(
  { cluster }: UseCaseContext,
  binding: Resource,
  secretRef: ObjectRef,
  index: HolderIndex,
): Promise<void> {
  const { reader } = index;
  const unwell = (reason: string, resource = binding): Failure =>
    new Failure(reason, { advice: [doctorAdvice(resource)] });
  const { phase, reason } = binding.operator.status(binding);
  if (phase !== "ready") throw unwell(`it is not ready (${reason})`);

  const instanceRef = binding.operator.facts(binding).instance;
  if (instanceRef && !(await reader.find(instanceRef))) throw unwell("its instance is gone");
  const instance = await instanceOf(binding, reader);
  if (instance && isTerminating(instance.object))
    throw unwell(`${labelFor(instance)} is being deleted`, instance);
  if (instance && instance.operator.status(instance).phase !== "ready")
    throw unwell(`${labelFor(instance)} is not ready`, instance);
  if (await formerInstanceOf(index, binding))
    throw unwell("it was made for an earlier instance of that name, and would get access to another service");

  const missing = await missingOwnSecret(binding, reader);
  if (missing) throw new Failure(missing.summary, { advice: missing.advice });
  const secret = await unlessForbidden(cluster.get(secretRef), undefined);
  if (isTrueAt(secret, "immutable")) throw new Failure(`the Secret "${secretRef.name}" is immutable`);
  if (secret && controllerOf(secret)?.uid !== uidOf(binding.object))
    throw new Failure(`the Secret "${secretRef.name}" is not its own, and would be overwritten`);
}
