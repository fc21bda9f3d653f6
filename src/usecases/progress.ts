import type { Progress } from "../base/reporter.ts";
import type { Step } from "../operators/interface/steps.ts";
import type { UseCaseContext } from "./context.ts";

export interface ProgressReporter {
  onProgress(message: string): void;
  onStep(step: Step): void;
  /** Clears the line, as before a question. The next message shows it again. */
  pause(): Promise<void>;
}

/** Gives `work` a way to show what it waits for. Work that never waits shows nothing. */
export async function withProgress<T>(
  { ui }: Pick<UseCaseContext, "ui">,
  label: string,
  work: (progress: ProgressReporter) => Promise<T>,
): Promise<T> {
  let progress: Promise<Progress> | undefined;
  const onProgress = (message: string): void => {
    const line = `${label}: ${message}`;
    if (progress === undefined) progress = ui.progress(line);
    else void progress.then((shown) => shown.update(line));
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
