import { Option } from "commander";
import type { DryRun } from "../../base/dry-run.ts";
import { UsageError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/values.ts";
import { excerpt, listOf } from "../../base/words.ts";
import { parsePrice, priceExample } from "../../catalog/costs.ts";
import { parseObject } from "../../catalog/documents.ts";
import { noSettings } from "../../catalog/edits.ts";
import type { Entry, Settings } from "../../catalog/entries.ts";
import { problemWithAlias, problemWithType } from "../../catalog/names.ts";
import type { EditOptions } from "../../usecases/catalog/apply-edits.ts";
import type { CatalogFilter } from "../../usecases/catalog/read.ts";
import type { Context } from "../cli/context.ts";
import { booleanOption, dryRunOption, listOption, repeatedOption } from "./common.ts";
import { readArgument, readTransforms, validateOption } from "./parameters.ts";

export interface EditFlags extends CatalogFilter {
  dryRun?: DryRun;
  yes?: boolean;
  validate?: boolean;
}

export interface SettingFlags extends EditFlags {
  type?: string;
  alias: string[];
  provisionParams?: string;
  bindParams?: string;
  secretTransform: string[];
  suggested?: boolean;
  cost?: string;
  default?: boolean;
  clear: string[];
}

/** What `--clear` takes: the name of the flag that sets it. */
const clearable = new Map<string, keyof Settings>([
  ["type", "type"],
  ["alias", "aliases"],
  ["provision-params", "provisionParameters"],
  ["bind-params", "bindParameters"],
  ["secret-transform", "secretTransforms"],
  ["cost", "cost"],
]);

export function settingOptions(noun: Entry["noun"]): Option[] {
  const document = "as JSON, YAML or @FILE";
  const marks = {
    plan: [
      booleanOption("--default", "Make it the default plan; =false unmarks it"),
      booleanOption("--suggested", "Choose it where there is no default; =false unmarks it"),
      new Option("--cost <price>", `The price of a plan that states none, such as "${priceExample}"`),
    ],
    class: [
      booleanOption("--default", "Make the plan that it would choose the default; =false unmarks its plans"),
    ],
  };
  return [
    new Option("--type <type>", "The type of service, such as mysql"),
    listOption("--alias <name>", "Add another name, which outlives a rename by the broker"),
    new Option("--provision-params <params>", `Default parameters of new instances, ${document}`),
    new Option("--bind-params <params>", `Default parameters of new bindings, ${document}`),
    repeatedOption("--secret-transform <transform>", `Default transforms of new bindings, ${document}`),
    ...marks[noun],
    listOption("--clear <setting>", `Remove ${listOf([...clearable.keys(), "all"], "or")}`),
    validateOption,
    dryRunOption(),
  ];
}

export function requireValid(problem: string | undefined, advice = "Choose another name."): void {
  if (problem !== undefined) throw new UsageError(problem, { advice: [{ say: advice }] });
}

/** The change that the flags ask for. Clearing comes first, so `--clear alias --alias x` leaves only x. */
export async function readSettings(context: Context, flags: SettingFlags): Promise<Settings> {
  const change: Settings = Object.assign({}, ...flags.clear.map(cleared));
  const parameters = async (flag: string, value: string): Promise<JsonObject> => {
    requireFilled(flag, value);
    const { text, source } = await readArgument(context, `--${flag}`, value);
    return parseObject(text, source);
  };
  if (flags.type !== undefined) {
    requireValid(
      problemWithType(flags.type),
      "Give a name such as mysql. To remove the type, use --clear type.",
    );
    change.type = flags.type;
  }
  if (flags.alias.length > 0) {
    change.aliases = [...new Set(flags.alias.map((alias) => alias.trim()))];
    for (const alias of change.aliases) requireValid(problemWithAlias(alias));
  }
  if (flags.provisionParams !== undefined) {
    change.provisionParameters = await parameters("provision-params", flags.provisionParams);
  }
  if (flags.bindParams !== undefined)
    change.bindParameters = await parameters("bind-params", flags.bindParams);
  for (const value of flags.secretTransform) requireFilled("secret-transform", value);
  const transforms = await readTransforms(flags.secretTransform, context);
  if (transforms !== undefined) change.secretTransforms = transforms;
  if (flags.suggested !== undefined) change.suggested = flags.suggested || undefined;
  if (flags.cost !== undefined) {
    const problem = parsePrice(flags.cost) ? undefined : `"${excerpt(flags.cost)}" is not a price`;
    requireValid(problem, `Write it like "${priceExample}", by the hour, day, week, month or year.`);
    change.cost = flags.cost.trim();
  }
  return change;
}

function requireFilled(flag: string, value: string): void {
  requireValid(
    value.trim() === "" ? `--${flag} is empty` : undefined,
    `To remove them, use --clear ${flag}.`,
  );
}

export function cleared(word: string): Settings {
  if (word === "all") return noSettings;
  const name = clearable.get(word === "aliases" ? "alias" : word);
  if (name !== undefined) return { [name]: undefined };
  throw new UsageError(`invalid value "${word}" for --clear`, {
    advice: [{ say: `Give ${listOf([...clearable.keys(), "all"], "or")}.` }],
  });
}

export function toEditOptions({ globals }: Context, flags: EditFlags): CatalogFilter & EditOptions {
  const { scope, broker, kubeName, dryRun, validate } = flags;
  return {
    scope,
    broker,
    class: flags.class,
    kubeName,
    dryRun,
    validate,
    explicitNamespace: globals().namespace,
  };
}
