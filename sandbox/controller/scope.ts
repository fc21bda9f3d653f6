import type { Json } from "../http.ts";

/** The kinds and field names on one side of Service Catalog: cluster-wide, or namespaced. */
export interface Scope {
  isCluster: boolean;
  brokerKind: string;
  classKind: string;
  planKind: string;
  brokerName: string;
  /** The start of each field that names a class: add `Ref`, or one of `WAYS_TO_NAME`. */
  class: string;
  plan: string;
}

export const WAYS_TO_NAME = ["ExternalName", "ExternalID", "Name"];

function defineScope(kind: string, field: string): Scope {
  return {
    isCluster: kind !== "Service",
    brokerKind: `${kind}Broker`,
    classKind: `${kind}Class`,
    planKind: `${kind}Plan`,
    brokerName: `${field}BrokerName`,
    class: `${field}Class`,
    plan: `${field}Plan`,
  };
}

export const CLUSTER = defineScope("ClusterService", "clusterService");
export const NAMESPACED = defineScope("Service", "service");

/** The scope of a broker, class or plan, or that of the class that an instance names. */
export function scopeOf({ kind, spec }: Json): Scope {
  const isCluster = kind === "ServiceInstance" ? naming(spec, CLUSTER.class) : kind.startsWith("Cluster");
  return isCluster ? CLUSTER : NAMESPACED;
}

export interface Naming {
  way: string;
  value: string;
}

/** How an instance's spec names its class or plan, if it does. */
export function naming(spec: Json, field: string): Naming | undefined {
  const way = WAYS_TO_NAME.find((suffix) => spec[field + suffix]);
  return way ? { way, value: spec[field + way] } : undefined;
}

export function nameOf({ metadata, spec }: Json, way: string): string {
  return way === "Name" ? metadata.name : spec[way.replace("E", "e")];
}

export function describe({ kind, metadata, spec }: Json): string {
  const name = [metadata.namespace, metadata.name].filter(Boolean).join("/");
  return `${kind} (K8S: "${name}" ExternalName: "${spec.externalName}")`;
}
