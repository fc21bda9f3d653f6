import type { Command } from "commander";
import { type DryRun, dryRunSuffix } from "../base/dry-run.ts";
import { UsageError } from "../base/errors.ts";
import { forecastChange } from "../engine/consequences/forecast.ts";
import { labelFor } from "../operators/naming.ts";
import type { RetryPolicy } from "../operators/retrying.ts";
import { retryByName } from "../usecases/retry/by-name.ts";
import type { RetryResult } from "../usecases/retry/retry-until-ready.ts";
import type { Context } from "./cli/context.ts";
import { withExamples } from "./cli/examples.ts";
import {
  allNamespacesOption,
  booleanOption,
  dryRunOption,
  selectorOption,
  timeoutOption,
  yesOption,
} from "./flags/common.ts";
import { addRetryFlags, policyFrom } from "./flags/retry.ts";
import { chosenOperators, parseOneTarget, refuseNameEverywhere } from "./flags/targets.ts";
import { retryAll } from "./retry/all.ts";
import { confirmConsequences } from "./shared/consequences.ts";
import { ledgerFor } from "./shared/ledger.ts";
import { withProgress } from "./shared/narrating.ts";

interface Flags extends RetryPolicy {
  all: boolean;
  allNamespaces: boolean;
  selector?: string;
  dryRun?: DryRun;
  timeout: number;
  yes: boolean;
}

const results: Record<RetryResult["end"], string> = {
  ready: "is ready",
  deleted: "deleted",
  "would be retried": "retried",
  "would be waited for": "is being worked on, and would be waited for",
};

export function addRetry(parent: Command, context: Context): void {
  const command = parent
    .command("retry")
    .argument("[kind/name]")
    .allowExcessArguments()
    .summary("Try a failed provision, update, binding or deletion again")
    .description(
      "Try a failed operation again, with growing delays, until it works or the limit or the timeout is reached. " +
        "While the operator retries by itself, this waits. With --all, make the attempts that are due and exit, " +
        "as a CronJob would. Flags win over a policy stored with `set retry-policy`.",
    )
    .addOption(
      booleanOption("--all", "Make each attempt that is due in the namespace, and do not wait", false),
    )
    .addOption(allNamespacesOption())
    .addOption(selectorOption());
  addRetryFlags(command)
    .addOption(booleanOption("--wait", "Ignored: a retry by name always waits").hideHelp())
    .addOption(yesOption())
    .addOption(timeoutOption())
    .addOption(dryRunOption())
    .action((_name: string | undefined, flags: Flags) => run(command.args, flags, context));
  withExamples(command, [
    ["Try again now that the cause is mended", "retry instance/db"],
    ["Try three times, each time under a fresh ID", "retry instance/db --max-retries 3 --recreate"],
    ["Make the attempts that are due, everywhere", "retry --all -A"],
  ]);
}

async function run(args: string[], flags: Flags, context: Context): Promise<void> {
  const { all, allNamespaces, selector, dryRun, timeout } = flags;
  const options = { flags: policyFrom(flags), dryRun, timeout };
  refuseNameEverywhere(args, flags);
  if (args.length > 0 ? all || selector !== undefined : !all) {
    throw new UsageError(
      args.length > 0 ? "a name cannot be used with --all or --selector" : "nothing to retry was named",
      {
        advice: [{ say: "Give either KIND/NAME, such as instance/db, or --all." }],
      },
    );
  }
  if (all) return retryAll(context, { ...options, allNamespaces, selector, yes: flags.yes });

  const named = parseOneTarget(args, "instance");
  const [session, ledger] = await Promise.all([context.session(), ledgerFor(context)]);
  const target = { ...named, namespace: session.cluster.namespace };
  const { resource, end } = await withProgress(
    context,
    `${named.word}/${named.name}`,
    ({ onProgress, pause }) =>
      retryByName(session, ledger, chosenOperators(context), target, {
        ...options,
        onProgress,
        async approve(change) {
          const { consequences } = await forecastChange(session, ledger, change);
          await pause();
          await confirmConsequences(context, consequences, flags);
        },
      }),
  );
  context.io.print(`${labelFor(resource)} ${results[end]}${dryRunSuffix(dryRun)}`);
}
