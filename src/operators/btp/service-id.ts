import { textAt } from "../../base/values.ts";
import { sameObject } from "../../k8s/patch.ts";
import type { Subject } from "../interface/kinds.ts";
import { type ClusterWrite, patchStep } from "../interface/steps.ts";
import { changeStatus, generationOf } from "./conditions.ts";
import { instanceKind } from "./kinds.ts";

/** The real ID follows it, so that a run which is killed loses nothing. */
const hiddenPrefix = "svcat-abandoning-";

function idFieldOf({ kind }: Subject): string {
  return kind === instanceKind ? "instanceID" : "bindingID";
}

function storedIdOf(subject: Subject): string | undefined {
  return textAt(subject.object, `status.${idFieldOf(subject)}`);
}

export function isIdHidden(subject: Subject): boolean {
  return storedIdOf(subject)?.startsWith(hiddenPrefix) ?? false;
}

export function serviceIdOf(subject: Subject): string | undefined {
  const stored = storedIdOf(subject);
  return isIdHidden(subject) ? stored?.slice(hiddenPrefix.length) || undefined : stored;
}

/**
 * The operator then finds no such service, and stops before it would restore its finalizer. This has to land
 * although the finalizer has come back, so it tests the status and the generation, which a deletion raises.
 */
export function hideId(subject: Subject): ClusterWrite {
  const { kind, object } = subject;
  const hidden = { [idFieldOf(subject)]: hiddenPrefix + (serviceIdOf(subject) ?? "") };
  const step = patchStep(kind, object, "hide the service's ID from the operator", [
    sameObject(object),
    { op: "test", path: "/metadata/generation", value: generationOf(object) },
    { op: "test", path: "/status", value: object.status ?? null },
    changeStatus(object, hidden),
  ]);
  return { ...step, subresource: "status" };
}
