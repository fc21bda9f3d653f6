import type { Advice, CommandLine } from "../base/advice.ts";
import type { Progress, Reporter } from "../base/reporter.ts";
import type { Expectation } from "../base/text-file.ts";
import type { Surface, Tone } from "../render/surface.ts";

/** Methods that take a `line` escape it. Those that take `rendered` text expect it from `src/render`. */
export interface Io extends Reporter {
  readonly stdout: Surface;
  readonly stderr: Surface;
  /** Data, to stdout. */
  print(line: string, tone?: Tone): void;
  printRendered(rendered: string): void;
  /** Anything else, to stderr. */
  tell(line: string, tone?: Tone): void;
  tellRendered(rendered: string): void;
  advise(advice: Advice[]): void;
  /** Shows one item's error in a command that carries on with the rest. */
  showError(error: unknown): void;
  /** Other output may be written while it runs. */
  progress(message: string): Promise<Progress>;
  /** Quoted for a shell, under the name that we were called by, with the flags that choose the cluster. */
  formatCommand(command: CommandLine): string;
  readStdin(expectation: Expectation): Promise<string>;
}

export interface Choice<T> {
  label: string;
  description?: string;
  value: T;
}

export interface InputOptions {
  /** Says what is wrong with an answer. */
  check?(answer: string): string | undefined | Promise<string | undefined>;
  /** The answer is masked as it is typed. */
  isSecret?: boolean;
}

/** Questions go to stderr. Ctrl-C rejects with `Interrupted`, and the end of input with `Declined`. */
export interface Prompter {
  /** False unless a person is there to answer. */
  readonly available: boolean;
  /** Defaults to no. */
  confirm(question: string): Promise<boolean>;
  input(question: string, options?: InputOptions): Promise<string>;
  /** `find` gives the choices for what has been typed so far. */
  search<T>(question: string, find: (typed: string) => Choice<T>[]): Promise<T>;
}
