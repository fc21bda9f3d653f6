import { second } from "../../base/duration.ts";
import type { RetryDecision } from "../interface/retry.ts";

/** An attempt that fails as the last one did leaves no trace, so it is given this long to succeed. */
const silentAttempt = 3 * second;

/** For a run with a limit, on an operator that retries by itself: passes that we set off can be counted. */
export function countedPass(operation: string, note: string): RetryDecision {
  return { verdict: "retriable", operation, attempt: { by: "patching" }, timeout: silentAttempt, note };
}
