import { CATALOG_KINDS } from "../api/kinds.ts";
import { type CrdSet, openObject } from "./crds.ts";

// These keep the demands of upstream's schemas that a client can trip over, and nothing else.
const text = { type: "string" };
const properties = openObject({}, ["clusterServicePlanExternalID", "clusterServicePlanExternalName"]);
const addKey = openObject(
  { key: text, jsonPathExpression: text, stringValue: text, value: { ...text, format: "byte" } },
  ["key", "jsonPathExpression", "stringValue", "value"],
);
const progress = [
  "asyncOpInProgress",
  "conditions",
  "lastConditionState",
  "orphanMitigationInProgress",
  "reconciledGeneration",
];
const offering = ["description", "externalID", "externalName"];

const columns = [{ name: "External-Name", type: "string", jsonPath: ".spec.externalName" }];

const SCHEMAS = {
  ServiceBroker: { spec: openObject({}, ["url"]) },
  ServiceClass: {
    spec: openObject({}, [...offering, "bindable", "bindingRetrievable", "planUpdatable"]),
    columns,
  },
  ServicePlan: { spec: openObject({}, [...offering, "free"]), columns },
  ServiceInstance: {
    status: openObject({ externalProperties: properties, inProgressProperties: properties }, [
      ...progress,
      "deprovisionStatus",
      "observedGeneration",
      "provisionStatus",
      "userSpecifiedClassName",
      "userSpecifiedPlanName",
    ]),
  },
  ServiceBinding: {
    spec: openObject({ secretTransforms: { type: "array", items: openObject({ addKey }) } }, ["instanceRef"]),
    status: openObject({}, [...progress, "unbindStatus"]),
  },
};

export const SERVICE_CATALOG_CRDS: CrdSet = {
  folder: "service-catalog",
  kinds: CATALOG_KINDS.map((kind) => ({
    ...kind,
    ...SCHEMAS[kind.kind.replace("Cluster", "") as keyof typeof SCHEMAS],
  })),
};
