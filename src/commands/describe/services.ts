import type { Command } from "commander";
import { inScope } from "../../engine/locate.ts";
import { labelFor } from "../../operators/shared/naming.ts";
import { renderDetails } from "../../render/details.ts";
import { describeServices } from "../../usecases/describe/services.ts";
import type { Context } from "../cli/context.ts";
import { withExamples } from "../cli/examples.ts";
import { useCaseContext } from "../cli/use-case-context.ts";
import { booleanOption, type ScopeFlag, scopeOption } from "../flags/common.ts";
import { type Noun, nounsReachedBy } from "../flags/nouns.ts";
import { showSecretsOption } from "../flags/parameters.ts";
import { parseTargets } from "../flags/targets.ts";
import { isForPeople, type OutputFlags, outputOption, printData } from "../views/print.ts";
import { sectionsFor } from "./service-sections.ts";

interface Flags extends OutputFlags {
  scope?: ScopeFlag;
  showSecrets?: boolean;
}

export function addDescribeServices(describe: Command, context: Context, word?: string): void {
  for (const noun of nounsReachedBy(word)) {
    const { singular, plural, role } = noun;
    const command = describe
      .command(singular, { hidden: !noun.common })
      .aliases([plural, ...noun.shortForms])
      .argument("<names...>")
      .summary(`Show one of the ${plural} in detail`)
      .description(`Show one of the ${plural} in detail. If it is stuck or failed, show why and what helps.`);
    if (role === "broker") command.addOption(scopeOption("all"));
    if (role === "binding" || role === "accessory") {
      command.addOption(
        booleanOption("--show-secrets", "Show the Secret's values, and secret parameters", false),
      );
    } else if (role === "instance") command.addOption(showSecretsOption());
    command
      .addOption(outputOption())
      .action((names: string[], flags: Flags) => run(context, noun, names, flags));
    withExamples(command, [
      [`Everything about one ${singular}`, `describe ${singular} ${role === "broker" ? "acme" : "db"}`],
    ]);
  }
}

async function run(context: Context, noun: Noun, names: string[], flags: Flags): Promise<void> {
  const { io } = context;
  const { showSecrets = false } = flags;
  const targets = names
    .flatMap((name) => parseTargets([name], noun.singular))
    .map((target) => ({ ...target, accepts: inScope(flags.scope) }));
  const request = { targets, objectsOnly: !isForPeople(flags), showSecrets };
  const { resources, descriptions } = await describeServices(await useCaseContext(context), request);
  const items = resources.map(({ object }) => object);
  if (await printData(context, flags, items.length === 1 ? items[0] : { items }, resources.map(labelFor)))
    return;
  const sections = descriptions.flatMap((description) => sectionsFor(context, description, showSecrets));
  io.printRendered(await renderDetails(sections, io.stdout));
}
