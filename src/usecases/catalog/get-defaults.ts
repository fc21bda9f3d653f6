import type { JsonObject } from "../../base/values.ts";
import { hasSettings, writeDefaults } from "../../catalog/defaults-file.ts";
import { mergeCatalogs, titleOf } from "../../catalog/entries.ts";
import { requireBroker, within } from "../../catalog/selection.ts";
import { describeConfigMap, requireIntactDefaults } from "../../catalog/stored-defaults.ts";
import type { UseCaseContext } from "../context.ts";
import { type CatalogFilter, reportUnread } from "./read.ts";
import { readViews, toEditable } from "./read-editable.ts";

/** Every setting of the chosen part, as the file that `set defaults` takes. */
export async function getDefaults(context: UseCaseContext, filter: CatalogFilter): Promise<JsonObject> {
  const { reporter } = context;
  // Not from the cache: this file will be applied.
  const views = await readViews(context, filter, true);
  const whole = mergeCatalogs(views.map(({ catalog }) => catalog));
  requireIntactDefaults(whole);
  // Stored settings go by name, so they are printed whether or not their broker can be read.
  reportUnread(context, { ...whole, brokers: [], stored: [] }, filter, "classes");
  for (const { namespace, isForbidden } of whole.stored ?? []) {
    if (isForbidden && views.some(({ places }) => places.includes(namespace)))
      reporter.warn(`you may not read ${describeConfigMap(namespace)}, so it is left out`);
  }
  requireBroker(whole, filter);
  const catalog = toEditable(views, true);
  const part = within(catalog, filter);
  for (const entry of [...part.classes, ...part.plans]) {
    if (entry.withdrawn && hasSettings(entry))
      reporter.warn(`${titleOf(entry)} was withdrawn, so its settings are left out`);
    for (const { problem } of entry.damage) reporter.warn(`${titleOf(entry)}: ${problem}, so it is left out`);
  }
  return writeDefaults(part, catalog.classes, views.length > 1);
}
