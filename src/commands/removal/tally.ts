import { Failure } from "../../base/errors.ts";
import { attempt } from "../../base/in-parallel.ts";
import type { Io } from "../../terminal/io.ts";
import { AlreadyReported } from "../cli/already-reported.ts";

/** The failures of a command that carries on past them. */
export interface ErrorCollector {
  fail(error: unknown): void;
  /** Undefined when the work failed. */
  try<T>(work: () => Promise<T>): Promise<T | undefined>;
  /** Ends the command with the first failure's exit code, if there was one. */
  settle(): void;
}

export function collectErrors(io: Io): ErrorCollector {
  let first: AlreadyReported | undefined;
  const fail = (error: unknown): void => {
    io.showError(error);
    first ??= new AlreadyReported(error instanceof Failure ? error.exitCode : undefined);
  };
  return {
    fail,
    async try(work) {
      const outcome = await attempt(work);
      if ("value" in outcome) return outcome.value;
      fail(outcome.error);
      return undefined;
    },
    settle() {
      if (first) throw first;
    },
  };
}
