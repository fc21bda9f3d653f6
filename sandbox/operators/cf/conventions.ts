// What cf-service-operator writes on its objects, and on the resources that it makes in Cloud Foundry.

import { createHash } from "node:crypto";
import type { Json } from "../../http.ts";
import { type Again, isDeleted, setCondition } from "../stand-in.ts";

export const CF_FINALIZER = "cf.cs.sap.com/service-operator";
export const CF_PREFIX = "service-operator.cf.cs.sap.com";
export const UNLIMITED = 2 ** 31 - 1;

/** The operator's --cluster-resource-namespace, where the Secrets of ClusterSpaces are. */
export const CF_NAMESPACE = "cf-system";

/** Ends a pass with the reason `Error`, and this message. */
export class PassError extends Error {}

export const annotation = (object: Json, name: string): string | undefined =>
  object.metadata.annotations?.[`${CF_PREFIX}/${name}`];

export const prefixed = (entries: Json): Json =>
  Object.fromEntries(Object.entries(entries).map(([key, value]) => [`${CF_PREFIX}/${key}`, value]));

export const isReady = ({ metadata, status }: Json): boolean =>
  status?.observedGeneration === metadata.generation && status.conditions?.[0]?.status === "True";

export function report(object: Json, status: string, reason: string, message?: string): Again {
  setCondition(object, { type: "Ready", status, reason, message });
  const pending = isDeleted(object) ? "Deleting" : "Processing";
  object.status.state = { True: "Ready", False: "Error" }[status] ?? pending;
  return status !== "True";
}

/** The reason that the operator gives for a resource's last operation. */
export function stateOf({ last_operation: { type, state } }: Json): string {
  const operation = type[0].toUpperCase() + type.slice(1);
  if (state === "succeeded") return "Ready";
  return state === "failed" ? `${operation}Failed` : `${operation.slice(0, -1)}ing`;
}

/** Go writes a map's keys in order, no map as null, and the characters of HTML as escapes. */
export function hashOf(value: Json | undefined): string {
  const sorted = (_: string, part: unknown): unknown =>
    part && typeof part === "object" && !Array.isArray(part)
      ? Object.fromEntries(Object.entries(part).sort(([one], [other]) => (one < other ? -1 : 1)))
      : part;
  const json = JSON.stringify(value ?? null, sorted).replace(
    /[<>&]/g,
    (character) => `\\u00${character.charCodeAt(0).toString(16)}`,
  );
  return createHash("sha256").update(json).digest("hex");
}
