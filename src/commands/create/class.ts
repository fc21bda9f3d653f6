import type { Command } from "commander";
import { plansOf } from "../../catalog/entries.ts";
import { checkObjectName } from "../../k8s/names.ts";
import { copyClass } from "../../usecases/catalog/copies.ts";
import type { Context } from "../cli/context.ts";
import { withExamples } from "../cli/examples.ts";
import { namedClass } from "../flags/catalog-names.ts";
import { readSettings } from "../flags/catalog-settings.ts";
import { withCatalog } from "../shared/catalog/access.ts";
import { addCopyFlags, type CopyFlags, commitCopy, findOriginal } from "../shared/catalog/copying.ts";
import { chosenPlanOf } from "../shared/catalog/editing.ts";
import { readWhole } from "../shared/catalog/reading.ts";

export function addCreateClass(parent: Command, context: Context): void {
  const command = parent
    .command("class")
    .summary("Copy a class and its plans under a new name")
    .description(
      "Copy a cluster broker's class with its active plans, so that the copy can have defaults of its own. It takes over the type and default parameters, but no alias or mark.",
    )
    .argument("<name>", "The name of the copy");
  addCopyFlags(command, "class").action((name: string, flags: CopyFlags) => run(context, name, flags));
  withExamples(command, [
    [
      "Offer MySQL in one region",
      "create class mysql-west --from acme-mysql --scope cluster --provision-params 'location: westus'",
    ],
  ]);
}

async function run(context: Context, name: string, flags: CopyFlags): Promise<void> {
  checkObjectName(name, "class");
  const change = await readSettings(context, flags);
  await withCatalog(context, flags, async (access) => {
    const catalog = await readWhole(access, {}, { needs: "plans" });
    const original = findOriginal(flags, (place) => namedClass(catalog, flags.from, place));
    const [edit, ...plans] = await copyClass(access.cataloguing, catalog, original, name, change);
    const chosen = flags.default ? chosenPlanOf(original, plansOf(catalog.plans, original), name) : undefined;
    const marked = plans.map((plan) =>
      plan.entry.name === chosen?.name ? { ...plan, isDefault: true } : plan,
    );
    await commitCopy(context, access, catalog, [edit, ...marked], flags);
  });
}
