import { groupBy } from "../../base/group-by.ts";
import type { JsonObject } from "../../base/values.ts";
import { catalogNamespace, defaultsConfigMap } from "../../catalog/stored-defaults.ts";
import { submissionDefinition, submissionKind } from "../../engine/ledger/submissions.ts";
import { webhookConfigurationKinds } from "../../engine/webhook.ts";
import { coreKinds, type Kind, type KubeObject } from "../../k8s/objects.ts";
import { workloadKinds } from "../../k8s/workloads.ts";
import type { Role } from "../../operators/interface/kinds.ts";
import { isUnsupported } from "../../operators/interface/unsupported.ts";
import type { Operator } from "../../operators/operator.ts";
import { restartableKinds } from "../rotate/restart.ts";
import { abandonVerb } from "./guard-policy.ts";

const apiVersion = "rbac.authorization.k8s.io/v1";
const read = ["get", "list", "watch"];

function allow(verbs: string[], kinds: Kind[], subresource = ""): JsonObject[] {
  return [...groupBy(kinds, ({ group }) => group)].map(([group, inGroup]) => ({
    apiGroups: [group],
    resources: [...new Set(inGroup.map(({ plural }) => plural + subresource))],
    verbs,
  }));
}

/** Only the ConfigMaps of these names. */
function named(verbs: string[], resourceNames: string[]): JsonObject[] {
  return resourceNames.length === 0
    ? []
    : allow(verbs, [coreKinds.configMap]).map((rule) => ({ ...rule, resourceNames }));
}

/** These are Roles, since the right to read ConfigMaps cluster-wide would open the ledger. */
function catalogRoles(): KubeObject[] {
  const role = (name: string, verbs: string[]): KubeObject => ({
    apiVersion,
    kind: "Role",
    metadata: { name, namespace: catalogNamespace },
    rules: allow(verbs, [coreKinds.configMap]),
  });
  return [
    { apiVersion: "v1", kind: "Namespace", metadata: { name: catalogNamespace } },
    role("svcat-catalog-reader", ["get", "list"]),
    role("svcat-catalog-writer", ["get", "list", "create", "patch", "delete"]),
  ];
}

function clusterRole(name: string, purpose: string, ...rules: JsonObject[][]): KubeObject {
  const metadata = { name, annotations: { "kubernetes.io/description": purpose } };
  return { apiVersion, kind: "ClusterRole", metadata, rules: rules.flat() };
}

