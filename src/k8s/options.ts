import type { Clock } from "../base/clock.ts";
import type { Reporter } from "../base/reporter.ts";

export type Environment = Record<string, string | undefined>;

/** All that a connection needs from the command around it. */
export interface ClientOptions {
  env: Environment;
  signal: AbortSignal;
  clock: Clock;
  reporter: Reporter;
  /** Takes the request log of `-v 6` and up. */
  log(line: string): void;
  /** A function, because it opens standard input, which only a credential plugin needs. */
  stdinIsTerminal(): boolean;
  userAgent: string;
  /** The command's `--timeout`. No request outlasts it, retries included. */
  timeout?: number;
  /** The command was asked to wait, so its reads are retried through an outage until the timeout. */
  waits?: boolean;
  /** Stands in for `/` in the paths of a pod's service account. */
  podRoot?: string;
}

/** What a connection to any other server shares with the cluster's. Its signal aborts when that is closed. */
export interface NetworkOptions extends ClientOptions {
  /** kubectl's `-v`. */
  verbosity: number;
  requestTimeout?: number;
}
