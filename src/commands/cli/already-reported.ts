import { exitCodes, Failure } from "../../base/errors.ts";

/** Ends the command with this exit code and no further word, because each failure has been shown already. */
export class AlreadyReported extends Failure {
  override readonly exitCode: number;

  constructor(exitCode: number = exitCodes.failed) {
    super("already reported");
    this.exitCode = exitCode;
  }
}
