import { objectAt } from "../../base/values.ts";
import type { KubeObject } from "../../k8s/objects.ts";

/** Empty when there is no such key. */
export function secretValue(secret: KubeObject | undefined, key: string): string {
  const value = objectAt(secret, "data")?.[key];
  return typeof value === "string" ? Buffer.from(value, "base64").toString() : "";
}
