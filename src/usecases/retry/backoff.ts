import type { Clock } from "../../base/clock.ts";
import { minute, second } from "../../base/duration.ts";
import type { RetryPolicy } from "../../operators/interface/retry.ts";

export const defaultBackoff = 10 * second;
export const defaultMaxBackoff = 30 * minute;
/** Up to this share of a delay is taken off, so that objects which failed together drift apart. */
const jitter = 0.2;

export function delaysOf(policy: RetryPolicy): { first: number; cap: number } {
  const first = policy.backoff ?? Math.min(defaultBackoff, policy.maxBackoff ?? Number.POSITIVE_INFINITY);
  return { first, cap: policy.maxBackoff ?? Math.max(defaultMaxBackoff, first) };
}

/** Whole milliseconds between this attempt (from 1) and the next. `random` is in [0, 1). */
export function delayAfter(attempt: number, policy: RetryPolicy, random: number): number {
  const { first, cap } = delaysOf(policy);
  // The power may reach Infinity, which the cap absorbs.
  const full = Math.min(cap, first * 2 ** Math.max(0, attempt - 1));
  return Math.floor(full * (1 - jitter * random));
}

export function nextDue(attempt: number, policy: RetryPolicy, clock: Pick<Clock, "now" | "random">): number {
  return clock.now() + delayAfter(attempt, policy, clock.random());
}
