import { Failure } from "../../base/errors.ts";
import { shortList } from "../../base/words.ts";
import { type ClassDefaults, originalOf, type PlanDefaults } from "../../catalog/defaults-file.ts";
import type { Edit } from "../../catalog/edits.ts";
import {
  type Catalog,
  type ClassEntry,
  type Entry,
  keyOf,
  type PlanEntry,
  plansOf,
  titleOf,
} from "../../catalog/entries.ts";
import { findClasses, findPlans, lookUp, onlyOne } from "../../catalog/lookup.ts";
import { withdrawn } from "../../catalog/selection.ts";
import { checkObjectName } from "../../k8s/names.ts";
import type { Editor } from "./editor.ts";

/** The cluster's catalog and those of the namespaces that the file names, as far as it needs them. */
export async function readCatalogFor(
  { session, cataloguing }: Editor,
  file: ClassDefaults[],
): Promise<Catalog> {
  const parts = await Promise.all(
    [...new Set(file.map((wanted) => wanted.namespace))].map((namespace) =>
      cataloguing.read(session, { namespace, scope: namespace === undefined ? "cluster" : "namespace" }),
    ),
  );
  const [gap] = parts.flatMap((part) => part.gaps);
  if (gap !== undefined) {
    throw new Failure(`you may not list the ${gap.of} of the ${gap.scope} that the file is about`, {
      advice: [{ say: "Ask for the right to list and patch classes and plans there." }],
    });
  }
  return {
    classes: parts.flatMap((part) => part.classes),
    plans: parts.flatMap((part) => part.plans),
    gaps: [],
  };
}

/** The edits that make each listed entry exactly as the file has it. Every name that fails is reported at once. */
export async function editsFor(editor: Editor, catalog: Catalog, file: ClassDefaults[]): Promise<Edit[]> {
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
    const owner = (await attempt(() => classEdit(editor, catalog, wanted)))?.entry;
    if (owner === undefined) continue;
    for (const plan of wanted.plans) await attempt(() => planEdit(editor, catalog, owner, plan));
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

function classEdit(
  { cataloguing }: Editor,
  catalog: Catalog,
  wanted: ClassDefaults,
): Edit & { entry: ClassEntry } {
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
  return { entry: cataloguing.copyClass(original, name, settings), settings, isNew: true };
}

async function planEdit(
  editor: Editor,
  catalog: Catalog,
  owner: ClassEntry,
  wanted: PlanDefaults,
): Promise<Edit> {
  const { name, copyOf, settings, isDefault } = wanted;
  const find = (within: ClassEntry, plan: string): PlanEntry =>
    onlyOne(findPlans({ classes: [within], plans: catalog.plans }, { class: within.kubeName, plan }), plan);
  if (copyOf === undefined) return { entry: find(owner, name), settings, isDefault };
  const original = find(originalOf(owner, catalog.classes) ?? owner, copyOf);
  if (lookUp(plansOf(catalog.plans, owner), name).length > 0) {
    return { entry: requireCopy(find(owner, name), original), settings, isDefault };
  }
  const entry = await editor.cataloguing.copyPlan(original, name, settings, owner);
  return { entry, settings, isDefault, isNew: true };
}

function requireCopy<T extends Entry>(existing: T, original: T): T {
  if (existing.userDefined && existing.externalId === original.externalId) return existing;
  throw new Failure(`${titleOf(existing)} exists, and is not a copy of ${titleOf(original)}`);
}
