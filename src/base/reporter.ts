import type { Advice } from "./advice.ts";

/** How lower layers speak to the user without knowing about terminals. All of it goes to stderr. */
export interface Reporter {
  notice(line: string, advice?: Advice[]): void;
  /** The same warning is shown once, however often it is raised. */
  warn(line: string, advice?: Advice[], details?: string[]): void;
}

/** A spinner on a terminal; in a pipe, one plain line for each new message. */
export interface Progress {
  update(message: string): void;
  stop(): void;
}
