import { svcat } from "../../base/advice.ts";
import type { DryRun } from "../../base/dry-run.ts";
import { keysOf, mergeLayers, nest, withoutPath } from "../../catalog/parameters/merge.ts";
import { pinned, runSteps } from "../../engine/run-steps.ts";
import type { Session } from "../../engine/session.ts";
import { annotationOf, isTerminating, type KubeObject, labelOf } from "../../k8s/objects.ts";
import type { Procedure, Write } from "../../operators/interface/steps.ts";
import type { Resource } from "../../operators/operator.ts";
import { argumentsFor, labelFor } from "../../operators/shared/naming.ts";

export interface ChangeOptions {
  dryRun?: DryRun;
  /** Whether to wait for an operation that is in the way, or to refuse. */
  wait: boolean;
  timeout: number;
}

export interface Changed {
  object: KubeObject;
  /** False when the object already was as asked. */
  isChanged: boolean;
}

/** Runs an operator's procedure for changing a live object. */
export async function change(
  session: Session,
  resource: Resource,
  procedure: Procedure,
  { dryRun, wait, timeout }: ChangeOptions,
): Promise<Changed> {
  const label = labelFor(resource);
  const doctor = { say: "See what it waits for:", run: svcat("doctor", ...argumentsFor(resource)) };
  let hasWaited = false;
  const guarded: Procedure = async (object, reader) => {
    if (object === undefined) return { action: "refuse", reason: `${label} was deleted in the meantime` };
    if (isTerminating(object)) {
      return {
        action: "refuse",
        reason: `${label} is scheduled for deletion, and cannot be changed`,
        advice: [doctor],
      };
    }
    const step = await procedure(object, reader);
    if (step.action !== "wait") return step;
    if (!wait || dryRun) {
      const advice = [{ say: "Add --wait to make the change as soon as it can be made." }, doctor];
      return { action: "refuse", reason: `${label} cannot be changed yet: it waits for ${step.for}`, advice };
    }
    if (!hasWaited) session.reporter.notice(`${label}: waiting for ${step.for}`);
    hasWaited = true;
    return step;
  };
  const landed: Write[] = [];
  const run = await runSteps(session, pinned(resource), guarded, {
    dryRun,
    timeout,
    onWritten: (write) => landed.push(write),
  });
  const object = run.object ?? resource.object;
  return dryRun
    ? { object: run.written.reduce(afterWrite, object), isChanged: run.written.length > 0 }
    : { object, isChanged: landed.length > 0 };
}

/** What a dry run would have left. These patches reach into objects only, never into a list. */
function afterWrite(object: KubeObject, write: Write): KubeObject {
  return (write.action === "patch" ? write.patch : []).reduce((result, operation) => {
    if (operation.op === "test") return result;
    const path = keysOf(operation.path);
    const values = withoutPath(result, path);
    if (operation.op === "remove") return values;
    return mergeLayers([values, nest(path, operation.value)].map((each) => ({ from: "", values: each })))
      .values;
  }, object);
}

/** Says what the next `helm upgrade` does to a change made behind its back. */
export function noteHelmOwner({ reporter }: Session, resource: Resource): void {
  const { object } = resource;
  const release = annotationOf(object, "meta.helm.sh/release-name");
  if (release === undefined && labelOf(object, "app.kubernetes.io/managed-by") !== "Helm") return;
  reporter.notice(
    `${labelFor(resource)} belongs to ${release ? `the Helm release ${release}` : "a Helm release"}.`,
    [
      {
        say: "If the chart sets a field that you changed, the next upgrade fails with a conflict (Helm 4), or keeps your value until the chart's changes (Helm 3).",
      },
      { say: "Make the same change in the release's values, and the two will agree." },
    ],
  );
}
