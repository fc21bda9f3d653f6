// A catalog that is no objects in the cluster: what a platform offers, and the entries that stand for it.

import { isTrueAt, type JsonObject, objectAt, objectsAt, textAt, textsAt } from "../base/values.ts";
import { apiVersionOf, type Kind } from "../k8s/objects.ts";
import { type Cost, isCost, readCosts } from "./costs.ts";
import { type Catalog, type ClassEntry, compareEntries, type PlanEntry } from "./entries.ts";
import { suggestsItself } from "./service-types.ts";

// Snapshots store these two as JSON, so every later release must read them.

type Offered = {
  id: string;
  name: string;
  description: string;
  tags: string[];
  withdrawn?: boolean;
  /** Filled in by `sync broker`, so that stored settings outlive a rename. */
  formerNames?: string[];
};

export type OfferedClass = Offered & {
  bindable: boolean;
  planUpdatable: boolean;
  /** Anything else that the operator needs. The entry's object has it as `spec.details`. */
  details?: JsonObject;
  plans: OfferedPlan[];
};

export type OfferedPlan = Offered & {
  /** By default as its class. */
  bindable?: boolean;
  free: boolean;
  costs: Cost[];
  schemas: PlanEntry["schemas"];
};

/** Where entries come from. */
export type Provenance = Pick<ClassEntry, "operator" | "broker" | "namespace" | "isOnRequest">;

const api = { group: "kubectl-svcat", version: "v1", namespaced: true };
export const offeredKinds: Record<"class" | "plan", Kind> = {
  class: { ...api, kind: "Class", plural: "classes" },
  plan: { ...api, kind: "Plan", plural: "plans" },
};

/** A plan's costs, tags and schemas, in the shape that the Open Service Broker API gives them. */
export function readOsbPlan(plan: JsonObject): Pick<OfferedPlan, "costs" | "tags" | "schemas"> {
  // Cloud Foundry writes a schema that the broker left out as an empty one.
  const schemaAt = (path: string): JsonObject | undefined => {
    const schema = objectAt(plan, path);
    return schema && Object.keys(schema).length > 0 ? schema : undefined;
  };
  return {
    costs: readCosts(plan.metadata),
    tags: textsAt(plan, "metadata.tags"),
    schemas: {
      create: schemaAt("schemas.service_instance.create.parameters"),
      update: schemaAt("schemas.service_instance.update.parameters"),
      bind: schemaAt("schemas.service_binding.create.parameters"),
    },
  };
}

/** From a snapshot, where any field may be missing. */
export function readOfferedClass(stored: JsonObject): OfferedClass {
  return {
    ...readOffered(stored),
    bindable: isTrueAt(stored, "bindable"),
    planUpdatable: isTrueAt(stored, "planUpdatable"),
    details: objectAt(stored, "details"),
    plans: objectsAt(stored, "plans").map((plan) => ({
      ...readOffered(plan),
      bindable: typeof plan.bindable === "boolean" ? plan.bindable : undefined,
      free: isTrueAt(plan, "free"),
      costs: objectsAt(plan, "costs").filter(isCost),
      schemas: {
        create: objectAt(plan, "schemas.create"),
        update: objectAt(plan, "schemas.update"),
        bind: objectAt(plan, "schemas.bind"),
      },
    })),
  };
}

function readOffered(stored: JsonObject): Offered {
  return {
    id: textAt(stored, "id") ?? "",
    name: textAt(stored, "name") ?? "",
    description: textAt(stored, "description") ?? "",
    tags: textsAt(stored, "tags"),
    withdrawn: isTrueAt(stored, "withdrawn"),
    formerNames: textsAt(stored, "formerNames"),
  };
}

export function toEntries(
  offered: OfferedClass[],
  from: Provenance,
  wantsPlans: (entry: ClassEntry) => boolean = () => true,
): Catalog {
  const classes = offered.map((each) => ({ entry: toClass(each, from), plans: each.plans }));
  return {
    classes: classes.map(({ entry }) => entry).sort(compareEntries),
    plans: classes
      .filter(({ entry }) => wantsPlans(entry))
      .flatMap(({ entry, plans }) => plans.map((plan) => toPlan(plan, entry)))
      .sort(compareEntries),
    gaps: [],
  };
}

export function toClass(offered: Omit<OfferedClass, "plans">, from: Provenance): ClassEntry {
  const { bindable, planUpdatable, tags, details } = offered;
  const common = commonPart("class", offered, from, { bindable, planUpdatable, tags, details });
  return { ...common, noun: "class", bindable, planUpdatable, tags };
}

export function toPlan(offered: OfferedPlan, owner: ClassEntry): PlanEntry {
  const { free, costs, schemas, bindable = owner.bindable } = offered;
  const common = commonPart("plan", offered, owner, {
    className: owner.name,
    bindable,
    free,
    costs,
    instanceCreateParameterSchema: schemas.create,
    instanceUpdateParameterSchema: schemas.update,
    serviceBindingCreateParameterSchema: schemas.bind,
  });
  return {
    ...common,
    noun: "plan",
    class: owner,
    withdrawn: common.withdrawn || owner.withdrawn,
    isDefault: false,
    rank: 0,
    isSuggested: suggestsItself(offered, owner),
    bindable,
    free,
    costs,
    schemas,
  };
}

/** The object is made up for `-o json`, with the field names of Service Catalog's, so that scripts carry over. */
function commonPart(
  noun: "class" | "plan",
  { id, name, description, withdrawn = false, formerNames }: Offered,
  { operator, broker, namespace, isOnRequest }: Provenance,
  spec: JsonObject,
): Omit<ClassEntry, "noun" | "bindable" | "planUpdatable" | "tags"> {
  const kind = offeredKinds[noun];
  return {
    name,
    kubeName: id,
    externalId: id,
    formerNames,
    operator,
    broker,
    namespace,
    description,
    withdrawn,
    userDefined: false,
    isVirtual: true,
    isOnRequest,
    settings: {},
    damage: [],
    kind,
    object: {
      apiVersion: apiVersionOf(kind),
      kind: kind.kind,
      metadata: { name: id, namespace },
      spec: { operator, broker, externalName: name, externalID: id, description, ...spec },
      status: { removedFromBrokerCatalog: withdrawn },
    },
  };
}
