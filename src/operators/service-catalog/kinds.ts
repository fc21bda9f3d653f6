import type { Kind } from "../../k8s/objects.ts";
import type { ServiceKind } from "../interface/kinds.ts";
import { brokeredKinds } from "../shared/objects.ts";

export const operatorId = "service-catalog";

export const group = "servicecatalog.k8s.io";
export const finalizer = "kubernetes-incubator/service-catalog";
const finalizers = [finalizer];
const version = "v1beta1";

function kind(name: string, plural: string): Kind {
  return { group, version, kind: name, plural, namespaced: !name.startsWith("Cluster") };
}

const broker = { role: "broker" as const, noun: "broker", aliases: ["brokers", "brk"], finalizers };

export const { instanceKind, bindingKind } = brokeredKinds({ group, version, finalizers });

/** The catalog exists twice, cluster-wide and in each namespace, alike but for these names. */
export interface Scope {
  name: "cluster" | "namespace";
  broker: ServiceKind;
  class: Kind;
  plan: Kind;
  /** The start of field names: `${brokerField}Name`, `${classField}Ref`, `${planField}ExternalName`. */
  brokerField: string;
  classField: string;
  planField: string;
}

export const clusterScope: Scope = {
  name: "cluster",
  broker: { ...kind("ClusterServiceBroker", "clusterservicebrokers"), ...broker },
  class: kind("ClusterServiceClass", "clusterserviceclasses"),
  plan: kind("ClusterServicePlan", "clusterserviceplans"),
  brokerField: "clusterServiceBroker",
  classField: "clusterServiceClass",
  planField: "clusterServicePlan",
};

export const namespaceScope: Scope = {
  name: "namespace",
  broker: { ...kind("ServiceBroker", "servicebrokers"), ...broker },
  class: kind("ServiceClass", "serviceclasses"),
  plan: kind("ServicePlan", "serviceplans"),
  brokerField: "serviceBroker",
  classField: "serviceClass",
  planField: "servicePlan",
};

export const scopes: Scope[] = [clusterScope, namespaceScope];

/** Of a broker, class or plan. */
export function scopeOfKind({ namespaced }: Kind): Scope {
  return namespaced ? namespaceScope : clusterScope;
}
