import type { ErrorListener } from "../../base/bulk.ts";
import { exitCodeOf, exitCodes, Failure } from "../../base/errors.ts";
import type { Io } from "../../terminal/io.ts";

/** Ends the command with this exit code and no further word, because each failure has been shown already. */
export class AlreadyReported extends Failure {
  constructor(override readonly exitCode: number = exitCodes.failed) {
    super("already reported");
  }
}

/** Shows each error of work that carries on past them, and ends the command with the first one's exit code. */
export async function collectErrors(io: Io, work: (listener: ErrorListener) => Promise<void>): Promise<void> {
  let first: AlreadyReported | undefined;
  await work({
    onError(error) {
      io.showError(error);
      first ??= new AlreadyReported(exitCodeOf(error));
    },
  });
  if (first) throw first;
}
