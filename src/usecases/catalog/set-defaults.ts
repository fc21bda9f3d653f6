import { Failure } from "../../base/errors.ts";
import { inParallel } from "../../base/in-parallel.ts";
import { shortList } from "../../base/words.ts";
import { hasSettings, originalOf } from "../../catalog/defaults-file.ts";
import { findPlainest } from "../../catalog/editable.ts";
import { type Edit, noSettings } from "../../catalog/edits.ts";
import {
  type Catalog,
  type ClassDefaults,
  type ClassEntry,
  type Entry,
  nounAndKeyOf,
  type PlanDefaults,
  type PlanEntry,
  plansOf,
  titleOf,
} from "../../catalog/entries.ts";
import { distinction, findClasses, findPlans, lookUp, onlyOne } from "../../catalog/lookup.ts";
import { withdrawn } from "../../catalog/selection.ts";
import { requireIntactDefaults } from "../../catalog/stored-defaults.ts";
import { requireInstalled } from "../../engine/locate.ts";
import { checkObjectName } from "../../k8s/names.ts";
import type { SettingsStore } from "../../operators/interface/settings.ts";
import { supported } from "../../operators/interface/unsupported.ts";
import type { Operator } from "../../operators/operator.ts";
import type { UseCaseContext } from "../context.ts";
import { applyEdits, type EditListener, type EditOptions } from "./apply-edits.ts";
import { askCatalogs, operatorOf } from "./operator.ts";
import { type EditableCatalog, type Place, readView, toEditable, type View } from "./read-editable.ts";

export interface SetDefaultsRequest extends EditOptions {
  file: ClassDefaults[];
  /** Clears the settings that the file leaves out, wherever it or `scope` reaches. */
  prune: boolean;
}

export async function setDefaults(
  context: UseCaseContext,
  request: SetDefaultsRequest,
  report: EditListener,
): Promise<void> {
  const { scope, prune } = request;
  const { namespace } = context.cluster;
  const file = request.file.map((item) =>
    scope === "namespace" ? { ...item, namespace: item.namespace ?? namespace } : item,
  );
  const inScope = { all: [undefined, namespace], cluster: [undefined], namespace: [namespace] };
  const allowed: Place[] | undefined = scope && inScope[scope];
  const outside = file.find((item) => allowed?.includes(item.namespace) === false);
  if (outside) {
    throw new Failure(
      `class ${outside.name} of the file is in namespace ${outside.namespace}, which --scope ${scope} does not reach`,
      {
        advice: [{ say: "Leave out --scope, or take that class out of the file." }],
      },
    );
  }
  if (file.length === 0 && !(prune && scope)) {
    const advice = prune
      ? [{ say: "To clear every setting, add --scope cluster or --scope namespace." }]
      : [];
    context.reporter.notice("The file lists no classes, so there is nothing to set.", advice);
  }

  const catalog = await readPlaces(context, file, [
    ...new Set(allowed ?? file.map((item) => item.namespace)),
  ]);
  const edits = await editsFor(context, catalog, file);
  await applyEdits(context, catalog, prune ? [...edits, ...pruning(catalog, edits)] : edits, request, report);
}

/** An item that names its operator reaches that one, though another is meant by default. */
async function readPlaces(
  context: UseCaseContext,
  file: ClassDefaults[],
  places: Place[],
): Promise<EditableCatalog> {
  const brokers = file.flatMap(({ broker }) => broker ?? []);
  const readAll = (operator: Operator): Promise<View[]> =>
    inParallel(places, (place) =>
      readView(context, operator, {
        namespace: place ?? context.cluster.namespace,
        scope: place === undefined ? "cluster" : "namespace",
        brokers,
      }),
    );
  const named = context.operators.filter(({ id }) => file.some(({ operator }) => operator === id));
  const namesAll = named.length > 0 && file.every(({ operator }) => operator !== undefined);
  const meant = namesAll ? [] : await askCatalogs(context, readAll);
  const others = named.filter(({ id }) => !meant.some(({ operator }) => operator.id === id));
  for (const operator of others) await requireInstalled(context, [operator]);
  const views = [...meant.map(({ answer }) => answer), ...(await inParallel(others, readAll))].flat();

  for (const {
    catalog,
    places: [place],
  } of views) {
    const gap = catalog.gaps.find(({ scope }) => (scope === "cluster") === (place === undefined));
    if (gap !== undefined) {
      throw new Failure(`you may not list the ${gap.of} of the ${gap.scope} that the file is about`, {
        advice: [{ say: "Ask for the right to list and patch classes and plans there." }],
      });
    }
    requireIntactDefaults({
      ...catalog,
      stored: catalog.stored?.filter(({ namespace }) => namespace === place),
    });
    for (const { error } of catalog.brokers ?? [])
      if (error) context.reporter.warn(error.message, error.advice);
  }
  return { ...toEditable(views), gaps: [] };
}

