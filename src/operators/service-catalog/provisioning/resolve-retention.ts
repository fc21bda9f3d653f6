import { inNamespace, svcat } from "../../../base/advice.ts";
import { objectAt } from "../../../base/values.ts";
import { annotationOf, finalizersOf, type KubeObject, nameOf } from "../../../k8s/objects.ts";
import type { ReadSession } from "../../interface/reader.ts";
import { deletionPolicyKey } from "../../interface/retention.ts";
import { deletionPolicyOf } from "../facts.ts";
import { finalizer } from "../kinds.ts";
import { hasFinalizer } from "../state.ts";

/** Says whether the instance is retained, and sees to it that applying the manifest leaves it so. */
export function keepRetention(
  manifest: KubeObject,
  live: KubeObject | undefined,
  namespace: string,
  { reporter }: ReadSession,
): KubeObject {
  const label = `instance/${nameOf(manifest)}`;
  const policy = live && deletionPolicyOf(live);
  if (live === undefined || policy !== "retain") {
    if (annotationOf(manifest, deletionPolicyKey) === "retain" || (policy ?? "delete") !== "delete") {
      const run = svcat("set", "deletion-policy", label, "retain", ...inNamespace(namespace));
      reporter.warn(`${label}: retain requested, NOT in force; deleting it would delete the service`, [
        { say: "Once it is ready, put it in force:", run },
      ]);
    }
    return manifest;
  }
  reporter.notice(`${label} is retained: deleting it keeps the service.`);
  if (!hasFinalizer(manifest)) return manifest;
  // A list is applied whole, so it must also hold whatever other controllers have added.
  const finalizers = [...new Set([...finalizersOf(live), ...finalizersOf(manifest)])].filter(
    (name) => name !== finalizer,
  );
  return { ...manifest, metadata: { ...objectAt(manifest, "metadata"), finalizers } };
}
