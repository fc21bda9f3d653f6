import { Failure } from "../../../base/errors.ts";
import { type JsonObject, textAt } from "../../../base/values.ts";

/** An item that is skipped would look like one that the platform has removed. */
export function requireFields(platform: string, what: string, items: JsonObject[], paths: string[]): void {
  const missing = paths.find((path) => items.some((item) => textAt(item, path) === undefined));
  if (missing === undefined) return;
  throw new Failure(`${platform} listed ${what} with no ${missing}`, {
    advice: [{ say: "Check that the stored address is that of its API." }],
  });
}

/** A list that changes between two pages can show an item twice. */
export function distinctBy(field: string, items: JsonObject[]): JsonObject[] {
  return [...new Map(items.map((item) => [item[field], item])).values()];
}
