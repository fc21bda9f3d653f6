// The definitions and Compositions of an invented platform team. The real core and the stand-in both read them.

import type { Api } from "../../api/client.ts";
import type { Kind } from "../../api/kinds.ts";
import type { Json } from "../../http.ts";
import { CORE, EXTERNAL_NAME, MANAGED, PLATFORM } from "./kinds.ts";

export const FUNCTION = "function-patch-and-transform";

/** Of a Role's spec. */
export const LOGIN = { forProvider: { privileges: { login: true } } };

const PARAMETERS = {
  type: "object",
  required: ["databaseName"],
  properties: {
    databaseName: { type: "string", description: "Its name in PostgreSQL" },
    connectionLimit: { type: "integer", minimum: 1, description: "How many clients may connect at once" },
    adminPassword: { type: "string", format: "password", description: "Passed to no resource" },
    storageGB: { type: "integer", description: "For the bill only" },
  },
};

export function definitionName({ apiVersion, plural }: Kind): string {
  return `${plural}.${apiVersion.split("/")[0]}`;
}

const SECRET_REF = { type: "object", properties: { name: { type: "string" } } };

function definition(composite: Kind, defaultComposition: string, claim?: Kind): Json {
  const [group, version] = composite.apiVersion.split("/");
  // Crossplane gives this field to legacy kinds only.
  const properties = { ...PARAMETERS.properties, writeConnectionSecretToRef: claim ? undefined : SECRET_REF };
  const schema = { openAPIV3Schema: { type: "object", properties: { spec: { ...PARAMETERS, properties } } } };
  return {
    metadata: { name: definitionName(composite) },
    spec: {
      group,
      scope: claim ? "LegacyCluster" : "Namespaced",
      names: { kind: composite.kind, plural: composite.plural },
      claimNames: claim && { kind: claim.kind, plural: claim.plural },
      defaultCompositionRef: { name: defaultComposition },
      versions: [{ name: version, served: true, referenceable: true, schema }],
    },
  };
}

function copy(fromFieldPath: string, toFieldPath: string): Json {
  return { type: "FromCompositeFieldPath", fromFieldPath, toFieldPath };
}

function resource(name: string, { apiVersion, kind }: Kind, spec: Json, patches: Json[] = []): Json {
  const naming = copy("spec.databaseName", `metadata.annotations[${EXTERNAL_NAME}]`);
  return {
    name,
    base: { apiVersion, kind, spec: { forProvider: {}, ...spec } },
    patches: [naming, ...patches],
  };
}

function composition(name: string, { apiVersion, kind }: Kind, resources: Json[]): Json {
  const input = { apiVersion: "pt.fn.crossplane.io/v1beta1", kind: "Resources", resources };
  const pipeline = [{ step: "compose", functionRef: { name: FUNCTION }, input }];
  return { metadata: { name }, spec: { compositeTypeRef: { apiVersion, kind }, mode: "Pipeline", pipeline } };
}

const secretName = "spec.writeConnectionSecretToRef.name";
const limit = copy("spec.connectionLimit", "spec.forProvider.connectionLimit");
const { apiVersion, kind } = PLATFORM.database;

const COMPOSITIONS = [
  composition("standard", PLATFORM.database, [
    resource("database", MANAGED.database, {}, [limit]),
    resource("role", MANAGED.role, LOGIN, [
      copy("spec.databaseName", secretName),
      copy(secretName, secretName),
    ]),
  ]),
  // It sets the policy, and so puts it back.
  composition("strict", PLATFORM.database, [
    resource("database", MANAGED.database, { managementPolicies: ["*"] }, [limit]),
  ]),
  composition("team", PLATFORM.legacy, [resource("database", MANAGED.legacyDatabase, {}, [limit])]),
  composition("stack", PLATFORM.stack, [
    {
      name: "database",
      base: { apiVersion, kind },
      patches: [copy("spec.databaseName", "spec.databaseName")],
    },
    {
      name: "settings",
      base: { apiVersion: "v1", kind: "ConfigMap" },
      patches: [copy("spec.databaseName", "data.database")],
      readinessChecks: [{ type: "None" }],
    },
  ]),
];

export const DEFINITIONS = [
  definition(PLATFORM.database, "standard"),
  definition(PLATFORM.stack, "stack"),
  definition(PLATFORM.legacy, "team", PLATFORM.claim),
];

export async function installPlatform(api: Api): Promise<void> {
  await Promise.all([
    ...DEFINITIONS.map((each) => api.create(CORE.definition, each)),
    ...COMPOSITIONS.map((each) => api.create(CORE.composition, each)),
  ]);
}
