import type { Command } from "commander";
import { svcat } from "../../base/advice.ts";
import { type DryRun, dryRunSuffix } from "../../base/dry-run.ts";
import { UsageError } from "../../base/errors.ts";
import { listOf } from "../../base/words.ts";
import { forecastChange } from "../../engine/consequences/forecast.ts";
import { idsOf } from "../../engine/ledger/record.ts";
import { type DeletionPolicy, deletionPolicies } from "../../operators/keeping.ts";
import { argumentsFor, labelFor } from "../../operators/naming.ts";
import { type Resource, supported } from "../../operators/operator.ts";
import {
  bindingsAtRisk,
  type PolicyOutcome,
  setDeletionPolicy,
} from "../../usecases/retention/set-deletion-policy.ts";
import type { Context } from "../cli/context.ts";
import { withExamples } from "../cli/examples.ts";
import { dryRunOption, timeoutOption, yesOption } from "../flags/common.ts";
import { parseOneTarget, requireTarget } from "../flags/targets.ts";
import { confirmConsequences } from "../shared/consequences.ts";
import { ledgerFor } from "../shared/ledger.ts";
import { report, withProgress } from "../shared/narrating.ts";
import { type OutputFlags, outputOption } from "../views/print.ts";

interface Flags extends OutputFlags {
  dryRun?: DryRun;
  timeout: number;
  yes: boolean;
}

export function addSetDeletionPolicy(parent: Command, context: Context): void {
  const command = parent
    .command("deletion-policy")
    .argument("<kind/name>")
    .argument("<policy>")
    .allowExcessArguments()
    .summary("Keep the service when its instance is deleted, or stop keeping it")
    .description(
      "With retain, deleting the instance leaves the service and its data at the broker, whichever tool deletes it, " +
        "and the service is listed by `get orphans` until it is adopted or purged. With delete, they go together again.",
    )
    .addOption(yesOption())
    .addOption(timeoutOption())
    .addOption(dryRunOption())
    .addOption(outputOption())
    .action(() => run(command.args, command.opts<Flags>(), context));
  withExamples(command, [
    ["Let a database outlive its instance", "set deletion-policy instance/db retain"],
    ["Have it deleted with its instance again", "set deletion-policy instance/db delete"],
  ]);
}

async function run(args: string[], flags: Flags, context: Context): Promise<void> {
  const word = args.at(-1) ?? "";
  const policy = deletionPolicies.find((known) => known === word.toLowerCase());
  if (policy === undefined) {
    throw new UsageError(`"${word}" is not a deletion policy`, {
      advice: [{ say: `End the command with ${listOf(deletionPolicies, "or")}.` }],
    });
  }
  const resource = await requireTarget(context, parseOneTarget(args.slice(0, -1), "instance"));
  if (
    policy === "delete" &&
    supported(resource.operator.retention).next(resource, policy).action !== "refuse"
  ) {
    const [session, ledger] = await Promise.all([context.session(), ledgerFor(context)]);
    const { consequences } = await forecastChange(session, ledger, { action: "stop-retaining", resource });
    await confirmConsequences(context, consequences, flags);
  }
  const outcome = await applyDeletionPolicy(context, resource, policy, flags);
  await report(context, flags, outcome.resource, resultOf(outcome, policy, flags.dryRun));
}

export function resultOf(
  { changed }: PolicyOutcome,
  policy: DeletionPolicy,
  dryRun: DryRun | undefined,
): string {
  return `deletion policy ${changed ? "set to" : "is already"} ${policy}${dryRunSuffix(dryRun)}`;
}

export async function applyDeletionPolicy(
  context: Context,
  resource: Resource,
  policy: DeletionPolicy,
  { dryRun, timeout }: Omit<Flags, "output" | "yes">,
): Promise<PolicyOutcome> {
  const { io } = context;
  const [session, ledger] = await Promise.all([context.session(), ledgerFor(context)]);
  const label = labelFor(resource);
  const bindings = policy === "retain" ? await bindingsAtRisk(session, resource) : [];
  const outcome = await withProgress(context, label, ({ onStep }) =>
    setDeletionPolicy(session, ledger, resource, policy, { dryRun, timeout, onStep }),
  );
  if (outcome.record) io.notice(`${label} is recorded in the ledger: ${idsOf(outcome.record)}`);
  if (bindings.length > 0) {
    io.warn(
      `deleting ${label} or its namespace with another tool would strand ${listOf(bindings.map(labelFor))}, which could then not be unbound`,
      [
        {
          say: "When the time comes, this unbinds first:",
          run: svcat("deprovision", ...argumentsFor(resource), "--cascade"),
        },
      ],
    );
  }
  return outcome;
}
