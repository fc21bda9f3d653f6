import { type CommandLine, inNamespace, svcat } from "../../../base/advice.ts";
import { second } from "../../../base/duration.ts";
import { type JsonObject, objectsAt, textAt } from "../../../base/values.ts";
import {
  conditionOf,
  type KubeObject,
  nameOf,
  namespaceOf,
  resourceVersionOf,
} from "../../../k8s/objects.ts";
import type { PatchOperation } from "../../../k8s/patch.ts";
import { patchStatus, type RefuseStep, type Step } from "../../interface/steps.ts";
import { readableMessage } from "../../shared/messages.ts";
import { instanceKind } from "../kinds.ts";
import { externalIdOf, isProvisioned, readyReason } from "../state.ts";

// A new instance always gets the finalizer, and with it a provision that fails deletes the service of that ID.
// So it is created held back: its parameters name a Secret that does not exist, and the controller sends nothing.

export type Purpose = "adopt" | "purge";
/** `bound` is a binding's, and is never lifted. */
type Hold = Purpose | "bound";

function secretNameFor(purpose: Hold): string {
  return `kubectl-svcat-hold-${purpose}`;
}

/** Goes first in `parametersFrom`. */
export function holdFor(purpose: Hold): JsonObject {
  return { secretKeyRef: { name: secretNameFor(purpose), key: "hold" } };
}

export function isHeld(instance: KubeObject, purpose: Hold): boolean {
  return (
    textAt(objectsAt(instance, "spec.parametersFrom")[0], "secretKeyRef.name") === secretNameFor(purpose)
  );
}

export function heldFor(instance: KubeObject): Purpose | undefined {
  return (["adopt", "purge"] as const).find((purpose) => isHeld(instance, purpose));
}

/** The command that carries on with this instance. It goes by ID, since the orphan may have had another name. */
export function resumeCommand(instance: KubeObject, purpose: Purpose): CommandLine {
  const id = externalIdOf(instance);
  const words =
    purpose === "adopt"
      ? ["adopt", nameOf(instance), ...(id === undefined ? [] : ["--external-id", id])]
      : ["purge", "orphan", nameOf(instance).replace(/^purge-/, "")];
  return svcat(...words, ...inNamespace(namespaceOf(instance)));
}

/** Only the command that placed a hold may change the instance. */
export function refusalWhileHeld(instance: KubeObject): Omit<RefuseStep, "action"> | undefined {
  const purpose = heldFor(instance);
  return (
    purpose && {
      reason: `instance/${nameOf(instance)} belongs to an unfinished ${purpose}`,
      advice: [{ say: `Run the same ${purpose} command again:`, run: resumeCommand(instance, purpose) }],
    }
  );
}

export function ownParametersFrom(instance: KubeObject): JsonObject[] {
  const sources = objectsAt(instance, "spec.parametersFrom");
  return heldFor(instance) || isHeld(instance, "bound") ? sources.slice(1) : sources;
}

export function removeHold(instance: KubeObject): PatchOperation {
  const isAlone = objectsAt(instance, "spec.parametersFrom").length === 1;
  return { op: "remove", path: isAlone ? "/spec/parametersFrom" : "/spec/parametersFrom/0" };
}

/** Undefined once the controller has resolved the plan and run into the hold. */
export function awaitHold(instance: KubeObject): Step | undefined {
  if (readyReason(instance) === "ErrorWithParameters") return undefined;
  const words = conditionOf(instance, "Ready")?.message;
  return {
    action: "wait",
    for: `the controller to take it up${words === undefined ? "" : `: ${readableMessage(words)}`}`,
  };
}

/** Several times as long as the controller takes to write a stale status over ours. */
const quiet = 1 * second;

/**
 * The steps that mark a held instance as provisioned; undefined once the mark has stuck. On a conflict the
 * controller writes its own older status over ours. So the mark clears the conditions, whose return shows that
 * the controller has read it, and then has to stand for a while.
 */
export function marking(
  externalProperties: JsonObject,
): (instance: KubeObject, now: number) => Step | undefined {
  let standing = { version: "", since: 0 };
  return (instance, now) => {
    const waiting = awaitHold(instance);
    if (waiting !== undefined) return waiting;
    if (!isProvisioned(instance)) {
      return patchStatus(instanceKind, instance, "mark it as provisioned", [
        { op: "add", path: "/status/provisionStatus", value: "Provisioned" },
        { op: "add", path: "/status/deprovisionStatus", value: "Required" },
        { op: "add", path: "/status/externalProperties", value: externalProperties },
        { op: "add", path: "/status/conditions", value: [] },
      ]);
    }
    const version = resourceVersionOf(instance);
    if (standing.version !== version) standing = { version, since: now };
    const left = standing.since + quiet - now;
    return left > 0 ? { action: "wait", for: "its status to settle", atMost: left } : undefined;
  };
}
