import { svcat } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import { describeChange, type Edit } from "../../catalog/edits.ts";
import {
  type Catalog,
  type ClassEntry,
  type Entry,
  isActive,
  keyOf,
  type PlanEntry,
  plansOf,
  type Settings,
  scopeOf,
  titleOf,
} from "../../catalog/entries.ts";
import { UnknownName } from "../../catalog/lookup.ts";
import { withdrawn } from "../../catalog/selection.ts";
import { refOf } from "../../k8s/objects.ts";
import type { SettingsStore } from "../../operators/interface/settings.ts";
import { supported } from "../../operators/interface/unsupported.ts";
import type { UseCaseContext } from "../context.ts";
import { applyEdits, type EditListener, type EditOptions } from "./apply-edits.ts";
import { operatorOf } from "./operator.ts";
import { type CatalogFilter, namedClass, namedPlan } from "./read.ts";
import { readEditable } from "./read-editable.ts";
import { chosenPlanOf } from "./set.ts";

export interface CopyRequest extends CatalogFilter, EditOptions {
  noun: Entry["noun"];
  name: string;
  from: string;
  change: Settings;
  isDefault: boolean | undefined;
  /** Whether to return the copy's object as the server stored it. */
  readBack: boolean;
}

export async function createCopy(
  context: UseCaseContext,
  request: CopyRequest,
  report: EditListener,
): Promise<Entry> {
  const { name, from, change, isDefault } = request;
  const editable = await readEditable(context, {}, { needs: "plans" });
  const isOwn = ({ stored }: Entry): boolean => !stored?.isBorrowed;
  const catalog = {
    ...editable,
    classes: editable.classes.filter(isOwn),
    plans: editable.plans.filter(isOwn),
  };
  const storeOf = (entry: Entry): SettingsStore => supported(operatorOf(context, entry).settings);
  let edits: [Edit, ...Edit[]];
  if (request.noun === "class") {
    const original = findOriginal(request, storeOf, (filter) => namedClass(catalog, from, filter));
    edits = await copyClass(storeOf(original), catalog, original, request);
  } else {
    const original = findOriginal(request, storeOf, (filter) => namedPlan(catalog, from, filter));
    const store = storeOf(original);
    edits = [{ ...(await copyPlan(store, catalog, original, name, change)), isDefault }];
    if (original.withdrawn) {
      context.reporter.warn(
        `${titleOf(original)} was withdrawn, so its broker may refuse new instances of the copy`,
      );
    }
  }
  await applyEdits(context, catalog, edits, request, report);
  const [{ entry }] = edits;
  if (!request.readBack || request.dryRun) return entry;
  return { ...entry, object: (await context.cluster.get(refOf(entry.kind, entry.object))) ?? entry.object };
}

/** Looks in the chosen scope, then in the other, so that the error can say why a copy is refused. */
function findOriginal<T extends Entry>(
  filter: CatalogFilter,
  storeOf: (entry: Entry) => SettingsStore,
  find: (filter: CatalogFilter) => T,
): T {
  try {
    return find(filter);
  } catch (error) {
    if (!(error instanceof UnknownName)) throw error;
  }
  const original = find({ ...filter, scope: "all" });
  storeOf(original);
  if (scopeOf(original) === "namespace") return original;
  throw new Failure(
    `${titleOf(original)} is cluster-wide, and the controller deletes a copy in a namespace`,
    {
      advice: [{ say: "Add --scope cluster to make a cluster-wide copy." }],
    },
  );
}

/** An alias or a mark is the original's own: on a copy it could only clash. */
function inherited({ settings }: Entry): Settings {
  const { aliases: _aliases, suggested: _suggested, ...rest } = settings;
  return rest;
}

/** The edits that copy a class with its active plans, the class first. */
async function copyClass(
  store: SettingsStore,
  catalog: Catalog,
  original: ClassEntry,
  { name, change, isDefault }: CopyRequest,
): Promise<[Edit, ...Edit[]]> {
  if (original.withdrawn) throw withdrawn(original);
  const copy = store.copyClass(original, name, {
    ...inherited(original),
    ...change,
  });
  const edit = creating(copy, catalog.classes, change, catalog);
  const plans = plansOf(catalog.plans, original).filter(isActive);
  if (plans.length === 0) throw new Failure(`${titleOf(original)} has no active plan that you may read`);
  const copies = await Promise.all(plans.map((plan) => copyPlan(store, catalog, plan, plan.name, {}, copy)));
  const chosen = isDefault ? chosenPlanOf(original, plans, name) : undefined;
  return [edit, ...copies.map((plan) => (plan.entry.name === chosen?.name ? { ...plan, isDefault } : plan))];
}

async function copyPlan(
  store: SettingsStore,
  catalog: Catalog,
  original: PlanEntry,
  name: string,
  change: Settings,
  into: ClassEntry = original.class,
): Promise<Edit> {
  if (into.withdrawn) throw withdrawn(into);
  const copy = await store.copyPlan(original, name, { ...inherited(original), ...change }, into);
  return creating(copy, plansOf(catalog.plans, into), change, catalog);
}

/** The same copy may be asked for twice. Anything else of that name is in the way. */
function creating(copy: Entry, siblings: Entry[], asked: Settings, { plans }: Catalog): Edit {
  const namesakes = siblings.filter(
    (other) =>
      keyOf(other) === keyOf(copy) || (other.name === copy.name && other.namespace === copy.namespace),
  );
  const [existing] = namesakes;
  if (existing === undefined) return { entry: copy, settings: copy.settings, isNew: true };
  const isSameCopy =
    namesakes.length === 1 &&
    existing.userDefined &&
    existing.name === copy.name &&
    existing.externalId === copy.externalId;
  if (!isSameCopy) {
    throw new Failure(`${titleOf(existing)} already exists, and is not this copy`, {
      advice: [{ say: "Choose another name." }],
    });
  }
  const details = describeChange(existing, asked, plans);
  if (details.length === 0) return { entry: existing, settings: {} };
  throw new Failure(`${titleOf(existing)} already exists, with other settings`, {
    details,
    advice: [
      {
        say: "Choose another name, or change that one. To see how:",
        run: svcat("set", existing.noun, "--help"),
      },
    ],
  });
}
