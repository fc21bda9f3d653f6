import { objectAt } from "../../base/values.ts";
import type { Difference } from "../../catalog/parameters/compare.ts";
import { pinned, type RunOptions, runSteps } from "../../engine/run-steps.ts";
import type { Session } from "../../engine/session.ts";
import { type KubeObject, labelOf } from "../../k8s/objects.ts";
import { done, type Procedure, patchUnchanged } from "../../operators/interface/steps.ts";
import { labelFor } from "../../operators/shared/naming.ts";
import type { Outcome } from "../outcome.ts";

export type Labels = Record<string, string>;

export function withLabels(object: KubeObject, added: Labels): KubeObject {
  if (Object.keys(added).length === 0) return object;
  const labels = { ...objectAt(object, "metadata.labels"), ...added };
  return { ...object, metadata: { ...objectAt(object, "metadata"), labels } };
}

/** Other labels are not compared: controllers add their own. */
export function labelDifferences(object: KubeObject, labels: Labels): Difference[] {
  return Object.entries(labels)
    .map(([key, wanted]) => ({ path: ["labels", key], present: labelOf(object, key), wanted }))
    .filter(({ present, wanted }) => present !== wanted);
}

/** Gives the outcome's object the labels that it lacks. */
export async function ensureLabelled(
  session: Session,
  outcome: Outcome,
  labels: Labels,
  { dryRun, timeout }: Pick<RunOptions, "dryRun" | "timeout">,
): Promise<Outcome> {
  const { resource, changes = [] } = outcome;
  const lacking = labelDifferences(resource.object, labels);
  if (lacking.length === 0) return outcome;
  const procedure: Procedure = (object) => {
    if (object === undefined)
      return { action: "refuse", reason: `${labelFor(resource)} was deleted in the meantime` };
    if (labelDifferences(object, labels).length === 0) return done;
    const value = objectAt(withLabels(object, labels), "metadata.labels") ?? {};
    return patchUnchanged(resource.kind, object, "set the labels", [
      { op: "add", path: "/metadata/labels", value },
    ]);
  };
  const run = await runSteps(session, pinned(resource), procedure, { dryRun, timeout });
  const object = withLabels((dryRun ? undefined : run.object) ?? resource.object, labels);
  return {
    ...outcome,
    resource: { ...resource, object },
    result: "updated",
    changes: [...changes, ...lacking],
  };
}
