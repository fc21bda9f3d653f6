import type { Command } from "commander";
import { dryRunSuffix } from "../../base/dry-run.ts";
import type { RetryPolicy } from "../../operators/interface/retry.ts";
import { describePolicy } from "../../usecases/retry/describe.ts";
import { setRetryPolicy } from "../../usecases/retry/set-retry-policy.ts";
import type { CommandSpec } from "../cli/command-spec.ts";
import type { Context } from "../cli/context.ts";
import { dryRunOption, durationOption, timeoutOption, type WriteFlags } from "../flags/common.ts";
import { policyFrom, retryOptions } from "../flags/retry.ts";
import { parseOneTarget } from "../flags/targets.ts";
import { type OutputFlags, outputOption, printResult } from "../views/print.ts";

type Flags = OutputFlags & RetryPolicy & WriteFlags;

export const setRetryPolicyCommand: CommandSpec = {
  name: "retry-policy",
  summary: "Store how often and how soon an object is retried",
  description:
    "Store the limit and the delays that `retry` uses for an instance or a binding, in place of any earlier policy. " +
    "Nothing retries in the background: run `retry --all` on a schedule. The Cloud Foundry operator applies its policy itself.",
  operands: "<kind/name>",
  allowsExcess: true,
  options: () => [
    ...retryOptions,
    durationOption(
      "--reconcile-interval <duration>",
      "How often the operator polls an operation (Cloud Foundry)",
    ),
    timeoutOption(),
    dryRunOption(),
    outputOption,
  ],
  examples: [
    ["Try five times, a minute apart at first", "set retry-policy instance/db --max-retries 5 --backoff 1m"],
    ["Keep retry --all away from an instance", "set retry-policy instance/db --max-retries 0"],
  ],
  run: (context, _name: string, flags: Flags, command: Command) =>
    run(command.args, policyFrom(flags), flags, context),
};

export const unsetRetryPolicyCommand: CommandSpec = {
  name: "retry-policy",
  summary: "Remove an object's retry policy",
  description: "Remove the retry policy of an instance or a binding, and its count of attempts.",
  operands: "<kind/name>",
  allowsExcess: true,
  options: () => [timeoutOption(), dryRunOption(), outputOption],
  examples: [["Go back to the default limit and delays", "unset retry-policy instance/db"]],
  run: (context, _name: string, flags: Flags, command: Command) =>
    run(command.args, undefined, flags, context),
};

async function run(
  args: string[],
  policy: RetryPolicy | undefined,
  flags: Flags,
  context: Context,
): Promise<void> {
  const { dryRun, timeout } = flags;
  const request = { target: parseOneTarget(args), policy, dryRun, timeout };
  const { resource, changed, isOperatorsOwn } = await setRetryPolicy(await context.useCase(), request);
  let result = changed ? "retry policy removed" : "has no retry policy";
  if (policy)
    result = `retry policy ${changed ? "set" : "unchanged"}${isOperatorsOwn ? "" : `: ${describePolicy(policy)}`}`;
  await printResult(context, flags, resource, result + dryRunSuffix(dryRun));
}
