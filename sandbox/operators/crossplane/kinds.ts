import { defineKind, type Kind } from "../../api/kinds.ts";
import { type CrdSet, openObject } from "../../cluster/crds.ts";
import type { Json } from "../../http.ts";
import { binaryOf } from "../harness/definition.ts";

type Defined = CrdSet["kinds"][number];

const SQL_API = "postgresql.sql.m.crossplane.io/v1alpha1";
const LEGACY_SQL_API = "postgresql.sql.crossplane.io/v1alpha1";
export const PLATFORM_API = "platform.example.org/v1";

export const PAUSED = "crossplane.io/paused";
export const EXTERNAL_NAME = "crossplane.io/external-name";
export const IN_USE = "crossplane.io/in-use";
export const DELETION_ATTEMPT = "usage.crossplane.io/deletion-attempt-with-policy";
export const MANAGED_FINALIZER = "finalizer.managedresource.crossplane.io";

/** A namespaced kind has no deletionPolicy, and the API server drops one that it is given. */
function managed(kind: string, namespaced: boolean): Defined {
  const config = namespaced ? { kind: "ClusterProviderConfig", name: "default" } : { name: "default" };
  const properties: Json = {
    forProvider: openObject(),
    managementPolicies: { type: "array", items: { type: "string" }, default: ["*"] },
    providerConfigRef: { ...openObject(), default: config },
    writeConnectionSecretToRef: openObject(),
    deletionPolicy: namespaced ? undefined : { type: "string", default: "Delete" },
  };
  return {
    ...defineKind(namespaced ? SQL_API : LEGACY_SQL_API, kind, namespaced),
    categories: ["crossplane", "managed"],
    spec: { type: "object", properties },
  };
}

/** provider-sql's kinds for PostgreSQL. */
export const MANAGED = {
  database: managed("Database", true),
  role: managed("Role", true),
  legacyDatabase: managed("Database", false),
  legacyRole: managed("Role", false),
};

export const CONFIG = {
  namespaced: defineKind(SQL_API, "ProviderConfig", true),
  cluster: defineKind(SQL_API, "ClusterProviderConfig", false),
  legacy: defineKind(LEGACY_SQL_API, "ProviderConfig", false),
};

export const CORE = {
  definition: defineKind("apiextensions.crossplane.io/v1", "CompositeResourceDefinition", false),
  composition: defineKind("apiextensions.crossplane.io/v1", "Composition", false),
  usage: defineKind("protection.crossplane.io/v1beta1", "Usage", true),
  provider: defineKind("pkg.crossplane.io/v1", "Provider", false),
  functionRevision: defineKind("pkg.crossplane.io/v1", "FunctionRevision", false),
};

function offered(kind: string, namespaced: boolean, category: string): Defined {
  return { ...defineKind(PLATFORM_API, kind, namespaced), categories: [category] };
}

/** What the sandbox's platform team offers. */
export const PLATFORM = {
  database: offered("AppDatabase", true, "composite"),
  stack: offered("AppStack", true, "composite"),
  legacy: offered("XTeamDatabase", false, "composite"),
  claim: offered("TeamDatabase", true, "claim"),
};

/**
 * The real programs need all of upstream's CRDs, which are slow to install. The platform's are installed ahead of
 * the core, which then takes them over, so that the garbage collector knows them from its start.
 */
export function crossplaneCrds(): CrdSet[] {
  return [
    { folder: binaryOf("sql") ? "provider-sql" : undefined, kinds: Object.values({ ...MANAGED, ...CONFIG }) },
    { folder: binaryOf("crossplane") ? "crossplane" : undefined, kinds: Object.values(CORE) },
    { kinds: Object.values(PLATFORM) },
  ];
}

const COMPOSABLE: Kind[] = [...Object.values(MANAGED), ...Object.values(PLATFORM)];

/** Of an object, or of a reference to one. Any kind that is not listed here is taken to be namespaced. */
export function kindNamedBy({ apiVersion, kind }: Json): Kind {
  const known = COMPOSABLE.find((each) => each.apiVersion === apiVersion && each.kind === kind);
  return known ?? defineKind(apiVersion, kind, true);
}
