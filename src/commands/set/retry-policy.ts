import type { Command } from "commander";
import { type DryRun, dryRunSuffix } from "../../base/dry-run.ts";
import { labelFor } from "../../operators/naming.ts";
import { supported } from "../../operators/operator.ts";
import type { RetryPolicy } from "../../operators/retrying.ts";
import { describePolicy } from "../../usecases/retry/describe.ts";
import { storePolicy } from "../../usecases/retry/policy.ts";
import type { Context } from "../cli/context.ts";
import { withExamples } from "../cli/examples.ts";
import { dryRunOption, durationOption, timeoutOption } from "../flags/common.ts";
import { addRetryFlags, policyFrom } from "../flags/retry.ts";
import { parseOneTarget, requireTarget } from "../flags/targets.ts";
import { report, withProgress } from "../shared/narrating.ts";
import { type OutputFlags, outputOption } from "../views/print.ts";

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
  const resource = await requireTarget(context, parseOneTarget(args, "instance"));
  const session = await context.session();
  const { object = resource.object, written } = await withProgress(
    context,
    labelFor(resource),
    ({ onStep }) => storePolicy(session, resource, policy, { dryRun, timeout, onStep }),
  );
  const isOurs = supported(resource.operator.retrying).ownPolicy === undefined;
  const result =
    policy === undefined
      ? written.length > 0
        ? "retry policy removed"
        : "has no retry policy"
      : `retry policy ${written.length > 0 ? "set" : "unchanged"}${isOurs ? `: ${describePolicy(policy)}` : ""}`;
  await report(context, flags, { ...resource, object }, result + dryRunSuffix(dryRun));
}
