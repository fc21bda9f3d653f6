// Valid inputs, and the clusters that hold them.

import { gzipSync } from "node:zlib";
import type { Json } from "../../sandbox/http.ts";
import type { State } from "./memory-cluster.ts";

const LONG_AGO = "2020-01-01T00:00:00Z";
export const ACCESS = "sap-btp-service-operator";

export function object(apiVersion: string, kind: string, name: string, fields: Json = {}): Json {
  const metadata = { namespace: "shop", generation: 1, creationTimestamp: LONG_AGO, ...fields.metadata };
  return {
    ...fields,
    apiVersion,
    kind,
    metadata: { ...metadata, name, uid: `uid-${name}`, resourceVersion: "1" },
  };
}

function secret(namespace: string, name: string, values: Record<string, string>): Json {
  const data = Object.fromEntries(Object.entries(values).map(([key, value]) => [key, btoa(value)]));
  return object("v1", "Secret", name, { metadata: { namespace }, data });
}

const condition = (type, status, reason, message?) => ({
  type,
  status,
  reason,
  message,
  lastTransitionTime: LONG_AGO,
});
const ready = { observedGeneration: 1, conditions: [condition("Ready", "True", "Ready")] };

const schema = {
  type: "object",
  required: ["size"],
  definitions: { zone: { enum: ["a", "b"] } },
  properties: {
    size: { type: "integer", minimum: 1, default: 5, description: "Disks" },
    zones: { type: "array", items: { $ref: "#/definitions/zone" } },
    password: { type: "string", format: "password", pattern: "^.+$" },
  },
};
const schemas = { service_instance: { create: { parameters: schema } } };
const costs = [{ amount: 9.5, currency: "EUR", unit: "MONTHLY" }];
export const osbCosts = [
  { amount: { eur: 9.5, usd: 10 }, unit: "MONTHLY" },
  { amount: { usd: 0.02 }, unit: "per hour" },
  { amount: { usd: 1 }, unit: "1GB" },
];
const described = { description: "A database", tags: ["mysql"] };

/** By the last part of each list's path. */
export const serviceManagerAnswers = {
  service_offerings: {
    items: [{ id: "o", catalog_name: "mysql", ...described, bindable: true, ready: true, data_center: "eu" }],
  },
  service_plans: {
    token: "",
    items: [
      {
        id: "p",
        catalog_name: "small",
        service_offering_id: "o",
        free: false,
        metadata: { costs: osbCosts },
        schemas,
      },
      { id: "q", catalog_name: "large", service_offering_id: "o", free: true, bindable: false },
    ],
  },
};

export const cloudFoundryAnswers = {
  space: { guid: "space" },
  service_offerings: {
    resources: [{ guid: "o", name: "mysql", ...described, broker_catalog: { features: { bindable: true } } }],
  },
  service_plans: {
    pagination: { next: { href: "" } },
    resources: [
      {
        guid: "p",
        name: "small",
        available: true,
        costs,
        schemas,
        relationships: { service_offering: { data: { guid: "o" } } },
      },
    ],
  },
};

/** A path that it lacks has an empty page. */
export const answering = (answers) => (url: URL) =>
  url.searchParams.has("token") ? { items: [] } : (answers?.[url.pathname.split("/").at(-1)] ?? answers);

export function btp(origin: string, platform: State["platform"], ...objects: Json[]): State {
  const api = "services.cloud.sap.com/v1";
  const login = {
    clientid: "id",
    clientsecret: "hunter2",
    sm_url: origin,
    tokenurl: `${origin}/oauth/token`,
  };
  const spec = { serviceOfferingName: "mysql", servicePlanName: "small" };
  return {
    kinds: [`${api} ServiceInstance`, `${api} ServiceBinding`],
    objects: [
      secret("sap-btp-operator", ACCESS, login),
      object(api, "ServiceInstance", "db", { spec, status: ready }),
      ...objects,
    ],
    platform,
  };
}

