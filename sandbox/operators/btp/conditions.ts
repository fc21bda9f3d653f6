import type { Json } from "../../http.ts";
import { setCondition } from "../stand-in.ts";

export const conditionOf = ({ status }: Json, type: string): Json | undefined =>
  status?.conditions?.find((condition: Json) => condition.type === type);

export function removeCondition({ status }: Json, type: string): void {
  status.conditions = status.conditions.filter((condition: Json) => condition.type !== type);
}

export const observedGenerationOf = (object: Json): number =>
  conditionOf(object, "Succeeded")?.observedGeneration ?? 0;

const capitalised = (word = ""): string => word.charAt(0).toUpperCase() + word.slice(1);

/** `CreateFailed`, or plain `Failed` outside an operation. */
export function reasonFor(type: string | undefined, state: string): string {
  if (state === "succeeded") return `${capitalised(type)}d`;
  return capitalised(type) + (state === "failed" ? "Failed" : "InProgress");
}

/**
 * Writes `Succeeded` and `Ready`. `Ready` follows `status.ready`, which no failure takes back. What a poll finds
 * describes the generation that began the operation.
 */
export function report(object: Json, reason: string, message = "", { isPolled = false } = {}): void {
  const { status, metadata } = object;
  const observedGeneration = isPolled ? observedGenerationOf(object) : metadata.generation;
  const hasSucceeded = ["Created", "Updated", "Deleted"].includes(reason);
  if (hasSucceeded) status.ready = "True";
  const isReady = status.ready === "True";
  const asStatus = (isSo: boolean): string => (isSo ? "True" : "False");
  setCondition(object, {
    type: "Succeeded",
    status: asStatus(hasSucceeded),
    reason,
    message,
    observedGeneration,
  });
  const readiness = { status: asStatus(isReady), reason: isReady ? "Provisioned" : "NotProvisioned" };
  setCondition(object, { type: "Ready", ...readiness, message: "", observedGeneration });
}

export function reportNotFound(object: Json, id: string): void {
  const message = `${id} not found for this cluster or namespace`;
  setCondition(object, { type: "Ready", status: "False", reason: "NotFound", message });
  Object.assign(object.status, { ready: "False", conditions: [conditionOf(object, "Ready")] });
}
