import type { Command } from "commander";
import { type DryRun, dryRunSuffix } from "../../base/dry-run.ts";
import type { RetryPolicy } from "../../operators/interface/retry.ts";
import { describePolicy } from "../../usecases/retry/describe.ts";
import { setRetryPolicy } from "../../usecases/retry/set-retry-policy.ts";
import type { Context } from "../cli/context.ts";
import { withExamples } from "../cli/examples.ts";
import { useCaseContext } from "../cli/use-case-context.ts";
import { dryRunOption, durationOption, timeoutOption } from "../flags/common.ts";
import { addRetryFlags, policyFrom } from "../flags/retry.ts";
import { parseOneTarget } from "../flags/targets.ts";
import { type OutputFlags, outputOption, printResult } from "../views/print.ts";

interface Flags extends OutputFlags, RetryPolicy {
  dryRun?: DryRun;
  timeout: number;
}

export function addSetRetryPolicy(parent: Command, context: Context): void {
  const command = parent
    .command("retry-policy")
    .argument("<kind/name>")
    .allowExcessArguments()
    .summary("Store how often and how soon an object is retried")
    .description(
      "Store the limit and the delays that `retry` uses for an instance or a binding, in place of any earlier policy. " +
        "Nothing retries in the background: run `retry --all` on a schedule. The Cloud Foundry operator applies its policy itself.",
    );
  addRetryFlags(command).addOption(
    durationOption(
      "--reconcile-interval <duration>",
      "How often the operator polls an operation (Cloud Foundry)",
    ),
  );
  addWriteFlags(command).action((_name: string, flags: Flags) =>
    run(command.args, policyFrom(flags), flags, context),
  );
  withExamples(command, [
    ["Try five times, a minute apart at first", "set retry-policy instance/db --max-retries 5 --backoff 1m"],
    ["Keep retry --all away from an instance", "set retry-policy instance/db --max-retries 0"],
  ]);
}

export function addUnsetRetryPolicy(parent: Command, context: Context): void {
  const command = parent
    .command("retry-policy")
    .argument("<kind/name>")
    .allowExcessArguments()
    .summary("Remove an object's retry policy")
    .description("Remove the retry policy of an instance or a binding, and its count of attempts.");
  addWriteFlags(command).action((_name: string, flags: Flags) =>
    run(command.args, undefined, flags, context),
  );
  withExamples(command, [["Go back to the default limit and delays", "unset retry-policy instance/db"]]);
}

function addWriteFlags(command: Command): Command {
  return command.addOption(timeoutOption()).addOption(dryRunOption()).addOption(outputOption());
}

async function run(
  args: string[],
  policy: RetryPolicy | undefined,
  flags: Flags,
  context: Context,
): Promise<void> {
  const { dryRun, timeout } = flags;
  const request = { target: parseOneTarget(args, "instance"), policy, dryRun, timeout };
  const { resource, changed, isOperatorsOwn } = await setRetryPolicy(await useCaseContext(context), request);
  let result = changed ? "retry policy removed" : "has no retry policy";
  if (policy)
    result = `retry policy ${changed ? "set" : "unchanged"}${isOperatorsOwn ? "" : `: ${describePolicy(policy)}`}`;
  await printResult(context, flags, resource, result + dryRunSuffix(dryRun));
}
