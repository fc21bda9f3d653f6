import type { Json } from "../../http.ts";
import { setCondition } from "../stand-in.ts";
import { PAUSED } from "./kinds.ts";

export const annotationsOf = (object: Json): Json => object.metadata.annotations ?? {};

export const isPaused = (object: Json): boolean => annotationsOf(object)[PAUSED] === "true";

export const isReady = (object: Json | undefined): boolean =>
  object?.status?.conditions?.some(({ type, status }: Json) => type === "Ready" && status === "True") ??
  false;

export function markReady(object: Json, reason: string, message?: string): void {
  setCondition(object, { type: "Ready", status: reason === "Available" ? "True" : "False", reason, message });
}

export function markSynced(object: Json, reason: string, message?: string): void {
  const status = reason === "ReconcileSuccess" ? "True" : "False";
  setCondition(object, {
    type: "Synced",
    status,
    reason,
    message,
    observedGeneration: object.metadata.generation,
  });
}
