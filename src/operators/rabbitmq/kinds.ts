import type { Kind } from "../../k8s/objects.ts";
import type { ServiceKind } from "../interface/kinds.ts";

const group = "rabbitmq.com";

function topologyKind(kind: string, plural = `${kind.toLowerCase()}s`): ServiceKind {
  return {
    group,
    version: "v1beta1",
    kind,
    plural,
    namespaced: true,
    role: "accessory",
    noun: kind.toLowerCase(),
    aliases: [plural],
    finalizers: [`deletion.finalizers.${plural}.${group}`],
  };
}

export const queueKind: ServiceKind = { ...topologyKind("Queue"), role: "instance" };
export const vhostKind: ServiceKind = { ...topologyKind("Vhost"), role: "instance" };
export const exchangeKind = topologyKind("Exchange");
/** It routes messages. `binding/NAME` means credentials everywhere else, so it goes by another noun. */
export const routeKind: ServiceKind = {
  ...topologyKind("Binding"),
  noun: "rabbitmq-binding",
  aliases: ["rabbitmq-bindings"],
};
/** On what `bind` makes. A User that has it is a binding, and no longer goes by `user/NAME`. */
export const bindingLabel = "kubectl-svcat/binding";
export const bindingLabels = { [bindingLabel]: "true" };
/** For following a reference, which may name either. */
export const anyUserKind = topologyKind("User");
export const userKind: ServiceKind = { ...anyUserKind, subset: { label: bindingLabel, isPresent: false } };
export const bindingKind: ServiceKind = {
  ...anyUserKind,
  subset: { label: bindingLabel, isPresent: true },
  role: "binding",
  noun: "binding",
  aliases: ["bindings", "bnd"],
};
export const permissionKind = topologyKind("Permission");
export const permissionKinds = [permissionKind, topologyKind("TopicPermission")];
const replicationKind = topologyKind("SchemaReplication");
export const superStreamKind: ServiceKind = {
  ...topologyKind("SuperStream"),
  version: "v1alpha1",
  finalizers: [],
};

/** Those with `spec.deletionPolicy`. */
export const retainableKinds = [queueKind, topologyKind("Shovel"), topologyKind("Federation"), vhostKind];

/** In an order in which they can be let go: a super stream before its parts, permissions before their user. */
export const kinds: ServiceKind[] = [
  superStreamKind,
  routeKind,
  exchangeKind,
  ...permissionKinds,
  userKind,
  bindingKind,
  topologyKind("Policy", "policies"),
  topologyKind("OperatorPolicy", "operatorpolicies"),
  replicationKind,
  ...retainableKinds,
];

export const kindsInVhost = kinds.filter(
  (kind) => ![vhostKind, userKind, bindingKind, replicationKind].includes(kind),
);

/** It belongs to the cluster operator, and is only ever read. */
export const clusterKind: Kind = {
  group,
  version: "v1beta1",
  kind: "RabbitmqCluster",
  plural: "rabbitmqclusters",
  namespaced: true,
};

export function isUser({ kind }: Kind): boolean {
  return kind === userKind.kind;
}
