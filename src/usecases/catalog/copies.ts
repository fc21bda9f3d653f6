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
  titleOf,
} from "../../catalog/entries.ts";
import { withdrawn } from "../../catalog/selection.ts";
import type { SettingsStore } from "../../operators/interface/settings.ts";

/** An alias or a mark is the original's own: on a copy it could only clash. */
function inherited({ settings }: Entry): Settings {
  const { aliases: _aliases, suggested: _suggested, ...rest } = settings;
  return rest;
}

/** The edits that copy a class with its active plans, the class first. */
export async function copyClass(
  cataloguing: SettingsStore,
  catalog: Catalog,
  original: ClassEntry,
  name: string,
  change: Settings,
): Promise<[Edit, ...Edit[]]> {
  if (original.withdrawn) throw withdrawn(original);
  const copy = cataloguing.copyClass(original, name, { ...inherited(original), ...change });
  const edit = creating(copy, catalog.classes, change, catalog);
  const plans = plansOf(catalog.plans, original).filter(isActive);
  if (plans.length === 0) throw new Failure(`${titleOf(original)} has no active plan that you may read`);
  return [
    edit,
    ...(await Promise.all(plans.map((plan) => copyPlan(cataloguing, catalog, plan, plan.name, {}, copy)))),
  ];
}

export async function copyPlan(
  cataloguing: SettingsStore,
  catalog: Catalog,
  original: PlanEntry,
  name: string,
  change: Settings,
  into: ClassEntry = original.class,
): Promise<Edit> {
  if (into.withdrawn) throw withdrawn(into);
  const copy = await cataloguing.copyPlan(original, name, { ...inherited(original), ...change }, into);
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
