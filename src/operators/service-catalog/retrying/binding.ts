import { type Advice, svcat } from "../../../base/advice.ts";
import { textAt } from "../../../base/values.ts";
import {
  conditionOf,
  controllerOf,
  coreKinds,
  isTerminating,
  namespaceOf,
  uidOf,
} from "../../../k8s/objects.ts";
import type { Subject } from "../../interface/kinds.ts";
import type { CachedReader } from "../../interface/reader.ts";
import type { RetryContext, RetryDecision } from "../../interface/retry.ts";
import { missingGeneratedSecret } from "../../shared/causes.ts";
import { argumentsFor, labelFor } from "../../shared/naming.ts";
import { factsOf } from "../facts.ts";
import { instanceKind } from "../kinds.ts";
import { instanceNameOf } from "../references.ts";
import { isIdle, isProvisioned } from "../state.ts";
import { statusOf } from "../status.ts";
import { copyOf } from "./copy.ts";

/** A binding's spec cannot change and its failure is final, so trying again means a new binding. */
export async function assessBinding(
  resource: Subject,
  { reader, recreate }: RetryContext,
): Promise<RetryDecision> {
  const { object } = resource;
  const isBound = conditionOf(object, "Ready")?.status === "True";
  if (isBound) {
    const missing =
      statusOf(resource).phase === "ready"
        ? await missingGeneratedSecret(
            resource,
            factsOf(resource).secretName,
            reader,
            restoreSecret(resource),
          )
        : undefined;
    if (missing === undefined) return { verdict: "well" };
    const { summary, advice } = missing;
    if (!recreate) return { verdict: "refused", reason: `${labelFor(resource)}: ${summary}`, advice };
  } else if (conditionOf(object, "Failed")?.status !== "True" || !isIdle(object)) return { verdict: "busy" };
  const obstacles = await Promise.all([instanceObstacle(resource, reader), secretObstacle(resource, reader)]);
  const obstacle = obstacles.find((found) => found !== undefined);
  if (obstacle !== undefined) {
    return {
      verdict: "refused",
      reason: `${labelFor(resource)} is not created anew: ${obstacle}`,
      advice: [{ say: "See what else can be done:", run: svcat("doctor", ...argumentsFor(resource)) }],
    };
  }
  const manifest = copyOf(object, { keepId: !recreate });
  return {
    verdict: "retriable",
    operation: "bind",
    attempt: { by: "replacing", manifest, revokes: isBound },
  };
}

async function instanceObstacle({ object }: Subject, reader: CachedReader): Promise<string | undefined> {
  const name = instanceNameOf(object) ?? "";
  const instance = await reader.find({ kind: instanceKind, namespace: namespaceOf(object), name });
  if (instance === "forbidden")
    return `you may not read its instance ${name}, which may be waiting for it to go`;
  if (instance === undefined) return `its instance ${name} is gone`;
  if (isTerminating(instance))
    return `its instance ${name} is scheduled for deletion, which would then go ahead`;
  return isProvisioned(instance) ? undefined : `its instance ${name} is not provisioned`;
}

/** An unbind deletes the Secret of that name, whoever owns it. */
async function secretObstacle({ object }: Subject, reader: CachedReader): Promise<string | undefined> {
  const name = textAt(object, "spec.secretName");
  if (name === undefined || textAt(object, "status.unbindStatus") !== "Required") return undefined;
  const secret = await reader.find({ kind: coreKinds.secret, namespace: namespaceOf(object), name });
  if (secret === "forbidden")
    return `that deletes any Secret named ${name}, and you may not see whether there is one`;
  if (secret === undefined || controllerOf(secret)?.uid === uidOf(object)) return undefined;
  return `that would delete the Secret ${name}, which is not its own`;
}

/** The controller writes a Secret only once, right after the bind. */
export function restoreSecret(binding: Subject): Advice[] {
  return [
    {
      say: "Bind again for a new one. This revokes the old credentials, so restart the pods that still use them:",
      run: svcat("retry", ...argumentsFor(binding), "--recreate"),
    },
  ];
}
