// A class is a CompositeResourceDefinition, and a plan is one of its Compositions.

import { isTrueAt, type JsonObject, objectAt, objectsAt, textAt } from "../../../base/values.ts";
import { type ClassEntry, type Entry, type PlanEntry, withGivenCost } from "../../../catalog/entries.ts";
import { annotationOf, isTerminating, type Kind, type KubeObject, nameOf } from "../../../k8s/objects.ts";
import type { ServiceKind } from "../../interface/kinds.ts";
import { readAnnotated } from "../../shared/catalog/annotations.ts";
import { compositionKind, definitionKind, operatorId, serviceKind } from "../kinds.ts";
import { parameterSchema } from "./schema.ts";

/** On a definition whose default is not that of its type. */
export const yieldsKey = "kubectl-svcat/yields-default";

function versionOf(definition: KubeObject): JsonObject | undefined {
  return objectsAt(definition, "spec.versions").find((version) => isTrueAt(version, "referenceable"));
}

/** What `provision` creates: the claim where there is one, and otherwise the composite. */
export function offeredKind(definition: KubeObject): ServiceKind {
  const claim = objectAt(definition, "spec.claimNames");
  const names = claim ?? objectAt(definition, "spec.names");
  return serviceKind(claim ? "claim" : "composite", {
    group: textAt(definition, "spec.group") ?? "",
    version: textAt(versionOf(definition), "name") ?? "",
    kind: textAt(names, "kind") ?? "",
    plural: textAt(names, "plural") ?? "",
    namespaced: claim !== undefined || textAt(definition, "spec.scope") === "Namespaced",
  });
}

/** Its objects have Crossplane's own fields beside the user's, and can write a Secret. */
export function isLegacy(definition: KubeObject): boolean {
  return (textAt(definition, "spec.scope") ?? "LegacyCluster") === "LegacyCluster";
}

function schemaOf(definition: KubeObject): JsonObject {
  const spec = objectAt(versionOf(definition), "schema.openAPIV3Schema.properties.spec");
  return parameterSchema(spec ?? {}, isLegacy(definition));
}

function common(kind: Kind, object: KubeObject): Omit<ClassEntry, "noun" | "tags" | "planUpdatable"> {
  const name = nameOf(object);
  const { settings, damage } = readAnnotated(object);
  return {
    operator: operatorId,
    name,
    kubeName: name,
    externalId: name,
    namespace: undefined,
    broker: "cluster",
    description: annotationOf(object, "kubernetes.io/description") ?? "",
    withdrawn: isTerminating(object),
    userDefined: false,
    bindable: false,
    settings,
    damage,
    kind,
    object,
  };
}

export function readClass(definition: KubeObject): ClassEntry {
  const entry = common(definitionKind, definition);
  const offered = offeredKind(definition);
  const kinds = [offered.kind, textAt(definition, "spec.names.kind") ?? ""];
  return {
    ...entry,
    noun: "class",
    description:
      entry.description || (textAt(versionOf(definition), "schema.openAPIV3Schema.description") ?? ""),
    otherNames: [...kinds, ...kinds.map((kind) => kind.toLowerCase()), `${offered.plural}.${offered.group}`],
    tags: [],
    // Crossplane deletes the resources that the new Composition lacks.
    planUpdatable: false,
  };
}

export function readPlan(composition: KubeObject, owner: ClassEntry): PlanEntry {
  const entry = common(compositionKind, composition);
  const definition = owner.object;
  const enforced = textAt(definition, "spec.enforcedCompositionRef.name");
  const isNamed = entry.name === (enforced ?? textAt(definition, "spec.defaultCompositionRef.name"));
  const yields = annotationOf(definition, yieldsKey) === "true";
  return withGivenCost({
    ...entry,
    noun: "plan",
    class: owner,
    withdrawn: entry.withdrawn || owner.withdrawn || (enforced !== undefined && !isNamed),
    isDefault: isNamed && !yields,
    rank: readAnnotated(definition).rank,
    isSuggested: (isNamed && yields) || entry.settings.suggested === true,
    free: false,
    costs: [],
    schemas: { create: schemaOf(definition) },
  });
}

export function reread<T extends Entry>(entry: T, object: KubeObject): T {
  return (entry.noun === "class" ? readClass(object) : readPlan(object, entry.class)) as T;
}

/** The same for a definition and for its Compositions. */
export function compositeTypeOf(object: KubeObject): string {
  const ref = objectAt(object, "spec.compositeTypeRef");
  const group = textAt(ref, "apiVersion")?.split("/")[0] ?? textAt(object, "spec.group");
  return `${textAt(ref, "kind") ?? textAt(object, "spec.names.kind")}.${group}`;
}