export function cf(origin: string, platform: State["platform"]): State {
  const api = "cf.cs.sap.com/v1alpha1";
  const spec = { spaceName: "dev", serviceOfferingName: "mysql", servicePlanName: "small" };
  return {
    kinds: ["ServiceInstance", "ServiceBinding", "Space", "/ClusterSpace"].map((kind) => `${api} ${kind}`),
    objects: [
      secret("shop", "login", { url: origin, username: "someone", password: "hunter2" }),
      object(api, "Space", "dev", {
        spec: { guid: "space", authSecretName: "login" },
        status: { ...ready, spaceGuid: "space" },
      }),
      object(api, "ServiceInstance", "db", { spec, status: ready }),
    ],
    platform,
  };
}

export const snapshotDocument = {
  classes: [
    {
      id: "o",
      name: "mysql",
      ...described,
      formerNames: ["sql"],
      bindable: true,
      details: { offering: "mysql" },
      plans: [{ id: "p", name: "small", ...described, free: false, costs, schemas: { create: schema } }],
    },
  ],
};

export const snapshotAnnotations = {
  "kubectl-svcat/broker": ACCESS,
  "kubectl-svcat/url": "https://sm.example.test",
  "kubectl-svcat/synced-at": LONG_AGO,
  "kubectl-svcat/parts": '["part"]',
};

/** In two ConfigMaps. Text is compressed, and bytes are stored as they are. */
export function snapshot(content: string | Buffer, annotations: Json = snapshotAnnotations): Json[] {
  const bytes = typeof content === "string" ? gzipSync(content, { level: 1 }) : content;
  const labels = { "kubectl-svcat/catalog": "btp", "kubectl-svcat/serves": "all.namespaces" };
  const piece = (name, part: Buffer, annotations?) =>
    object("v1", "ConfigMap", name, {
      metadata: { namespace: "svcat-catalog", labels, annotations },
      binaryData: { catalog: part.toString("base64") },
    });
  return [piece("head", bytes.subarray(0, 20), annotations), piece("part", bytes.subarray(20))];
}

export const defaultsDocument = {
  apiVersion: "kubectl-svcat/v1",
  kind: "CatalogDefaults",
  classes: [
    {
      name: "mysql",
      broker: ACCESS,
      type: "database",
      aliases: ["sql"],
      provisionParameters: { zones: ["a"] },
      plans: [
        {
          name: "small",
          default: true,
          cost: "30 EUR/month",
          provisionParameters: { size: 2 },
          bindParameters: { role: "reader" },
        },
      ],
    },
  ],
};

export function defaults(namespace: string, text: string): Json {
  return object("v1", "ConfigMap", "svcat-defaults", { metadata: { namespace }, data: { "btp.yaml": text } });
}

/** Two instances on a plan of Service Catalog. */
export function priced({ costs, given }: Json): State {
  const api = "servicecatalog.k8s.io/v1beta1";
  const clusterWide = ["ServiceBroker", "ServiceClass", "ServicePlan"].flatMap((kind) => [
    kind,
    `/Cluster${kind}`,
  ]);
  const entry = (kind, name, spec, annotations?) =>
    object(api, kind, name, {
      metadata: { namespace: undefined, annotations },
      spec: { externalName: name, externalID: name, clusterServiceBrokerName: "acme", ...spec },
    });
  const spec = {
    clusterServiceClassExternalName: "mysql",
    clusterServicePlanExternalName: "small",
    clusterServiceClassRef: { name: "mysql" },
    clusterServicePlanRef: { name: "small" },
  };
  const status = { ...ready, provisionStatus: "Provisioned" };
  return {
    kinds: ["ServiceInstance", "ServiceBinding", ...clusterWide].map((kind) => `${api} ${kind}`),
    objects: [
      entry("ClusterServiceClass", "mysql", {}),
      entry(
        "ClusterServicePlan",
        "small",
        { clusterServiceClassRef: { name: "mysql" }, free: false, externalMetadata: { costs } },
        { "kubectl-svcat/cost": given },
      ),
      ...["db", "other"].map((name) =>
        object(api, "ServiceInstance", name, { spec: { ...spec, externalID: name }, status }),
      ),
    ],
  };
}

