import type { Json } from "../http.ts";
import { scopeOf } from "./scope.ts";

/** The Kubernetes name of an OSB ID: "z" is the escape character. */
function escapeId(id: string): string {
  const escaped = (character: string): string => `z${character.codePointAt(0)?.toString(16)}z`;
  return id.replace(/[^a-y0-9.-]|^[.-]|[.-]$|(?<=[.-])\.|(?<=\.)-/gu, escaped);
}

/** A broker's catalog as classes, then plans. A field that the broker left out is undefined. */
export function catalogEntries(broker: Json, services: Json[]): Json[] {
  const scope = scopeOf(broker);
  const { serviceClass: classRules = [], servicePlan: planRules = [] } =
    broker.spec.catalogRestrictions ?? {};
  const entry = (kind: string, { id, name, description = "", metadata }: Json, spec: Json): Json => ({
    apiVersion: broker.apiVersion,
    kind,
    metadata: { name: escapeId(id), namespace: broker.metadata.namespace },
    spec: {
      [scope.brokerName]: broker.metadata.name,
      externalID: id,
      externalName: name,
      description,
      externalMetadata: metadata,
      ...spec,
    },
  });
  const classes: Json[] = [];
  const plans: Json[] = [];
  for (const service of services) {
    const serviceClass = entry(scope.classKind, service, {
      bindable: service.bindable ?? false,
      bindingRetrievable: service.bindings_retrievable ?? false,
      planUpdatable: service.plan_updateable ?? false,
      tags: service.tags,
      requires: service.requires,
    });
    if (!passes(classRules, serviceClass)) continue;
    if (!service.plans?.length)
      throw new Error(`${scope.classKind} "${service.name}" must have at least one plan`);
    const offered = service.plans
      .map((plan: Json) =>
        entry(scope.planKind, plan, {
          [`${scope.class}Ref`]: { name: serviceClass.metadata.name },
          free: plan.free ?? false,
          bindable: plan.bindable,
          instanceCreateParameterSchema: plan.schemas?.service_instance?.create?.parameters,
          instanceUpdateParameterSchema: plan.schemas?.service_instance?.update?.parameters,
          serviceBindingCreateParameterSchema: plan.schemas?.service_binding?.create?.parameters,
        }),
      )
      .filter((plan: Json) => passes(planRules, plan));
    if (offered.length > 0) classes.push(serviceClass);
    plans.push(...offered);
  }
  return [...classes, ...plans];
}

const RESTRICTION = /^\s*([\w.]+)\s*(==?|!=|\sin\b|\snotin\b)\s*(?:\(([^()]*)\)|([\w.-]*))\s*$/;

/** A catalog restriction is a label selector over a few fields. Throws if it is malformed. */
export function parseRestriction(text: string): { field: string; negated: boolean; values: string[] }[] {
  return text.split(/,(?![^()]*\))/).map((term) => {
    const [, field, operator = "", list, single = ""] = RESTRICTION.exec(term) ?? [];
    if (!field) throw new Error(`unable to parse requirement "${term}"`);
    const values = (list ?? single).split(",").map((value) => value.trim());
    return { field, negated: /!|not/.test(operator), values };
  });
}

function passes(restrictions: string[], entry: Json): boolean {
  const { metadata, spec } = entry;
  const classField = scopeOf(entry).class;
  const fields: Json = {
    name: metadata.name,
    "spec.externalName": spec.externalName,
    "spec.externalID": spec.externalID,
    "spec.free": String(spec.free),
    [`spec.${classField}.name`]: spec[`${classField}Ref`]?.name,
  };
  return restrictions
    .flatMap(parseRestriction)
    .every(({ field, negated, values }) => values.includes(fields[field]) !== negated);
}
