import type { Json } from "../http.ts";
import { Blocked, type Context, Crash } from "./context.ts";
import { type CallBroker, connect } from "./osb.ts";
import { describe, nameOf, naming, scopeOf } from "./scope.ts";

const CLUSTER_ID = "00000000-0000-4000-8000-000000000000";

/** Writes the references that an instance's spec still lacks. True if it wrote. */
export async function resolveReferences({ api, store }: Context, instance: Json): Promise<boolean> {
  const { spec, metadata } = instance;
  const scope = scopeOf(instance);
  const [classRef, planRef] = [`${scope.class}Ref`, `${scope.plan}Ref`];
  if (spec[classRef] && spec[planRef]) return false;

  const find = (kind: string, field: string, isEligible: (candidate: Json) => boolean): Json => {
    const { way = "", value } = naming(spec, field) ?? {};
    const found = store
      .list(kind, metadata.namespace)
      .filter((candidate) => nameOf(candidate, way) === value && isEligible(candidate));
    if (found.length === 1) return { name: found[0]?.metadata.name };
    throw new Blocked(
      `ReferencesNonexistent${kind.replace("Cluster", "")}`,
      `The instance references a ${kind} that does not exist. References a non-existent ${kind} ` +
        `{${kind}${way}:"${value}"} or there is more than one (found: ${found.length})`,
    );
  };
  const resolved = { ...spec };
  resolved[classRef] ??= find(scope.classKind, scope.class, () => true);
  resolved[planRef] ??= find(
    scope.planKind,
    scope.plan,
    (plan) => plan.spec[classRef].name === resolved[classRef].name,
  );
  store.wrote(await api.replace({ ...instance, spec: resolved }));
  return true;
}

export interface Offering {
  serviceClass: Json;
  /** The class and its broker, as messages name them. */
  title: string;
  call: CallBroker;
}

export async function offeringOf(context: Context, instance: Json): Promise<Offering> {
  const { spec, metadata } = instance;
  const scope = scopeOf(instance);
  const reference = spec[`${scope.class}Ref`];
  if (!reference) throw new Crash(`spec.${scope.class}Ref was removed while the controller needed it`);
  const serviceClass = context.store.get(scope.classKind, metadata.namespace, reference.name);
  if (!serviceClass) {
    const names = `K8S: "${reference.name}" ExternalName: "${spec[`${scope.class}ExternalName`] ?? ""}"`;
    const message = `The instance references a non-existent ${scope.classKind} (${names})`;
    throw new Blocked("ReferencesNonexistentServiceClass", message);
  }
  const brokerName = serviceClass.spec[scope.brokerName];
  const broker = context.store.get(scope.brokerKind, metadata.namespace, brokerName);
  if (!broker) {
    throw new Blocked(
      "ReferencesNonexistentBroker",
      `The instance references a non-existent broker "${brokerName}"`,
    );
  }
  const title = `${describe(serviceClass)} at ClusterServiceBroker "${brokerName}"`;
  return { serviceClass, title, call: await connect(context, broker) };
}

export function planOf({ store }: Context, instance: Json): Json {
  const scope = scopeOf(instance);
  const name = instance.spec[`${scope.plan}Ref`]?.name;
  const plan = store.get(scope.planKind, instance.metadata.namespace, name);
  if (plan) return plan;
  const message = `The instance references a non-existent ${scope.planKind} "${name}"`;
  throw new Blocked("ReferencesNonexistentServicePlan", message);
}

/** The plan as a status records it. The schema demands the cluster fields on either side. */
export function planProperties(plan: Json): Json {
  const field = scopeOf(plan).plan;
  return {
    clusterServicePlanExternalID: "",
    clusterServicePlanExternalName: "",
    [`${field}ExternalID`]: plan.spec.externalID,
    [`${field}ExternalName`]: plan.spec.externalName,
  };
}

export function planIdIn(properties: Json | undefined): string {
  return properties?.clusterServicePlanExternalID || properties?.servicePlanExternalID || "";
}

/** Service Catalog does not escape IDs. */
export function instancePath({ spec }: Json): string {
  return `service_instances/${spec.externalID}`;
}

export function idQuery({ serviceClass }: Offering, properties: Json | undefined): URLSearchParams {
  return new URLSearchParams({ plan_id: planIdIn(properties), service_id: serviceClass.spec.externalID });
}

export function platformContext({ metadata }: Json): Json {
  return {
    clusterid: CLUSTER_ID,
    instance_name: metadata.name,
    namespace: metadata.namespace,
    platform: "kubernetes",
  };
}

export async function namespaceId({ api }: Context, { metadata }: Json): Promise<string | undefined> {
  return (await api.get("namespace", metadata.namespace))?.metadata.uid;
}
