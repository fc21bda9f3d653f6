import type { Progress } from "../base/reporter.ts";
import type { Ledger } from "../engine/ledger/ledger.ts";
import type { Session } from "../engine/session.ts";
import type { Operator } from "../operators/operator.ts";

/** How a use case reaches the person who ran it. Warnings and notices go through the session's reporter. */
export interface UserInterface {
  /** Somebody is there to answer, and has not said yes in advance. */
  readonly willAsk: boolean;
  /** Somebody is there to answer, or has said yes in advance. */
  readonly canConfirm: boolean;
  /**
   * Returns once the user agrees, or has agreed in advance, and throws `Declined` otherwise.
   * With `expected`, agreeing takes typing that text.
   */
  confirm(question: string, expected?: string): Promise<void>;
  progress(message: string): Promise<Progress>;
}

/** All that a use case may touch. */
export interface UseCaseContext extends Session {
  /** Those that the user chose to work with; by default all. */
  operators: Operator[];
  /** Whatever the user chose: any operator's object may hold a service or a Secret's name. */
  allOperators: Operator[];
  /** `--operator all`: the default operator is then one among the others. */
  wantsAllOperators: boolean;
  ledger: Ledger;
  ui: UserInterface;
}
