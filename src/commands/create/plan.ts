import type { Command } from "commander";
import { titleOf } from "../../catalog/entries.ts";
import { flawOfPlanName } from "../../catalog/names.ts";
import { copyPlan } from "../../usecases/catalog/copies.ts";
import type { Context } from "../cli/context.ts";
import { withExamples } from "../cli/examples.ts";
import { classOption, namedPlan } from "../flags/catalog-names.ts";
import { readSettings, requireValid } from "../flags/catalog-settings.ts";
import { withCatalog } from "../shared/catalog/access.ts";
import { addCopyFlags, type CopyFlags, commitCopy, findOriginal } from "../shared/catalog/copying.ts";
import { readWhole } from "../shared/catalog/reading.ts";

export function addCreatePlan(parent: Command, context: Context): void {
  const command = parent
    .command("plan")
    .summary("Copy a plan under a new name")
    .description(
      "Copy a cluster broker's plan within its class, so that the copy can have defaults of its own. It takes over the type and default parameters, but no alias or mark.",
    )
    .argument("<name>", "The name of the copy");
  addCopyFlags(command, "plan")
    .addOption(classOption())
    .action((name: string, flags: CopyFlags) => run(context, name, flags));
  withExamples(command, [
    [
      "Offer a plan with backups, as the default",
      "create plan safe --from acme-mysql/basic --scope cluster --provision-params 'backup: true' --default",
    ],
  ]);
}

async function run(context: Context, name: string, flags: CopyFlags): Promise<void> {
  requireValid(flawOfPlanName(name), "Give the new name alone; the copy goes into the class of --from.");
  const change = await readSettings(context, flags);
  await withCatalog(context, flags, async (access) => {
    const catalog = await readWhole(access, {}, { needs: "plans" });
    const original = findOriginal(flags, (place) => namedPlan(catalog, flags.from, place));
    const edit = await copyPlan(access.cataloguing, catalog, original, name, change);
    if (original.withdrawn) {
      context.io.warn(
        `${titleOf(original)} was withdrawn, so its broker may refuse new instances of the copy`,
      );
    }
    await commitCopy(context, access, catalog, [{ ...edit, isDefault: flags.default }], flags);
  });
}
