import { Option } from "commander";
import { UsageError } from "../../base/errors.ts";
import { readTextFile } from "../../base/text-file.ts";
import type { JsonObject } from "../../base/values.ts";
import {
  documentLimit,
  parseJson,
  parseObject,
  refusal,
  requireObject,
  type Source,
} from "../../catalog/documents.ts";
import { type ParameterInput, parseSecretKeys, readAssignments } from "../../catalog/parameters/input.ts";
import type { Layer } from "../../catalog/parameters/merge.ts";
import { parseSecretTransforms } from "../../catalog/secret-transforms.ts";
import { checkObjectName } from "../../k8s/names.ts";
import type { Context } from "../cli/context.ts";
import { booleanOption, listOption, repeatedOption } from "./common.ts";

export interface ParameterFlags {
  param: string[];
  paramsJson?: string;
  paramsFile?: string;
  secret?: string[];
  validate: boolean;
  showSecrets?: boolean;
}

export interface Text {
  text: string;
  source: Source;
}

/** A second value would otherwise replace the first without a word. */
export function onceOption(flags: string, description: string): Option {
  const option = new Option(flags, description);
  return option.argParser((value, earlier: string | undefined) => {
    if (earlier !== undefined) throw new UsageError(`${option.long} may be given only once`);
    return value;
  });
}

export const showSecretsOption = booleanOption(
  "--show-secrets",
  "Show parameters that the plan's schema marks as secret",
  false,
);

export const secretOption = listOption(
  "-s, --secret <source>",
  "Parameters from the JSON object in one key of a Secret, as SECRET[KEY]",
);

export const validateOption = booleanOption(
  "--validate",
  "Check parameters against the plan's schema; =false skips that",
  true,
);

export const parameterOptions = [
  repeatedOption("-p, --param <name=value>", "A parameter; repeat a name to make a list"),
  onceOption("--params-json <json>", "Parameters as a JSON object"),
  onceOption("--params-file <file>", "Parameters from a JSON or YAML file; - for stdin"),
  validateOption,
  showSecretsOption,
];

/** A file, or standard input for `-`. `what` has no article: "parameters file". */
export async function readInput(
  { io }: Context,
  path: string,
  what: string,
  limit = documentLimit,
): Promise<Text> {
  if (path !== "-") {
    return {
      text: await readTextFile(path, { what, limit }),
      source: { name: `the ${what} ${path}`, limit },
    };
  }
  return {
    text: await io.readStdin({ what: "standard input", limit }),
    source: { name: "the standard input", limit },
  };
}

/** The value of a flag that takes its text in place, as `@FILE`, or as `@-` for standard input. */
export async function readArgument(context: Context, flag: string, value: string): Promise<Text> {
  if (value.startsWith("@")) return readInput(context, value.slice(1), `${flag} file`);
  return { text: value, source: { name: flag, onCommandLine: true } };
}

export async function readParameters(flags: ParameterFlags, context: Context): Promise<ParameterInput> {
  const assignments = readAssignments(flags.param);
  const secrets = parseSecretKeys(flags.secret ?? []);
  for (const { name } of secrets) checkObjectName(name, "Secret");
  const documents: Layer[] = [];
  if (flags.paramsFile !== undefined) {
    const { text, source } = await readInput(context, flags.paramsFile, "parameters file");
    // Most often what a failed step before this one left behind.
    if (text.trim() === "")
      throw refusal(source, "is empty", "Check what wrote it. For no parameters, write {}.");
    documents.push({ from: "--params-file", values: await parseObject(text, source) });
  }
  // Scripts written for Go svcat pass an empty variable to mean none.
  if (flags.paramsJson) {
    const source = { name: "--params-json", onCommandLine: true };
    documents.push({ from: source.name, values: requireObject(parseJson(flags.paramsJson, source), source) });
  }
  return { documents, ...assignments, secrets, validate: flags.validate, showSecrets: flags.showSecrets };
}

/** Undefined when the flag was not given. */
export async function readTransforms(values: string[], context: Context): Promise<JsonObject[] | undefined> {
  const transforms: JsonObject[] = [];
  for (const value of values) {
    const { text, source } = await readArgument(context, "--secret-transform", value);
    transforms.push(...(await parseSecretTransforms(text, source)));
  }
  return values.length > 0 ? transforms : undefined;
}
