import type { Command } from "commander";
import type { Edit } from "../../catalog/edits.ts";
import { type Catalog, type ClassEntry, plansOf } from "../../catalog/entries.ts";
import type { Context } from "../cli/context.ts";
import { withExamples } from "../cli/examples.ts";
import { addNameFlags, type NameFlags, namedClass } from "../flags/catalog-names.ts";
import {
  addSettingFlags,
  editOf,
  readSettings,
  requireSomeSetting,
  type SettingFlags,
} from "../flags/catalog-settings.ts";
import { yesOption } from "../flags/common.ts";
import { withCatalog } from "../shared/catalog/access.ts";
import { chosenPlanOf, commitEdits, type EditFlags } from "../shared/catalog/editing.ts";
import { readWhole } from "../shared/catalog/reading.ts";

type Flags = NameFlags & SettingFlags & EditFlags;

export function addSetClass(parent: Command, context: Context): void {
  const command = parent
    .command("class")
    .summary("Store a type, aliases or default parameters on a class")
    .description(
      "Store settings that hold for every plan of a class. Existing instances and bindings stay as they are.",
    )
    .argument("<name>", "The class, by its name or an alias");
  addSettingFlags(command, "class")
    .addOption(yesOption())
    .action((name: string, flags: Flags) => run(context, name, flags));
  withExamples(addNameFlags(command), [
    ["Give a class a type and a short name", "set class acme-mysql --type mysql --alias mysql"],
    ["Put new instances in one region", `set class acme-mysql --provision-params '{"location": "eastus"}'`],
    ["Remove those parameters again", "set class acme-mysql --clear provision-params"],
  ]);
}

async function run(context: Context, name: string, flags: Flags): Promise<void> {
  const change = await readSettings(context, flags);
  requireSomeSetting("class", change, flags);
  await withCatalog(context, flags, async (access) => {
    const catalog = await readWhole(access, flags, { needs: "classes" });
    const entry = namedClass(catalog, name, flags);
    const edits = [editOf(entry, change, flags), ...markEdits(catalog, entry, flags.default)];
    await commitEdits(context, access, catalog, edits, flags);
  });
}

function markEdits(catalog: Catalog, owner: ClassEntry, isDefault: boolean | undefined): Edit[] {
  if (isDefault === undefined) return [];
  const plans = plansOf(catalog.plans, owner);
  const affected = isDefault ? [chosenPlanOf(owner, plans)] : plans.filter((plan) => plan.isDefault);
  return affected.map((entry) => ({ entry, settings: {}, isDefault }));
}
