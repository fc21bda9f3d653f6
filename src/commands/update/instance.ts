import type { Command } from "commander";
import { UsageError } from "../../base/errors.ts";
import { type JsonObject, objectAt } from "../../base/values.ts";
import { type Difference, differences } from "../../catalog/parameters/compare.ts";
import { hasParameters } from "../../catalog/parameters/input.ts";
import { maskDifferences } from "../../catalog/parameters/secrets.ts";
import { createCachedReader } from "../../engine/cached-reader.ts";
import { supported } from "../../operators/interface/unsupported.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFor } from "../../operators/shared/naming.ts";
import { secretPathsOf } from "../../operators/shared/parameters/inline-secrets.ts";
import { change, noteHelmOwner } from "../../usecases/update/change.ts";
import type { Context } from "../cli/context.ts";
import { withExamples } from "../cli/examples.ts";
import { addWaitFlags, dryRunOption, listOption } from "../flags/common.ts";
import { allNouns, type Noun } from "../flags/nouns.ts";
import { addParameterFlags, type ParameterFlags, readParameters, secretOption } from "../flags/parameters.ts";
import { type Named, parseNameOf, requireTarget } from "../flags/targets.ts";
import { finish, type OutcomeFlags } from "../shared/outcome.ts";
import { outputOption } from "../views/print.ts";

interface Flags extends ParameterFlags, OutcomeFlags {
  plan?: string;
  unsetParam: string[];
}

export function addUpdateInstance(parent: Command, context: Context): void {
  for (const noun of allNouns()) if (noun.role === "instance") addUpdate(parent, noun, context);
}

function addUpdate(parent: Command, { singular, plural, shortForms, common }: Noun, context: Context): void {
  const command = parent
    .command(singular, { hidden: !common })
    .aliases([plural, ...shortForms])
    .argument("<name>")
    .summary("Change an instance's plan or parameters")
    .description(
      "Change an instance's plan, where its class allows that, or some of its parameters. " +
        "What you do not name stays as it is, and no default is applied again.",
    )
    .option("--plan <plan>", "Another plan of the same class");
  addParameterFlags(command)
    .addOption(secretOption())
    .addOption(listOption("--unset-param <name>", "A parameter to remove"));
  addWaitFlags(command)
    .addOption(dryRunOption())
    .addOption(outputOption())
    .action((name: string, flags: Flags) => update(parseNameOf(singular, name), flags, context));
  withExamples(command, [
    [
      "Move to a larger plan, and wait until the broker has done it",
      "update instance db --plan large --wait",
    ],
    ["Change one parameter and remove another", "update instance db -p storageGB=50 --unset-param backup"],
  ]);
}

async function update(target: Named, flags: Flags, context: Context): Promise<void> {
  const parameters = await readParameters(flags, context);
  const request = {
    plan: flags.plan || undefined,
    parameters,
    unset: flags.unsetParam.map((each) => each.trim()),
  };
  if (request.plan === undefined && request.unset.length === 0 && !hasParameters(parameters)) {
    throw new UsageError("nothing to change was named", {
      advice: [{ say: "Give --plan, --param, --params-json, --params-file, --secret or --unset-param." }],
    });
  }
  const both = parameters.assignments.find((assignment) => request.unset.includes(assignment.name));
  if (both !== undefined) throw new UsageError(`the parameter ${both.name} is both set and unset`);

  const session = await context.session();
  const before = await requireTarget(context, target);
  const procedure = await supported(before.operator.provisioning).update(before, request, session);
  const { object, isChanged } = await change(session, before, procedure, flags);
  const after = { ...before, object };
  const changes = changesBetween(before, after, request.plan);
  if (
    request.unset.length > 0 &&
    changes.some(({ path, wanted }) => path[0] === "parameters" && wanted === undefined)
  ) {
    context.io.notice("A parameter that is removed is no longer sent, but many brokers keep its last value.");
  }
  for (const unset of request.unset) {
    const isRemoved = changes.some(({ path }) => `.${path.join(".")}.`.includes(`.${unset}.`));
    if (!isRemoved) context.io.warn(`${labelFor(before)} has no parameter ${unset} to remove`);
  }
  if (isChanged) noteHelmOwner(session, before);
  const reader = createCachedReader(session);
  const compared = flags.dryRun && !flags.showSecrets ? [before, after] : [];
  const hidden = await Promise.all(compared.map((resource) => secretPathsOf(resource, reader)));
  await finish(context, flags, {
    resource: after,
    result: isChanged ? "updated" : "unchanged",
    changes: maskDifferences(changes, hidden.flat()),
  });
}

/** The fields that name a plan may hold IDs, so together they show as the one change that was asked for. */
function changesBetween(before: Resource, after: Resource, plan: string | undefined): Difference[] {
  const specOf = ({ object }: Resource): JsonObject => ({ parameters: {}, ...objectAt(object, "spec") });
  const changes = differences(specOf(before), specOf(after));
  const others = changes.filter(({ path }) => !/plan/i.test(path[0] ?? ""));
  if (others.length === changes.length) return changes;
  return [{ path: ["plan"], present: before.operator.facts(before).planName, wanted: plan }, ...others];
}
