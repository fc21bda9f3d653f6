import type { Advice } from "./advice.ts";

export const exitCodes = {
  done: 0,
  failed: 1,
  usage: 2,
  declined: 3,
  timedOut: 4,
  interrupted: 130,
} as const;

export interface Explanation {
  /** Indented lines under the message: candidates, differences, the server's own words. */
  details?: string[];
  /** What to do next, gentlest first. */
  advice?: Advice[];
  cause?: unknown;
}

/** An error meant for the user. The message is one line that starts in lower case and names the cause. */
export class Failure extends Error {
  readonly exitCode: number = exitCodes.failed;
  readonly details: string[];
  readonly advice: Advice[];

  constructor(message: string, { details = [], advice = [], cause }: Explanation = {}) {
    super(message, { cause });
    this.details = details;
    this.advice = advice;
  }
}

/** The command line itself is wrong, whatever the cluster holds. */
export class UsageError extends Failure {
  override readonly exitCode = exitCodes.usage;
}

/** The user said no, or could not be asked. */
export class Declined extends Failure {
  override readonly exitCode = exitCodes.declined;
}

/** `--timeout` ran out; the operation itself goes on. */
export class TimedOut extends Failure {
  override readonly exitCode = exitCodes.timedOut;
}

export class Interrupted extends Failure {
  override readonly exitCode = exitCodes.interrupted;

  constructor(explanation?: Explanation) {
    super("interrupted", explanation);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function exitCodeOf(error: unknown): number {
  return error instanceof Failure ? error.exitCode : exitCodes.failed;
}

/** The failure with `start` before its message. An interruption and a bug pass as they are. */
export function prefixed(start: string, error: unknown): unknown {
  if (!(error instanceof Failure) || error instanceof Interrupted) return error;
  return new (error instanceof TimedOut ? TimedOut : Failure)(`${start}: ${error.message}`, error);
}
