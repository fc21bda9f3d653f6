export interface Kind {
  apiVersion: string;
  kind: string;
  plural: string;
  namespaced: boolean;
}

export const GROUP = "servicecatalog.k8s.io";
export const FINALIZER = "kubernetes-incubator/service-catalog";

export function defineKind(apiVersion: string, kind: string, namespaced: boolean): Kind {
  const plural = `${kind.toLowerCase().replace(/s$/, "se").replace(/y$/, "ie")}s`;
  return { apiVersion, kind, plural, namespaced };
}

function family(apiVersion: string, namespaced: string[], clusterWide: string[]): Kind[] {
  return [...namespaced, ...clusterWide].map((kind) =>
    defineKind(apiVersion, kind, namespaced.includes(kind)),
  );
}

export const CATALOG_KINDS = family(
  `${GROUP}/v1beta1`,
  ["ServiceInstance", "ServiceBinding", "ServiceBroker", "ServiceClass", "ServicePlan"],
  ["ClusterServiceBroker", "ClusterServiceClass", "ClusterServicePlan"],
);

const KINDS = [
  ...CATALOG_KINDS,
  ...family("v1", ["Secret", "ConfigMap", "Event", "ServiceAccount", "ResourceQuota"], ["Namespace"]),
  ...family("rbac.authorization.k8s.io/v1", ["Role", "RoleBinding"], ["ClusterRole", "ClusterRoleBinding"]),
  ...family("authorization.k8s.io/v1", [], ["SubjectAccessReview"]),
  ...family("apiextensions.k8s.io/v1", [], ["CustomResourceDefinition"]),
  ...family(
    "admissionregistration.k8s.io/v1",
    [],
    [
      "MutatingWebhookConfiguration",
      "ValidatingWebhookConfiguration",
      "ValidatingAdmissionPolicy",
      "ValidatingAdmissionPolicyBinding",
    ],
  ),
];

const shorten = (name: string): string => name.toLowerCase().replace(/service|-/g, "");
const BY_SHORT_NAME = new Map(KINDS.map((kind) => [shorten(kind.kind), kind]));

/** A kind's name in any case, where "Service" may be left out: `instance`, `clusterPlan`, `Secret`. */
export type KindName = string | Kind;

export function kindOf(name: KindName): Kind {
  const kind = typeof name === "string" ? BY_SHORT_NAME.get(shorten(name)) : name;
  if (!kind) throw new Error(`Unknown kind "${name}". Known: ${[...BY_SHORT_NAME.keys()].join(", ")}`);
  return kind;
}