/** A copy stays, since instances may be on it. */
function pruning({ classes, plans }: Catalog, edits: Edit[]): Edit[] {
  const listed = new Set(edits.map(({ entry }) => nounAndKeyOf(entry)));
  return [...classes, ...plans]
    .filter((entry) => (hasSettings(entry) || entry.damage.length > 0) && !listed.has(nounAndKeyOf(entry)))
    .map((entry) => ({ entry, settings: noSettings, isDefault: entry.noun === "plan" ? false : undefined }));
}

/** The edits that make each listed entry exactly as the file has it. Every name that fails is reported at once. */
async function editsFor(context: UseCaseContext, catalog: Catalog, file: ClassDefaults[]): Promise<Edit[]> {
  const edits = new Map<string, Edit>();
  const failures: Failure[] = [];
  const addEdit = async <T extends Edit>(make: () => T | Promise<T>): Promise<T | undefined> => {
    try {
      const edit = await make();
      const key = nounAndKeyOf(edit.entry);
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
    const owner = (await addEdit(() => classEdit(context, catalog, wanted)))?.entry;
    if (owner === undefined) continue;
    for (const plan of wanted.plans) await addEdit(() => planEdit(context, catalog, owner, plan));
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
  context: UseCaseContext,
  catalog: Catalog,
  wanted: ClassDefaults,
): Edit & { entry: ClassEntry } {
  const { name, copyOf, settings, broker, namespace, operator } = wanted;
  const classes = catalog.classes.filter(
    (entry) =>
      entry.namespace === namespace &&
      (broker === undefined || entry.broker === broker) &&
      (operator === undefined || entry.operator === operator),
  );
  const find = (text: string): ClassEntry => {
    const found = findPlainest({ ...catalog, classes, plans: [] }, true, (part) =>
      findClasses(part.classes, text),
    );
    if (found.length === 1) return onlyOne(found, text);
    const field = distinction(found) === "--operator" ? "operator" : "broker";
    throw new Failure(`${found.length} classes answer to ${JSON.stringify(text)}`, {
      advice: [{ say: `Add "${field}:" with one of ${found.map((entry) => entry[field]).join(", ")}.` }],
    });
  };
  if (copyOf === undefined) return { entry: find(name), settings };
  const original = find(copyOf);
  if (lookUp(classes, name).length > 0) return { entry: requireCopy(find(name), original), settings };
  if (original.withdrawn) throw withdrawn(original);
  checkObjectName(name, "class");
  return {
    entry: storeFor(context, original).copyClass(original, name, settings),
    settings,
    isNew: true,
  };
}

async function planEdit(
  context: UseCaseContext,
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
  const entry = await storeFor(context, original).copyPlan(original, name, settings, owner);
  return { entry, settings, isDefault, isNew: true };
}

function requireCopy<T extends Entry>(existing: T, original: T): T {
  if (existing.userDefined && existing.externalId === original.externalId) return existing;
  throw new Failure(`${titleOf(existing)} exists, and is not a copy of ${titleOf(original)}`);
}

function storeFor(context: UseCaseContext, original: Entry): SettingsStore {
  const store = supported(operatorOf(context, original).settings);
  if (!original.stored) return store;
  throw new Failure(`${titleOf(original)} is cluster-wide, and cannot be copied into a namespace`);
}
