import { keysOf, mergeLayers, nest, withoutPath } from "../../catalog/parameters/merge.ts";
import { forecastChange } from "../../engine/consequences/forecast.ts";
import { doctorAdvice } from "../../engine/diagnose.ts";
import { pinned, runSteps } from "../../engine/run-steps.ts";
import { isTerminating, type KubeObject } from "../../k8s/objects.ts";
import type { Procedure, Write } from "../../operators/interface/steps.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFor } from "../../operators/shared/naming.ts";
import { confirmConsequences } from "../confirm-consequences.ts";
import type { UseCaseContext } from "../context.ts";
import type { OutcomeOptions } from "../outcome.ts";

export interface Changed {
  object: KubeObject;
  /** False when the object already was as asked. */
  isChanged: boolean;
}

/** Runs an operator's procedure for changing a live object. */
export async function change(
  context: UseCaseContext,
  resource: Resource,
  procedure: Procedure,
  { dryRun, wait, timeout }: OutcomeOptions,
): Promise<Changed> {
  const label = labelFor(resource);
  const doctor = doctorAdvice(resource, "See what it waits for:");
  let hasWaited = false;
  let isConfirmed = false;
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
    if (step.action === "patch" && !isConfirmed) {
      const { consequences } = await forecastChange(context, { action: "update", resource });
      await confirmConsequences(context, consequences, dryRun);
      isConfirmed = true;
    }
    if (step.action !== "wait") return step;
    if (!wait || dryRun) {
      const advice = [{ say: "Add --wait to make the change as soon as it can be made." }, doctor];
      return { action: "refuse", reason: `${label} cannot be changed yet: it waits for ${step.for}`, advice };
    }
    if (!hasWaited) context.reporter.notice(`${label}: waiting for ${step.for}`);
    hasWaited = true;
    return step;
  };
  const landed: Write[] = [];
  const run = await runSteps(context, pinned(resource), guarded, {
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
