import { isTrue } from "../../sandbox/controller/status.ts";
import type { Json } from "../../sandbox/http.ts";

export function conditionOf(object: Json, type = "Ready"): Json | undefined {
  return object.status?.conditions?.find((condition: Json) => condition.type === type);
}

/** Ready for the present generation. */
export function isReady(object: Json): boolean {
  return isTrue(object, "Ready") && object.status.reconciledGeneration === object.metadata.generation;
}

export function isFailed(object: Json): boolean {
  return isTrue(object, "Failed");
}

export function hasReason(reason: string): (object: Json) => boolean {
  return (object) => conditionOf(object)?.reason === reason;
}
