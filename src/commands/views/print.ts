import { UsageError } from "../../base/errors.ts";
import { isObject, textAt, valueAt } from "../../base/values.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFor } from "../../operators/shared/naming.ts";
import { parseCustomColumns } from "../../render/custom-columns.ts";
import { renderJson, renderYaml } from "../../render/data.ts";
import { escapeText } from "../../render/escape.ts";
import { parseTemplate } from "../../render/jsonpath/parse.ts";
import { renderTemplate } from "../../render/jsonpath/render.ts";
import { sortByPath } from "../../render/sort.ts";
import { type Column, type Printed, renderTable } from "../../render/table.ts";
import type { Context } from "../cli/context.ts";
import { formatOf, isForPeople, type OutputFlags } from "../flags/output.ts";

export { isForPeople, listingOptions, needsObjects, outputOption } from "../flags/output.ts";
export type { Column, OutputFlags };

/** How rows are shown in each format. */
export interface View<Row> {
  columns: Column<Row>[];
  /** Called only when `needsObjects`. */
  objectOf(row: Row): unknown;
  /** The line for `-o name`: `instance/db`. */
  nameOf(row: Row): string;
}

export interface Listing<Row> extends View<Row> {
  rows: Row[];
  /** As JSON or YAML: the one object, a bare array, or `{items: […]}`. */
  shape: "single" | "array" | "items";
  /** Further keys beside `items`. */
  extra?: object;
  /** The notice for no rows. */
  empty: string;
}

export async function printListing<Row>(
  context: Context,
  flags: OutputFlags,
  listing: Listing<Row>,
): Promise<void> {
  const { io } = context;
  const rows = sortedRows(listing.rows, flags, listing);
  const columns = columnsOf(listing, flags);
  if (rows.length === 0 && isForPeople(flags)) return io.notice(listing.empty);
  if (columns !== undefined) return io.printRendered(await renderTable(columns, rows, io.stdout, flags));
  if (flags.output === "name") return printNames(context, rows.map(listing.nameOf));
  const objects = rows.map((row) => listing.objectOf(row));
  await printData(
    context,
    flags,
    { single: objects[0], array: objects, items: { ...asList(objects), ...listing.extra } }[listing.shape],
  );
}

/** For `--watch`: each call prints more rows under the one header, or each object as a document of its own. */
export function rowPrinter<Row>(
  context: Context,
  flags: OutputFlags,
  view: View<Row>,
): (rows: Row[]) => Promise<void> {
  const { io } = context;
  const columns = columnsOf(view, flags);
  const printed: Printed = {};
  let started = false;
  return async (unsorted) => {
    const rows = started ? unsorted : sortedRows(unsorted, flags, view);
    if (rows.length === 0) return;
    if (columns !== undefined) {
      io.printRendered(await renderTable(columns, rows, io.stdout, { headers: flags.headers, printed }));
    } else if (flags.output === "name") {
      printNames(context, rows.map(view.nameOf));
    } else {
      for (const [index, row] of rows.entries()) {
        if (flags.output === "yaml" && (started || index > 0)) io.print("---");
        await printData(context, flags, view.objectOf(row));
      }
    }
    started = true;
  };
}

/**
 * False when the format is for people, and the caller prints its own text.
 * `names` are the lines for `-o name`; without them, they are taken from the objects.
 */
export async function printData(
  context: Context,
  flags: OutputFlags,
  value: unknown,
  names?: string[],
): Promise<boolean> {
  if (isForPeople(flags)) return false;
  const { io } = context;
  const { format, argument } = formatOf(flags);
  if (format === "name") {
    printNames(context, names ?? itemsOf(value).map(kubectlNameOf));
  } else if (format === "jsonpath=") {
    // kubectl has no bare arrays, so a template written for it finds every list under `.items`.
    io.printRendered(renderTemplate(parseTemplate(argument), Array.isArray(value) ? asList(value) : value));
  } else if (format === "custom-columns=") {
    io.printRendered(await renderTable(parseCustomColumns(argument), itemsOf(value), io.stdout, flags));
  } else {
    const shown = withoutManagedFields(value);
    io.printRendered(format === "yaml" ? await renderYaml(shown) : renderJson(shown));
  }
  return true;
}

export function sortedRows<Row>(rows: Row[], { sortBy }: OutputFlags, view: View<Row>): Row[] {
  return sortBy === undefined ? rows : sortByPath(rows, sortBy, view.objectOf);
}

/** Undefined when the format is not a table. */
function columnsOf<Row>(view: View<Row>, flags: OutputFlags): Column<Row>[] | undefined {
  if (isForPeople(flags)) return view.columns.filter(({ wide }) => !wide || flags.output === "wide");
  const { format, argument } = formatOf(flags);
  if (format !== "custom-columns=") return undefined;
  return parseCustomColumns(argument).map(({ header, cell }) => ({
    header,
    cell: (row) => cell(view.objectOf(row)),
  }));
}

function printNames({ io }: Context, names: string[]): void {
  io.printRendered(names.map((name) => `${escapeText(name)}\n`).join(""));
}

/** As in kubectl, the server's record of who set each field is left out of JSON and YAML. */
function withoutManagedFields(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutManagedFields);
  if (!isObject(value)) return value;
  if (Array.isArray(value.items)) return { ...value, items: withoutManagedFields(value.items) };
  return isObject(value.metadata)
    ? { ...value, metadata: { ...value.metadata, managedFields: undefined } }
    : value;
}

function asList(items: unknown[]): object {
  return { apiVersion: "v1", kind: "List", items };
}

function itemsOf(value: unknown): unknown[] {
  const items = valueAt(value, "items") ?? value;
  return Array.isArray(items) ? items : [value];
}

/** `serviceinstance.servicecatalog.k8s.io/db`. */
function kubectlNameOf(object: unknown): string {
  const kind = textAt(object, "kind")?.toLowerCase();
  const name = textAt(object, "metadata.name");
  if (kind === undefined || name === undefined) {
    throw new UsageError("this output has no names to print", {
      advice: [{ say: "Use -o json or -o yaml." }],
    });
  }
  const group = textAt(object, "apiVersion")?.match(/^(.+)\//)?.[1];
  return `${group === undefined ? kind : `${kind}.${group}`}/${name}`;
}

/** The result line, or under `-o` the object, with the line on stderr. */
export async function printResult(
  context: Context,
  flags: OutputFlags,
  resource: Resource,
  result: string,
): Promise<void> {
  const label = labelFor(resource);
  const isData = await printData(context, flags, resource.object, [label]);
  (isData ? context.io.tell : context.io.print)(`${label} ${result}`);
}
