import type { Session } from "../session.ts";
import type { Ledger } from "./ledger.ts";

export interface LedgerSession extends Session {
  ledger: Ledger;
}
