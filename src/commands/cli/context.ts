import type { Clock } from "../../base/clock.ts";
import type { Session } from "../../engine/session.ts";
import type { Cluster, ConnectionFlags } from "../../k8s/cluster.ts";
import type { Environment } from "../../k8s/options.ts";
import type { GlobalFlags } from "../../terminal/format-command.ts";
import type { Io, Prompter } from "../../terminal/io.ts";
import type { UseCaseContext } from "../../usecases/context.ts";

/** What became of one object, for a script. */
export interface ItemResult {
  /** As the command line takes it: `instance/db`. */
  name: string;
  namespace?: string;
  operator?: string;
  result: string;
  /** The ID of the ledger's record of its service. */
  record?: string;
  changes?: string[];
}

/** All that a command may touch. */
export interface Context {
  io: Io;
  prompter: Prompter;
  clock: Clock;
  signal: AbortSignal;
  env: Environment;
  /** Present while results are collected for `-o json`. */
  onResult?(result: ItemResult): void;
  /** Where the executables are. */
  binDirectory: string;
  /** Filled in once the command line is parsed. */
  globals(): GlobalFlags;
  /** The command lines of the programs that started this one, nearest first. */
  callers(): Promise<string[][]>;
  /** Another connection than the session's. It sends nothing until it is used. */
  connect(flags: ConnectionFlags): Promise<Cluster>;
  /** Connects on first use, so that help works with a broken kubeconfig. */
  session(): Promise<Session>;
  /** Connects, and gives a use case what it may touch. `yes` answers its questions in advance. */
  useCase(flags?: { yes?: boolean }): Promise<UseCaseContext>;
}