/** The least that each job needs. docs/access.md says how to bind them. */
export function roles(operators: Operator[], ledgerNamespace: string): KubeObject[] {
  const kinds = operators.flatMap((operator) => (operator.isReadOnly ? [] : operator.kinds));
  const readOnly = operators.flatMap((operator) => (operator.isReadOnly ? operator.kinds : []));
  const withRole = (...wanted: Role[]): Kind[] => kinds.filter(({ role }) => wanted.includes(role));
  const services = withRole("instance", "binding", "accessory");
  const entries = operators.flatMap(({ catalog }) => (isUnsupported(catalog) ? [] : catalog.kinds));
  const catalog = [...entries, ...withRole("broker", "environment")];
  const related = operators.flatMap(({ reads }) => reads ?? []);
  const providers = operators.flatMap(({ catalog }) =>
    isUnsupported(catalog) || !catalog.provider || catalog.provider.isBuiltIn ? [] : [catalog.provider],
  );
  const { secret, event, namespace, configMap } = coreKinds;
  const readOperatorConfig = named(
    ["get", "list"],
    providers.flatMap(({ configMaps = [] }) => configMaps),
  );
  const workloads = Object.values(workloadKinds);
  const isRotated = (kind: Kind): boolean =>
    operators.some(
      (operator) => !isUnsupported(operator.rotation) && operator.kinds.some((own) => own === kind),
    );
  const ledger = { name: "svcat-ledger-writer", namespace: ledgerNamespace };
  return [
    clusterRole(
      "svcat-developer",
      "Use services. Bind it in a namespace, and svcat-catalog-reader cluster-wide.",
      allow([...read, "create", "patch", "delete"], services),
      allow(read, readOnly),
      allow(
        read,
        catalog.filter(({ namespaced }) => namespaced),
      ),
      allow(["get", "list"], related),
      // The guided provision stores passwords in a Secret, and some bindings' Secrets are ours to write.
      allow(["get", "create", "patch"], [secret]),
      allow(["list"], [event, ...workloads]),
      // A retry keeps a binding's manifest in one while it replaces the binding.
      allow(["get", "list", "create", "delete"], [configMap]),
      named(["patch"], [defaultsConfigMap]),
    ),
    clusterRole(
      "svcat-catalog-reader",
      "See the cluster-wide catalog, and submit records to the ledger.",
      allow(
        read,
        catalog.filter(({ namespaced }) => !namespaced),
      ),
      // It is the one role that a developer has cluster-wide, and a record must outlive its namespace.
      allow(["create"], [submissionKind]),
    ),
    clusterRole(
      "svcat-catalog-operator",
      "Register brokers, and set types and defaults.",
      allow([...read, "create", "patch", "delete"], withRole("broker")),
      allow([...read, "create", "patch"], entries),
      allow(["list"], withRole("instance")),
      allow(["get", "list"], withRole("environment")),
      named(["get", "list", "patch"], [defaultsConfigMap]),
    ),
    ...(providers.length === 0
      ? []
      : [
          clusterRole(
            "svcat-catalog-publisher",
            "Read a platform's credentials, for sync broker. Bind it in their namespace, and svcat-catalog-writer too.",
            allow(["get", "list"], [secret]),
            allow(["get", "list"], withRole("environment")),
            readOperatorConfig,
          ),
        ]),
    clusterRole(
      "svcat-usage-reader",
      "Run usage. Bind it cluster-wide, and svcat-ledger-reader too.",
      allow(["get", "list"], [...withRole("instance", "binding"), ...readOnly, ...catalog]),
      allow(["list"], [...workloads, submissionKind]),
      named(["get", "list"], [defaultsConfigMap]),
      readOperatorConfig,
      // Its UID tells this cluster's records from another's.
      allow(["get"], [namespace]),
    ),
    clusterRole(
      "svcat-rotator",
      "Rotate credentials, and restart what uses them. Bind svcat-ledger-writer too.",
      allow(
        [...read, "create", "patch", "delete", abandonVerb],
        withRole("binding", "accessory").filter(isRotated),
      ),
      allow(["patch"], withRole("binding").filter(isRotated), "/status"),
      allow(read, [...kinds.filter(isRotated), ...entries]),
      allow(["get", "list"], related),
      allow(["get", "list", "create", "patch", "delete"], [secret]),
      readOperatorConfig,
      allow(read, workloads),
      allow(["patch"], restartableKinds),
      allow(["list"], [event]),
      allow(["get"], [namespace]),
      allow(["list"], [submissionKind]),
    ),
    clusterRole(
      "svcat-break-glass",
      "Diagnose, abandon, retain, adopt, move and purge. Bind svcat-ledger-writer too.",
      allow([...read, "patch", "delete", abandonVerb], kinds),
      allow(read, readOnly),
      allow(["create"], services),
      allow(["patch"], services, "/status"),
      allow(read, entries),
      allow(["get", "list"], related),
      allow(["get", "list", "create", "patch", "delete"], [secret]),
      // It says which Secrets hold the credentials that a purge needs.
      readOperatorConfig,
      allow(["list", "create"], [event]),
      allow(["list"], workloads),
      allow(["get", "list"], [namespace]),
      allow(["list"], webhookConfigurationKinds),
      allow(["get", "list", "create", "delete"], [submissionKind]),
    ),
    { apiVersion: "v1", kind: "Namespace", metadata: { name: ledgerNamespace } },
    {
      apiVersion,
      kind: "Role",
      metadata: ledger,
      rules: allow(["get", "list", "create", "patch", "delete"], [configMap]),
    },
    {
      apiVersion,
      kind: "Role",
      metadata: { ...ledger, name: "svcat-ledger-reader" },
      rules: allow(["get", "list"], [configMap]),
    },
    submissionDefinition,
    ...(operators.some(({ catalog }) => !isUnsupported(catalog) && catalog.provider) ? catalogRoles() : []),
  ];
}
