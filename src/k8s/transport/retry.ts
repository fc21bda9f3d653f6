import { second } from "../../base/duration.ts";
import { messageOf } from "../../base/errors.ts";
import { ConnectionError, isStatusError } from "../errors.ts";
import type { ClientOptions } from "../options.ts";
import { MalformedResponse, RequestTimeout } from "./network-errors.ts";

const retriesAfterFailure = 3;
const retriesWhenThrottled = 8;
const longestRetryAfter = 30 * second;

/** For one request: how long to pause after each failure, or undefined to give up. */
export function retryPolicy(
  { safe, waits, repeatsTimeouts }: { safe: boolean; waits: boolean; repeatsTimeouts: boolean },
  { clock, reporter }: ClientOptions,
): (error: unknown, retryAfter: number, hasAnswered: boolean) => number | undefined {
  let [failures, throttles, outages] = [0, 0, 0];
  return (error, retryAfter, hasAnswered) => {
    if (retryAfter > longestRetryAfter) return undefined;
    // A server that was never reached is more likely a wrong address than a restart.
    const lost = error instanceof ConnectionError && (error.sent ? safe : hasAnswered);
    const failed =
      (lost && !(error instanceof RequestTimeout)) || (safe && isStatusError(error, "server-error"));
    const again = isStatusError(error, "throttled")
      ? throttles++ < retriesWhenThrottled
      : failed && failures++ < retriesAfterFailure;
    if (again) return Math.max(retryAfter, backoff(failures + throttles, clock.random()));

    const unavailable = isStatusError(error, "server-error") && error.status > 500;
    const unreachable =
      lost && (error instanceof RequestTimeout ? repeatsTimeouts : !(error instanceof MalformedResponse));
    if (!(waits && safe && (unavailable || unreachable))) return undefined;
    if (outages++ === 0) reporter.warn(`${messageOf(error)}; still trying`);
    return Math.max(retryAfter, second);
  };
}

/** From 100 ms, doubling up to 5 s, with up to half taken off so that clients spread out. */
export function backoff(failures: number, random: number): number {
  return Math.min(100 * 2 ** (failures - 1), 5 * second) * (1 - random / 2);
}
