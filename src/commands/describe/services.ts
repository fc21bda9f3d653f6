import type { Option } from "commander";
import { inScope } from "../../engine/locate.ts";
import { labelFor } from "../../operators/shared/naming.ts";
import { renderDetails } from "../../render/details.ts";
import { describeServices } from "../../usecases/describe/services.ts";
import type { CommandSpec } from "../cli/command-spec.ts";
import type { Context } from "../cli/context.ts";
import { booleanOption, type ScopeFlag, scopeOption } from "../flags/common.ts";
import type { Noun } from "../flags/nouns.ts";
import { showSecretsOption } from "../flags/parameters.ts";
import { kindOption, parseTargets } from "../flags/targets.ts";
import { isForPeople, type OutputFlags, outputOption, printData } from "../views/print.ts";
import { sectionsFor } from "./service-sections.ts";

interface Flags extends OutputFlags {
  scope?: ScopeFlag;
  kind?: string;
  showSecrets?: boolean;
}

const showValues = booleanOption("--show-secrets", "Show the Secret's values, and secret parameters", false);

const optionsByRole: Partial<Record<Noun["role"], Option[]>> = {
  broker: [scopeOption("all")],
  instance: [showSecretsOption],
  binding: [showValues],
  accessory: [showValues],
};

export function describeServicesCommand(noun: Noun): CommandSpec {
  const { singular, plural, role, isDiscovered } = noun;
  const example = isDiscovered ? "bucket.s3/photos" : `${singular} ${role === "broker" ? "acme" : "db"}`;
  return {
    name: singular,
    hidden: !noun.common,
    aliases: [plural, ...noun.shortForms],
    summary: `Show ${plural} in detail`,
    description: `Show the named ${plural} in detail. If one is stuck or failed, show why and what helps.`,
    operands: "<names...>",
    options: () => [...(isDiscovered ? [kindOption] : []), ...(optionsByRole[role] ?? []), outputOption],
    examples: [[`Everything about one ${singular}`, `describe ${example}`]],
    run: (context, names: string[], flags: Flags) => run(context, noun, names, flags),
  };
}

async function run(context: Context, noun: Noun, names: string[], flags: Flags): Promise<void> {
  const { io } = context;
  const { showSecrets = false } = flags;
  const targets = names
    .flatMap((name) => parseTargets([name], flags.kind || noun.singular))
    .map((target) => ({ ...target, accepts: inScope(flags.scope) }));
  const request = { targets, objectsOnly: !isForPeople(flags), showSecrets, isDiscovered: noun.isDiscovered };
  const { resources, descriptions } = await describeServices(await context.useCase(), request);
  const items = resources.map(({ object }) => object);
  if (await printData(context, flags, items.length === 1 ? items[0] : { items }, resources.map(labelFor)))
    return;
  const sections = descriptions.flatMap((description) => sectionsFor(context, description, showSecrets));
  io.printRendered(await renderDetails(sections, io.stdout));
}
