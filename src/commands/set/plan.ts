import type { Command } from "commander";
import type { Context } from "../cli/context.ts";
import { withExamples } from "../cli/examples.ts";
import { addNameFlags, classOption, type NameFlags, namedPlan } from "../flags/catalog-names.ts";
import {
  addSettingFlags,
  editOf,
  readSettings,
  requireSomeSetting,
  type SettingFlags,
} from "../flags/catalog-settings.ts";
import { yesOption } from "../flags/common.ts";
import { withCatalog } from "../shared/catalog/access.ts";
import { commitEdits, type EditFlags } from "../shared/catalog/editing.ts";
import { readWhole } from "../shared/catalog/reading.ts";

type Flags = NameFlags & SettingFlags & EditFlags;

export function addSetPlan(parent: Command, context: Context): void {
  const command = parent
    .command("plan")
    .summary("Store a type, aliases or default parameters on a plan")
    .description(
      "Store settings on a plan, over those of its class. Existing instances and bindings stay as they are.",
    )
    .argument("<name>", "The plan, as CLASS/PLAN or PLAN");
  addSettingFlags(command, "plan")
    .addOption(yesOption())
    .addOption(classOption())
    .action((name: string, flags: Flags) => run(context, name, flags));
  withExamples(addNameFlags(command), [
    ["Turn backups on for new instances", `set plan acme-mysql/basic --provision-params 'backup: true'`],
    [
      "Rename a key in the Secrets of new bindings",
      `set plan acme-mysql/basic --secret-transform 'renameKey: {from: uri, to: DATABASE_URL}'`,
    ],
    ["Remove every setting", "set plan acme-mysql/basic --clear all"],
  ]);
}

async function run(context: Context, name: string, flags: Flags): Promise<void> {
  const change = await readSettings(context, flags);
  requireSomeSetting("plan", change, flags);
  await withCatalog(context, flags, async (access) => {
    const catalog = await readWhole(access, flags, { needs: "plans" });
    const edit = editOf(namedPlan(catalog, name, flags), change, flags);
    const isDefault = flags.default ?? (flags.clear.includes("all") ? false : undefined);
    await commitEdits(context, access, catalog, [{ ...edit, isDefault }], flags);
  });
}
