import { count } from "../../base/words.ts";
import { type Goal, type WaitOptions, waitFor } from "../../engine/wait.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFor } from "../../operators/shared/naming.ts";
import type { UseCaseContext } from "../context.ts";

/** Waits with the controller's messages on show, and returns the objects as they were last seen. */
export async function waitWithProgress(
  context: UseCaseContext,
  resources: Resource[],
  goal: Goal,
  options: Omit<WaitOptions, "onProgress">,
): Promise<Resource[]> {
  const [first] = resources;
  if (first === undefined) return [];
  const what = resources.length === 1 ? labelFor(first) : count(resources.length, "object");
  const progress = await context.ui.progress(`Waiting for ${what} to be ${goal}`);
  try {
    return await waitFor(context, resources, goal, {
      ...options,
      onProgress: (message, resource) => progress.update(`${labelFor(resource)}: ${message}`),
    });
  } finally {
    progress.stop();
  }
}
