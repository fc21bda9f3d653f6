import type { Step } from "../../operators/interface/steps.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFor } from "../../operators/shared/naming.ts";
import type { Progress } from "../../terminal/io.ts";
import type { Context } from "../cli/context.ts";
import { type OutputFlags, printData } from "../views/print.ts";

interface ProgressReporter {
  onProgress(message: string): void;
  onStep(step: Step): void;
  /** Clears the line, as before a question. The next message shows it again. */
  pause(): Promise<void>;
}

/** Gives `work` a way to show what it waits for. Work that never waits shows nothing. */
export async function withProgress<T>(
  { io }: Context,
  label: string,
  work: (narrator: ProgressReporter) => Promise<T>,
): Promise<T> {
  let progress: Promise<Progress> | undefined;
  const onProgress = (message: string): void => {
    const line = `${label}: ${message}`;
    progress =
      progress === undefined
        ? io.progress(line)
        : progress.then((shown) => {
            shown.update(line);
            return shown;
          });
  };
  const pause = async (): Promise<void> => {
    (await progress)?.stop();
    progress = undefined;
  };
  try {
    return await work({
      pause,
      onProgress,
      onStep: (step) => step.action === "wait" && onProgress(`waiting for ${step.for}`),
    });
  } finally {
    await pause();
  }
}

/** The result line, or under `-o` the object, with the line on stderr. */
export async function report(
  context: Context,
  flags: OutputFlags,
  resource: Resource,
  result: string,
): Promise<void> {
  const label = labelFor(resource);
  const isData = await printData(context, flags, resource.object, [label]);
  (isData ? context.io.tell : context.io.print)(`${label} ${result}`);
}
