import type { Option } from "commander";
import { svcat } from "../../base/advice.ts";
import { formatDuration } from "../../base/duration.ts";
import { UsageError } from "../../base/errors.ts";
import type { RetryPolicy } from "../../operators/interface/retry.ts";
import { defaultBackoff, defaultMaxBackoff } from "../../usecases/retry/backoff.ts";
import { booleanOption, countOption, durationOption } from "./common.ts";

// None has a default of its own, since a stored policy fills in what is not given.

export function backoffOption(): Option {
  const description = `The first delay between attempts, doubled each time; ${formatDuration(defaultBackoff)} unless set`;
  return durationOption("--backoff <duration>", description);
}

export const retryOptions = [
  countOption("--max-retries <count>", "Stop after this many attempts; no limit unless set"),
  backoffOption(),
  durationOption(
    "--max-backoff <duration>",
    `The longest delay; ${formatDuration(defaultMaxBackoff)} unless set`,
  ),
  booleanOption("--recreate", "Use a new object with a fresh ID, for a broker that will not reuse one"),
];

export function policyFrom(flags: RetryPolicy): RetryPolicy {
  const { maxRetries, backoff, maxBackoff, recreate, reconcileInterval } = flags;
  const delays = {
    "--backoff": backoff,
    "--max-backoff": maxBackoff,
    "--reconcile-interval": reconcileInterval,
  };
  for (const [flag, delay] of Object.entries(delays)) {
    if (delay === undefined || delay >= 1) continue;
    throw new UsageError(`${flag} is too short`, {
      advice: [{ say: "Give at least 1ms; with no delay the broker is flooded." }],
    });
  }
  if (backoff !== undefined && maxBackoff !== undefined && backoff > maxBackoff) {
    throw new UsageError("--backoff is longer than --max-backoff", {
      advice: [{ say: "Lower the one, or raise the other." }],
    });
  }
  return { maxRetries, backoff, maxBackoff, recreate, reconcileInterval };
}

/** For a command that retries while it waits. */
export function checkRetryFlags(flags: RetryPolicy, waits: boolean): void {
  policyFrom(flags);
  if (flags.maxRetries === undefined && flags.backoff !== undefined) {
    throw new UsageError("--backoff needs --max-retries", {
      advice: [{ say: "Say how often to try again." }],
    });
  }
  if (flags.maxRetries !== undefined && !waits) {
    throw new UsageError("--max-retries needs --wait", {
      advice: [
        {
          say: "Add --wait. For retries with nobody waiting, see:",
          run: svcat("set", "retry-policy", "--help"),
        },
      ],
    });
  }
}
