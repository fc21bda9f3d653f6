import { defineKind } from "../api/kinds.ts";
import { type CrdSet, openObject } from "../cluster/crds.ts";

const CF_API = "cf.cs.sap.com/v1alpha1";
const BTP_API = "services.cloud.sap.com/v1";
const RABBITMQ_API = "rabbitmq.com/v1beta1";

export const CF = {
  instance: defineKind(CF_API, "ServiceInstance", true),
  binding: defineKind(CF_API, "ServiceBinding", true),
  space: defineKind(CF_API, "Space", true),
  clusterSpace: defineKind(CF_API, "ClusterSpace", false),
};

export const BTP = {
  instance: defineKind(BTP_API, "ServiceInstance", true),
  binding: defineKind(BTP_API, "ServiceBinding", true),
};

const inVhost = { vhost: { type: "string", default: "/" } };
const retainable = { deletionPolicy: { type: "string", default: "delete", enum: ["delete", "retain"] } };

function topology(kind: string, fields = {}, apiVersion = RABBITMQ_API): CrdSet["kinds"][number] {
  return { ...defineKind(apiVersion, kind, true), spec: openObject(fields, ["rabbitmqClusterReference"]) };
}

export const RABBITMQ = {
  queue: topology("Queue", { ...inVhost, ...retainable }),
  vhost: topology("Vhost", retainable),
  shovel: topology("Shovel", { ...inVhost, ...retainable }),
  federation: topology("Federation", { ...inVhost, ...retainable }),
  exchange: topology("Exchange", inVhost),
  binding: topology("Binding", inVhost),
  user: topology("User"),
  permission: topology("Permission"),
  topicPermission: topology("TopicPermission"),
  policy: topology("Policy", inVhost),
  operatorPolicy: topology("OperatorPolicy", inVhost),
  schemaReplication: topology("SchemaReplication"),
  superStream: topology(
    "SuperStream",
    { ...inVhost, partitions: { type: "integer", default: 3 } },
    "rabbitmq.com/v1alpha1",
  ),
};

export const RABBITMQ_CLUSTER = defineKind(RABBITMQ_API, "RabbitmqCluster", true);

export const OPERATOR_CRDS = {
  cf: { folder: "cf", kinds: Object.values(CF) },
  btp: { folder: "btp", kinds: Object.values(BTP) },
  rabbitmq: { folder: "rabbitmq", kinds: Object.values(RABBITMQ) },
  rabbitmqCluster: { folder: "rabbitmq-cluster", kinds: [RABBITMQ_CLUSTER] },
} satisfies Record<string, CrdSet>;
