import { UsageError } from "../base/errors.ts";
import { isObject } from "../base/values.ts";
import { select, sortedEntries } from "./jsonpath/evaluate.ts";
import { parsePath } from "./jsonpath/parse.ts";
import type { Column } from "./table.ts";

/** `NAME:.metadata.name,PLAN:.spec.plan`, as columns over whole objects. */
export function parseCustomColumns(spec: string): Column<unknown>[] {
  return spec.split(",").map((column) => {
    const colon = column.indexOf(":");
    if (colon === -1) {
      throw new UsageError(`"${column}" is not a custom column`, {
        advice: [
          { say: "Write HEADER:PATH for each, such as custom-columns=NAME:.metadata.name,UID:.metadata.uid" },
        ],
      });
    }
    const path = parsePath(column.slice(colon + 1));
    return {
      header: column.slice(0, colon),
      cell(object) {
        const values = select(path, object);
        return values.length === 0 ? "<none>" : values.map(asGoPrints).join(",");
      },
    };
  });
}

function asGoPrints(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(asGoPrints).join(" ")}]`;
  if (!isObject(value)) return String(value ?? "<nil>");
  const entries = sortedEntries(value).map(([key, item]) => `${key}:${asGoPrints(item)}`);
  return `map[${entries.join(" ")}]`;
}
