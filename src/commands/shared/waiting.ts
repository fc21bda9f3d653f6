import { count } from "../../base/words.ts";
import { type Goal, waitFor } from "../../engine/wait.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFor } from "../../operators/shared/naming.ts";
import type { Context } from "../cli/context.ts";

export interface AwaitOptions {
  /** The line printed as each object gets there. Undefined prints nothing, as when stdout is for `-o`. */
  outcome?(resource: Resource): string | undefined;
  oneAttempt?: boolean;
}

/** Waits with the controller's messages on show, and returns the objects as they were last seen. */
export async function awaitAll(
  context: Context,
  resources: Resource[],
  goal: Goal,
  timeout: number,
  {
    outcome = (resource) => `${labelFor(resource)} ${goal === "ready" ? "is ready" : "deleted"}`,
    oneAttempt,
  }: AwaitOptions = {},
): Promise<Resource[]> {
  const { io } = context;
  const [first] = resources;
  if (first === undefined) return [];
  const what = resources.length === 1 ? labelFor(first) : count(resources.length, "object");
  const progress = await io.progress(`Waiting for ${what} to be ${goal}`);
  try {
    return await waitFor(await context.session(), resources, goal, {
      timeout,
      oneAttempt,
      onProgress: (message, resource) => progress.update(`${labelFor(resource)}: ${message}`),
      onDone: (resource) => {
        const line = outcome(resource);
        if (line !== undefined) io.print(line);
      },
    });
  } finally {
    progress.stop();
  }
}
