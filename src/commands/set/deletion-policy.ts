import type { Command } from "commander";
import { type DryRun, dryRunSuffix } from "../../base/dry-run.ts";
import { UsageError } from "../../base/errors.ts";
import { listOf } from "../../base/words.ts";
import { type DeletionPolicy, deletionPolicies } from "../../operators/interface/retention.ts";
import { type PolicyOutcome, setDeletionPolicy } from "../../usecases/retention/set-deletion-policy.ts";
import type { CommandSpec } from "../cli/command-spec.ts";
import { dryRunOption, timeoutOption, type WriteFlags, yesOption } from "../flags/common.ts";
import { parseOneTarget } from "../flags/targets.ts";
import { type OutputFlags, outputOption, printResult } from "../views/print.ts";

type Flags = OutputFlags & WriteFlags;

export const setDeletionPolicyCommand: CommandSpec = {
  name: "deletion-policy",
  summary: "Keep the service when its instance is deleted, or stop keeping it",
  description:
    "With retain, deleting the instance leaves the service and its data at the broker, whichever tool deletes it, " +
    "and the service is listed by `get orphans` until it is adopted or purged. With delete, they go together again.",
  operands: "<kind/name> <policy>",
  allowsExcess: true,
  options: () => [yesOption, timeoutOption(), dryRunOption(), outputOption],
  examples: [
    ["Let a database outlive its instance", "set deletion-policy instance/db retain"],
    ["Have it deleted with its instance again", "set deletion-policy instance/db delete"],
  ],
  async run(context, _name: string, _policy: string, flags: Flags, { args }: Command) {
    const word = args.at(-1) ?? "";
    const policy = deletionPolicies.find((known) => known === word.toLowerCase());
    if (policy === undefined) {
      throw new UsageError(`"${word}" is not a deletion policy`, {
        advice: [{ say: `End the command with ${listOf(deletionPolicies, "or")}.` }],
      });
    }
    const { dryRun, timeout } = flags;
    const request = { target: parseOneTarget(args.slice(0, -1)), policy, dryRun, timeout };
    await setDeletionPolicy(await context.useCase(flags), request, (outcome) =>
      printResult(context, flags, outcome.resource, resultOf(outcome, policy, dryRun)),
    );
  },
};

export function resultOf(
  { changed }: PolicyOutcome,
  policy: DeletionPolicy,
  dryRun: DryRun | undefined,
): string {
  return `deletion policy ${changed ? "set to" : "is already"} ${policy}${dryRunSuffix(dryRun)}`;
}
