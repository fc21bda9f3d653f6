import { formatAge, formatDuration, second } from "../../base/duration.ts";
import { count } from "../../base/words.ts";
import type { RetryPolicy } from "../../operators/interface/retry.ts";
import { isUnsupported } from "../../operators/interface/unsupported.ts";
import type { Resource } from "../../operators/operator.ts";
import { DamagedAnnotation, isSpent, readPolicy, readState } from "./annotations.ts";
import { delaysOf } from "./backoff.ts";

export function describePolicy(policy: RetryPolicy): string {
  const { first, cap } = delaysOf(policy);
  return [
    policy.maxRetries === undefined ? "no limit" : `at most ${count(policy.maxRetries, "attempt")}`,
    `delays from ${formatDuration(first)} to ${formatDuration(cap)}`,
    ...(policy.recreate ? ["with a fresh ID each time"] : []),
  ].join(", ");
}

/** Lines of `describe`, as label and value. None for an object with neither a policy nor attempts. */
export function describeRetries(resource: Resource, now: number): [string, string][] {
  const { retrying } = resource.operator;
  if (isUnsupported(retrying)) return [];
  try {
    return [...(retrying.ownPolicy?.describe(resource) ?? []), ...describeStored(resource, now)];
  } catch (error) {
    if (error instanceof DamagedAnnotation) return [["Retries", `none, since ${error.problem}`]];
    throw error;
  }
}

function describeStored(resource: Resource, now: number): [string, string][] {
  const policy = readPolicy(resource);
  const { phase } = resource.operator.status(resource);
  const state = phase === "ready" ? undefined : readState(resource);
  const lines: [string, string][] = [];
  if (policy !== undefined) lines.push(["Retry policy", describePolicy(policy)]);
  if (state !== undefined) {
    lines.push([
      "Retries",
      `${count(state.attempts, "attempt")}, the last ${formatAge(now - state.last)} ago`,
    ]);
  }
  if (lines.length === 0 || phase !== "failed") return lines;
  if (isSpent(policy ?? {}, state)) return [...lines, ["Next retry", "none: the limit was reached"]];
  const due = state === undefined || state.next <= now ? "due now" : `due in ${formatAge(state.next - now)}`;
  return [...lines, ["Next retry", due]];
}

/** A delay to the second, unless it is shorter. */
export function roughly(delay: number): string {
  return formatDuration(delay < second ? Math.max(0, delay) : Math.round(delay / second) * second);
}

/** "attempt 2 of 5". */
export function describeAttempt(number: number, { maxRetries }: RetryPolicy): string {
  return maxRetries === undefined ? `attempt ${number}` : `attempt ${number} of ${maxRetries}`;
}
