import type { Clock } from "../base/clock.ts";
import type { Reporter } from "../base/reporter.ts";

export type Environment = Record<string, string | undefined>;

/** All that a connection needs from the process around it. */
export interface Surroundings {
  env: Environment;
  signal: AbortSignal;
  clock: Clock;
  reporter: Reporter;
  /** Takes the request log of `-v 6` and up. */
  log(line: string): void;
  stdinIsTerminal: boolean;
  userAgent: string;
  /** Where a pod's service account is mounted, when that is not the usual place. */
  serviceAccountDirectory?: string;
}
