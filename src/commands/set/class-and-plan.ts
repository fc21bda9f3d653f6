import { svcat } from "../../base/advice.ts";
import { UsageError } from "../../base/errors.ts";
import type { Entry } from "../../catalog/entries.ts";
import { type SetRequest, setClass, setPlan } from "../../usecases/catalog/set.ts";
import type { CommandSpec } from "../cli/command-spec.ts";
import type { Context } from "../cli/context.ts";
import { classOption, nameOptions } from "../flags/catalog-names.ts";
import {
  cleared,
  readSettings,
  type SettingFlags,
  settingOptions,
  toEditOptions,
} from "../flags/catalog-settings.ts";
import { yesOption } from "../flags/common.ts";
import { editPrinter } from "../views/catalog-edits.ts";

export const setClassCommand: CommandSpec = {
  name: "class",
  summary: "Store a type, aliases or default parameters on a class",
  description:
    "Store settings that hold for every plan of a class. Existing instances and bindings stay as they are.",
  operands: ["<name>", "The class, by its name or an alias"],
  options: () => [...settingOptions("class"), yesOption, ...nameOptions()],
  examples: [
    ["Give a class a type and a short name", "set class acme-mysql --type mysql --alias mysql"],
    ["Put new instances in one region", `set class acme-mysql --provision-params '{"location": "eastus"}'`],
    ["Remove those parameters again", "set class acme-mysql --clear provision-params"],
  ],
  run: (context, name: string, flags: SettingFlags) => run(context, "class", name, flags),
};

export const setPlanCommand: CommandSpec = {
  name: "plan",
  summary: "Store a type, aliases or default parameters on a plan",
  description:
    "Store settings on a plan, over those of its class. Existing instances and bindings stay as they are.",
  operands: ["<name>", "The plan, as CLASS/PLAN or PLAN"],
  options: () => [...settingOptions("plan"), yesOption, classOption(), ...nameOptions()],
  examples: [
    ["Turn backups on for new instances", `set plan acme-mysql/basic --provision-params 'backup: true'`],
    [
      "Rename a key in the Secrets of new bindings",
      `set plan acme-mysql/basic --secret-transform 'renameKey: {from: uri, to: DATABASE_URL}'`,
    ],
    ["Price a plan whose broker states no price", 'set plan acme-redis/basic --cost "30 EUR/month"'],
    ["Remove every setting", "set plan acme-mysql/basic --clear all"],
  ],
  run: (context, name: string, flags: SettingFlags) => run(context, "plan", name, flags),
};

async function run(context: Context, noun: Entry["noun"], name: string, flags: SettingFlags): Promise<void> {
  const change = await readSettings(context, flags);
  if (Object.keys(change).length === 0 && flags.default === undefined) {
    throw new UsageError("there is nothing to set", {
      advice: [{ say: "Give a setting such as --type. To see them all:", run: svcat("set", noun, "--help") }],
    });
  }
  const request: SetRequest = {
    ...toEditOptions(context, flags),
    name,
    change,
    replacesAliases: flags.clear.some((word) => "aliases" in cleared(word)),
    isDefault: flags.default ?? (noun === "plan" && flags.clear.includes("all") ? false : undefined),
  };
  const set = noun === "class" ? setClass : setPlan;
  await set(await context.useCase(flags), request, editPrinter(context, flags.dryRun));
}
