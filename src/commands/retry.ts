import type { Command } from "commander";
import { dryRunSuffix } from "../base/dry-run.ts";
import { UsageError } from "../base/errors.ts";
import type { RetryPolicy } from "../operators/interface/retry.ts";
import { labelFor } from "../operators/shared/naming.ts";
import { type RetryEnd, retry } from "../usecases/retry/retry.ts";
import type { CommandSpec } from "./cli/command-spec.ts";
import {
  allNamespacesOption,
  booleanOption,
  dryRunOption,
  selectorOption,
  timeoutOption,
  type WriteFlags,
  yesOption,
} from "./flags/common.ts";
import { policyFrom, retryOptions } from "./flags/retry.ts";
import { parseOneTarget, refuseNameEverywhere } from "./flags/targets.ts";
import { retryAll } from "./retry/all.ts";
import { endOf, withRecordedParts } from "./views/removal.ts";

interface Flags extends RetryPolicy, WriteFlags {
  all: boolean;
  allNamespaces: boolean;
  selector?: string;
}

const results: Record<RetryEnd["end"], string> = {
  ready: "is ready",
  "would be retried": "retried",
  "would be waited for": "is being worked on, and would be waited for",
};

export const retryCommand: CommandSpec = {
  name: "retry",
  summary: "Try a failed provision, update, binding or deletion again",
  description:
    "Try a failed operation again, with growing delays, until it works or the limit or the timeout is reached. " +
    "While the operator retries by itself, this waits. With --all, make the attempts that are due and exit, " +
    "as a CronJob would. Flags win over a policy stored with `set retry-policy`.",
  operands: "[kind/name]",
  allowsExcess: true,
  options: () => [
    booleanOption("--all", "Make each attempt that is due in the namespace, and do not wait", false),
    allNamespacesOption,
    selectorOption,
    ...retryOptions,
    booleanOption("--wait", "Ignored: a retry by name always waits").hideHelp(),
    yesOption,
    timeoutOption(),
    dryRunOption(),
  ],
  examples: [
    ["Try again now that the cause is mended", "retry instance/db"],
    ["Try three times, each time under a fresh ID", "retry instance/db --max-retries 3 --recreate"],
    ["Make the attempts that are due, everywhere", "retry --all -A"],
  ],
  async run(context, _name: string | undefined, flags: Flags, { args }: Command) {
    const { all, allNamespaces, selector, dryRun, timeout } = flags;
    const options = { overrides: policyFrom(flags), dryRun, timeout };
    refuseNameEverywhere(args, flags);
    if (args.length > 0 ? all || selector !== undefined : !all) {
      throw new UsageError(
        args.length > 0 ? "a name cannot be used with --all or --selector" : "nothing to retry was named",
        {
          advice: [{ say: "Give either KIND/NAME, such as instance/db, or --all." }],
        },
      );
    }
    if (all) return retryAll(context, { ...options, allNamespaces, selector }, flags.yes);

    const request = { ...options, target: parseOneTarget(args) };
    const result = await retry(await context.useCase(flags), request);
    const lines =
      "end" in result
        ? [`${labelFor(result.resource)} ${results[result.end]}`]
        : withRecordedParts(result).map((each) => `${labelFor(each.resource)} ${endOf(each)}`);
    for (const line of lines) context.io.print(`${line}${dryRunSuffix(dryRun)}`);
  },
};