const kindsOfClouds = {
  stack: "example.org/v1 Stack composite",
  claim: "example.org/v1 Claim claim",
  database: "sql.crossplane.io/v1 Database managed",
  topic: "sns.services.k8s.aws/v1alpha1 Topic",
  bucket: "storage.cnrm.cloud.google.com/v1beta1 Bucket",
  vault: "keyvault.azure.com/v1api20230701 Vault",
};

export function reference(noun: string, name: string): Json {
  const [apiVersion, kind] = kindsOfClouds[noun].split(" ");
  return { apiVersion, kind, name };
}

export const ownedBy = (name: string) => ({
  ...reference("stack", name),
  uid: `uid-${name}`,
  controller: true,
});

/** The fields of each object, by `noun/name`. What the API server sets is added afterwards. */
export function clouds(fields: Record<string, Json>): State {
  return {
    kinds: Object.values(kindsOfClouds),
    objects: Object.entries(fields).map(([label, own]) => {
      const { apiVersion, kind, name } = reference(...label.split("/"));
      const made = object(apiVersion, kind, name, own);
      return { ...made, metadata: { ...made.metadata, namespace: "shop" } };
    }),
  };
}

export const unready = {
  conditions: [condition("Synced", "True", "ReconcileSuccess"), condition("Ready", "False", "Creating")],
};

export const crossplaneObjects = {
  "claim/app": { spec: { resourceRef: reference("stack", "top") }, status: unready },
  "stack/top": {
    metadata: { finalizers: ["composite.apiextensions.crossplane.io"] },
    spec: {
      claimRef: { ...reference("claim", "app"), namespace: "shop" },
      // One is itself, and one belongs to another controller.
      resourceRefs: [
        reference("database", "db"),
        reference("stack", "top"),
        { apiVersion: "v1", kind: "Secret", name: "s" },
      ],
      compositionRef: { name: "standard" },
    },
    status: unready,
  },
  "database/db": {
    metadata: {
      finalizers: ["finalizer.managedresource.crossplane.io"],
      ownerReferences: [ownedBy("top")],
      annotations: { "crossplane.io/external-name": "db", "crossplane.io/paused": "false" },
    },
    spec: {
      forProvider: { region: "eu" },
      managementPolicies: ["*"],
      deletionPolicy: "Delete",
      providerConfigRef: { kind: "ProviderConfig", name: "default" },
      writeConnectionSecretToRef: { name: "s", namespace: "shop" },
    },
    status: {
      conditions: [
        { ...condition("Synced", "False", "ReconcileError", 'Secret "x" not found'), observedGeneration: 1 },
      ],
    },
  },
};

export const otherCloudObjects = {
  "topic/news": {
    metadata: {
      finalizers: ["finalizers.sns.services.k8s.aws/Topic"],
      annotations: { "services.k8s.aws/deletion-policy": "retain" },
    },
    spec: { name: "news", tags: [{ key: "a", value: "b" }] },
    status: {
      ackResourceMetadata: { arn: "arn:aws:sns:eu:1:news", region: "eu", ownerAccountID: "1" },
      conditions: [
        condition("ACK.ResourceSynced", "False", "why", "Not synced"),
        condition("ACK.Terminal", "True", "", "AccessDenied"),
      ],
    },
  },
  "bucket/files": {
    metadata: { deletionTimestamp: LONG_AGO, finalizers: ["cnrm.cloud.google.com/finalizer"] },
    spec: { resourceID: "files" },
    status: {
      observedGeneration: 1,
      selfLink: "link",
      conditions: [condition("Ready", "False", "DeleteFailed", "403")],
    },
  },
  "vault/keys": {
    metadata: { annotations: { "serviceoperator.azure.com/reconcile-policy": "skip" } },
    spec: { owner: { name: "group" } },
    status: {
      id: "/id",
      conditions: [
        {
          ...condition("Ready", "False", "ScopeLocked", "ScopeLocked"),
          severity: "Error",
          observedGeneration: 1,
        },
      ],
    },
  },
};
