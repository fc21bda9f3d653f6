import type { ErrorListener } from "../../base/bulk.ts";
import { Failure } from "../../base/errors.ts";
import type { Io } from "../../terminal/io.ts";
import { AlreadyReported } from "./already-reported.ts";

/** Shows each error of work that carries on past them, and ends the command with the first one's exit code. */
export async function collectErrors(io: Io, work: (listener: ErrorListener) => Promise<void>): Promise<void> {
  let first: AlreadyReported | undefined;
  await work({
    onError(error) {
      io.showError(error);
      first ??= new AlreadyReported(error instanceof Failure ? error.exitCode : undefined);
    },
  });
  if (first) throw first;
}
