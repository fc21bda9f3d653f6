import { isTrueAt, objectAt, textAt, textsAt, valueAt } from "../../../base/values.ts";
import { readCosts } from "../../../catalog/costs.ts";
import { type ClassEntry, type Entry, type PlanEntry, withGivenCost } from "../../../catalog/entries.ts";
import { suggestsItself } from "../../../catalog/service-types.ts";
import { controllerOf, isTerminating, type KubeObject, nameOf, namespaceOf } from "../../../k8s/objects.ts";
import { clusterScope, operatorId, type Scope, scopeOfKind } from "../kinds.ts";
import { readStored } from "./stored.ts";

export function scopeOfEntry(entry: Entry): Scope {
  return scopeOfKind(entry.kind);
}

type Basics = Pick<
  Entry,
  | "operator"
  | "name"
  | "kubeName"
  | "externalId"
  | "namespace"
  | "broker"
  | "description"
  | "withdrawn"
  | "userDefined"
>;

export function externalNameOf(entry: KubeObject): string {
  return textAt(entry, "spec.externalName") ?? nameOf(entry);
}

function readBasics(scope: Scope, object: KubeObject): Basics {
  return {
    operator: operatorId,
    name: externalNameOf(object),
    kubeName: nameOf(object),
    externalId: textAt(object, "spec.externalID") ?? "",
    namespace: scope === clusterScope ? undefined : namespaceOf(object),
    broker: textAt(object, `spec.${scope.brokerField}Name`) ?? "",
    description: textAt(object, "spec.description") ?? "",
    withdrawn: isTrueAt(object, "status.removedFromBrokerCatalog") || isTerminating(object),
    // Namespaced entries never have owners, and the controller deletes any that its broker does not list.
    userDefined: scope === clusterScope && controllerOf(object) === undefined,
  };
}

export function readClass(scope: Scope, object: KubeObject): ClassEntry {
  const { settings, damage } = readStored(object);
  return {
    noun: "class",
    ...readBasics(scope, object),
    bindable: isTrueAt(object, "spec.bindable"),
    planUpdatable: isTrueAt(object, "spec.planUpdatable"),
    tags: textsAt(object, "spec.tags"),
    settings,
    damage,
    kind: scope.class,
    object,
  };
}

export function classNameOfPlan(scope: Scope, plan: KubeObject): string {
  return textAt(plan, `spec.${scope.classField}Ref.name`) ?? "";
}

/** Stands in for the class of a plan, when that is gone or may not be read. */
export function absentClass(scope: Scope, plan: KubeObject, { gone }: { gone: boolean }): ClassEntry {
  const metadata = { name: classNameOfPlan(scope, plan), namespace: namespaceOf(plan) };
  const { broker } = readBasics(scope, plan);
  return { ...readClass(scope, { metadata }), broker, withdrawn: gone, userDefined: false, bindable: true };
}

export function readPlan(scope: Scope, object: KubeObject, owner: ClassEntry): PlanEntry {
  const basics = readBasics(scope, object);
  const stored = readStored(object);
  const metadata = valueAt(object, "spec.externalMetadata");
  const bindable = valueAt(object, "spec.bindable");
  return withGivenCost({
    noun: "plan",
    ...basics,
    ...stored,
    class: owner,
    withdrawn: basics.withdrawn || owner.withdrawn,
    isSuggested:
      stored.settings.suggested === true ||
      suggestsItself({ name: basics.name, tags: textsAt(metadata, "tags") }, owner),
    bindable: typeof bindable === "boolean" ? bindable : owner.bindable,
    free: isTrueAt(object, "spec.free"),
    costs: readCosts(metadata),
    schemas: {
      create: objectAt(object, "spec.instanceCreateParameterSchema"),
      update: objectAt(object, "spec.instanceUpdateParameterSchema"),
      bind: objectAt(object, "spec.serviceBindingCreateParameterSchema"),
    },
    kind: scope.plan,
    object,
  });
}

export function reread<T extends Entry>(entry: T, object: KubeObject): T {
  const scope = scopeOfEntry(entry);
  return (entry.noun === "class" ? readClass(scope, object) : readPlan(scope, object, entry.class)) as T;
}
