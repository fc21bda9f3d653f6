import { Option } from "commander";
import { listOf } from "../../base/words.ts";
import { parseCustomColumns } from "../../render/custom-columns.ts";
import { parsePath, parseTemplate } from "../../render/jsonpath/parse.ts";
import { invalidValue } from "./common.ts";

export interface OutputFlags {
  /** A format's name, or `jsonpath=…` or `custom-columns=…`. Undefined and "table" are for people. */
  output?: string;
  /** False under `--no-headers`. */
  headers?: boolean;
  sortBy?: string;
}

const dataFormats = ["json", "yaml", "name", "jsonpath=", "custom-columns="];

/** For a command that describes or changes something. */
export const outputOption = formatOption(["table", ...dataFormats]);

/** For a command that lists. It prints any `extraFormats` itself. */
export function listingOptions(extraFormats: readonly string[] = []): Option[] {
  const sortBy = new Option("--sort-by <jsonpath>", "Sort by a field, such as .metadata.creationTimestamp");
  return [
    formatOption([...new Set(["table", "wide", ...dataFormats, ...extraFormats])]),
    new Option("--no-headers", "Leave out the line of column names"),
    sortBy.argParser((source) => parsePath(source) && source),
  ];
}

/** A template is parsed here too, so that a mistake in it is found before anything is changed. */
function formatOption(formats: string[]): Option {
  const option = new Option("-o, --output <format>", "The output format").choices(formats);
  return option.argParser((value) => {
    const { format, argument } = formatOf({ output: value });
    if (!formats.includes(format))
      throw invalidValue(option, value, listOf(formats, "or").replaceAll("=", "=…"));
    if (format === "jsonpath=") parseTemplate(argument);
    if (format === "custom-columns=") parseCustomColumns(argument);
    return format + argument;
  });
}

/** The format of `jsonpath={.kind}` is `jsonpath=`. */
export function formatOf({ output }: OutputFlags): { format: string; argument: string } {
  const [, format = "", argument = ""] = /^([^=]*=?)(.*)$/s.exec(output || "table") ?? [];
  return { format: format.toLowerCase(), argument };
}

export function isForPeople({ output = "table" }: OutputFlags): boolean {
  return output === "table" || output === "wide";
}

/** When false, a long listing may drop each object once its row is made. */
export function needsObjects(flags: OutputFlags): boolean {
  return flags.sortBy !== undefined || !(isForPeople(flags) || flags.output === "name");
}
