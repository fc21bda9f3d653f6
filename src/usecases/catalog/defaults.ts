import { Failure } from "../../base/errors.ts";
import type { JsonObject } from "../../base/values.ts";
import { shortList } from "../../base/words.ts";
import {
  type ClassDefaults,
  hasSettings,
  originalOf,
  type PlanDefaults,
  writeDefaults,
} from "../../catalog/defaults-file.ts";
import type { Edit } from "../../catalog/edits.ts";
import {
  type ClassEntry,
  type Entry,
  keyOf,
  type PlanEntry,
  plansOf,
  titleOf,
} from "../../catalog/entries.ts";
import { findClasses, findPlans, lookUp, onlyOne } from "../../catalog/lookup.ts";
import { requireBroker, withdrawn, within } from "../../catalog/selection.ts";
import { checkObjectName } from "../../k8s/names.ts";
import { supported } from "../../operators/interface/unsupported.ts";
import type { UseCaseContext } from "../context.ts";
import { applyEdits, type EditListener, type EditOptions } from "./apply-edits.ts";
import { withCatalogOperator } from "./operator.ts";
import { type CatalogFilter, type OperatorCatalog, readNamespaces, readWhole } from "./read.ts";

/** Every setting of the chosen part, as the file that `setDefaults` takes. */
export async function getDefaults(context: UseCaseContext, filter: CatalogFilter): Promise<JsonObject> {
  const { reporter } = context;
  // Not from the cache: this file will be applied.
  const catalog = await readWhole(context, filter, { needs: "classes", brief: true });
  requireBroker(catalog, filter);
  const part = within(catalog, filter);
  for (const entry of [...part.classes, ...part.plans]) {
    if (entry.withdrawn && hasSettings(entry))
      reporter.warn(`${titleOf(entry)} was withdrawn, so its settings are left out`);
    for (const { problem } of entry.damage) reporter.warn(`${titleOf(entry)}: ${problem}, so it is left out`);
  }
  return writeDefaults(part, catalog.classes);
}

export async function setDefaults(
  context: UseCaseContext,
  request: EditOptions & { file: ClassDefaults[] },
  report: EditListener,
): Promise<void> {
  const { file } = request;
  const namespaces = file.map(({ namespace }) => namespace);
  const catalog = await withCatalogOperator(context, (operator) =>
    readNamespaces(context, operator, namespaces),
  );
  if (file.length === 0) context.reporter.notice("The file lists no classes, so there is nothing to set.");
  const [gap] = catalog.gaps;
  if (gap !== undefined) {
    throw new Failure(`you may not list the ${gap.of} of the ${gap.scope} that the file is about`, {
      advice: [{ say: "Ask for the right to list and patch classes and plans there." }],
    });
  }
  await applyEdits(context, catalog, await editsFor(catalog, file), request, report);
}

/** The edits that make each listed entry exactly as the file has it. Every name that fails is reported at once. */
async function editsFor(catalog: OperatorCatalog, file: ClassDefaults[]): Promise<Edit[]> {
  const edits = new Map<string, Edit>();
  const failures: Failure[] = [];
  const attempt = async <T extends Edit>(make: () => T | Promise<T>): Promise<T | undefined> => {
    try {
      const edit = await make();
      const key = `${edit.entry.noun} ${keyOf(edit.entry)}`;
      if (edits.has(key)) throw new Failure(`${titleOf(edit.entry)} is listed twice`);
      edits.set(key, edit);
      return edit;
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      failures.push(error);
      return undefined;
    }
  };
  for (const wanted of file) {
    const owner = (await attempt(() => classEdit(catalog, wanted)))?.entry;
    if (owner === undefined) continue;
    for (const plan of wanted.plans) await attempt(() => planEdit(catalog, owner, plan));
  }
  if (failures.length === 0) return [...edits.values()];
  const lines = failures.map(({ message, advice }) => {
    const hints = advice.filter(({ run }) => run === undefined).map(({ say }) => say);
    return [`${message}.`, ...hints].join(" ");
  });
  throw new Failure("the file does not fit this cluster's catalog, so nothing was changed", {
    details: shortList(lines),
    advice: [{ say: "Correct the file, or register the brokers that it needs first." }],
  });
}

function classEdit(catalog: OperatorCatalog, wanted: ClassDefaults): Edit & { entry: ClassEntry } {
  const { name, copyOf, settings, broker, namespace } = wanted;
  const classes = catalog.classes.filter(
    (entry) => entry.namespace === namespace && (broker === undefined || entry.broker === broker),
  );
  const find = (text: string): ClassEntry => {
    const found = findClasses(classes, text);
    if (found.length === 1) return onlyOne(found, text);
    const brokers = found.map((entry) => entry.broker).join(", ");
    throw new Failure(`${found.length} classes answer to ${JSON.stringify(text)}`, {
      advice: [{ say: `Add "broker:" with one of ${brokers}.` }],
    });
  };
  if (copyOf === undefined) return { entry: find(name), settings };
  const original = find(copyOf);
  if (lookUp(classes, name).length > 0) return { entry: requireCopy(find(name), original), settings };
  if (original.withdrawn) throw withdrawn(original);
  checkObjectName(name, "class");
  return {
    entry: supported(catalog.operator.settings).copyClass(original, name, settings),
    settings,
    isNew: true,
  };
}

async function planEdit(catalog: OperatorCatalog, owner: ClassEntry, wanted: PlanDefaults): Promise<Edit> {
  const { name, copyOf, settings, isDefault } = wanted;
  const find = (within: ClassEntry, plan: string): PlanEntry =>
    onlyOne(findPlans({ classes: [within], plans: catalog.plans }, { class: within.kubeName, plan }), plan);
  if (copyOf === undefined) return { entry: find(owner, name), settings, isDefault };
  const original = find(originalOf(owner, catalog.classes) ?? owner, copyOf);
  if (lookUp(plansOf(catalog.plans, owner), name).length > 0) {
    return { entry: requireCopy(find(owner, name), original), settings, isDefault };
  }
  const entry = await supported(catalog.operator.settings).copyPlan(original, name, settings, owner);
  return { entry, settings, isDefault, isNew: true };
}

function requireCopy<T extends Entry>(existing: T, original: T): T {
  if (existing.userDefined && existing.externalId === original.externalId) return existing;
  throw new Failure(`${titleOf(existing)} exists, and is not a copy of ${titleOf(original)}`);
}
