import { type Command, Option } from "commander";
import { UsageError } from "../../base/errors.ts";
import { textAt, valueAt } from "../../base/values.ts";
import { listOf } from "../../base/words.ts";
import { renderJson, renderYaml } from "../../render/data.ts";
import { type Column, renderTable } from "../../render/table.ts";
import type { Context } from "./context.ts";
import { invalidValue } from "./flags.ts";

export type { Column };

export interface OutputFlags {
  /** A format's name, or `jsonpath=…` or `custom-columns=…`. Undefined and "table" are for people. */
  output?: string;
  /** False under `--no-headers`. */
  headers?: boolean;
  sortBy?: string;
}

export interface Listing<Row> {
  columns: Column<Row>[];
  rows: Row[];
  /** Called only when `needsObjects`. */
  objectOf(row: Row): unknown;
  /** The line for `-o name`: `instance/db`. */
  nameOf(row: Row): string;
  /** As data: the one object, a bare array, or `{items: […]}`. */
  shape: "single" | "array" | "items";
  /** The notice for no rows. */
  empty: string;
}

const dataFormats = ["json", "yaml", "name"];

function formatOption(formats: string[]): Option {
  const option = new Option("-o, --output <format>", `Print as ${listOf(formats, "or")}`);
  return option.argParser((value) => {
    if (!formats.includes(value.toLowerCase())) throw invalidValue(option, value, listOf(formats, "or"));
    return value.toLowerCase();
  });
}

/** For a command that describes or changes something. */
export function outputOption(): Option {
  return formatOption(["table", ...dataFormats]);
}

/** For a command that lists. It prints any `extraFormats` itself. */
export function addOutputFlags(command: Command, extraFormats: readonly string[] = []): Command {
  return command
    .addOption(formatOption([...new Set(["table", "wide", ...dataFormats, ...extraFormats])]))
    .option("--no-headers", "Leave out the line of column names")
    .option("--sort-by <jsonpath>", "Sort by a field of the objects, such as .metadata.creationTimestamp");
}

export function isForPeople({ output = "table" }: OutputFlags): boolean {
  return output === "table" || output === "wide";
}

/** When false, a long listing may drop each object once its row is made. */
export function needsObjects(flags: OutputFlags): boolean {
  return flags.sortBy !== undefined || !(isForPeople(flags) || flags.output === "name");
}

export async function printListing<Row>(
  context: Context,
  flags: OutputFlags,
  listing: Listing<Row>,
): Promise<void> {
  const { io } = context;
  const { rows, shape } = listing;
  if (flags.output === "name") {
    for (const row of rows) io.print(listing.nameOf(row));
  } else if (!isForPeople(flags)) {
    const objects = rows.map((row) => listing.objectOf(row));
    const list = { apiVersion: "v1", kind: "List", items: objects };
    await printData(context, flags, { single: objects[0], array: objects, items: list }[shape]);
  } else if (rows.length === 0) {
    io.notice(listing.empty);
  } else {
    const columns = listing.columns.filter(({ wide }) => !wide || flags.output === "wide");
    io.printRendered(await renderTable(columns, rows, io.stdout, { headers: flags.headers }));
  }
}

/**
 * False when the format is for people, and the caller prints its own text.
 * `names` are the lines for `-o name`; without them, they are taken from the objects.
 */
export async function printData(
  { io }: Context,
  flags: OutputFlags,
  value: unknown,
  names?: string[],
): Promise<boolean> {
  if (isForPeople(flags)) return false;
  if (flags.output === "name") for (const name of names ?? namesIn(value)) io.print(name);
  else io.printRendered(flags.output === "yaml" ? await renderYaml(value) : renderJson(value));
  return true;
}

/** Spelled as kubectl does: `serviceinstance.servicecatalog.k8s.io/db`. */
function namesIn(value: unknown): string[] {
  const items = valueAt(value, "items") ?? value;
  if (Array.isArray(items)) return items.flatMap(namesIn);
  const kind = textAt(value, "kind")?.toLowerCase();
  const name = textAt(value, "metadata.name");
  if (kind === undefined || name === undefined) {
    throw new UsageError("this output has no names to print", {
      advice: [{ say: "Use -o json or -o yaml." }],
    });
  }
  const group = textAt(value, "apiVersion")?.match(/^(.+)\//)?.[1];
  return [`${group === undefined ? kind : `${kind}.${group}`}/${name}`];
}
