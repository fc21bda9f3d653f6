import { textAt } from "../../base/values.ts";
import { annotationOf, type KubeObject } from "../../k8s/objects.ts";
import type { KindMatcher, Subject } from "../interface/kinds.ts";
import type { CachedReader } from "../interface/reader.ts";
import { defineOperator, type Operator } from "../operator.ts";
import { findNamespaceOf } from "../shared/finding.ts";
import { discoveredInstanceKind } from "../shared/objects.ts";
import { readOnly } from "../shared/read-only.ts";
import { diagnose, policyKey, procedures } from "./diagnosis.ts";
import { status } from "./status.ts";

const title = "Azure Service Operator";

/** Other products have groups under azure.com too. This one's versions carry a date: `v1api20200601`. */
const datedApi = /\.azure\.com\/v(?:1api|1beta|1alpha1api)?\d{8}/;

const kinds: KindMatcher = {
  apis(served) {
    const groupOf = (api: string): string | undefined => api.split("/")[0];
    const groups = new Set(served.filter((api) => datedApi.test(api)).map(groupOf));
    return served.filter((api) => groups.has(groupOf(api)) && !api.endsWith("storage"));
  },
  match: (resource) => discoveredInstanceKind(resource, ["serviceoperator.azure.com/finalizer"]),
};

function keeps(object: KubeObject): boolean {
  return ["detach-on-delete", "skip"].includes(annotationOf(object, policyKey) ?? "");
}

/** The object's annotation decides, then its namespace's, then the operator's setting. */
async function details({ object }: Subject, reader: CachedReader): Promise<[string, string][]> {
  const isOwn = annotationOf(object, policyKey) !== undefined;
  const decider = isOwn ? object : ((await findNamespaceOf(object, reader)) ?? {});
  const policy = annotationOf(decider, policyKey);
  const because =
    policy === undefined
      ? `the object has no annotation ${policyKey} (unless the operator's own default keeps it)`
      : `${isOwn ? "the" : "its namespace's"} annotation ${policyKey} is "${policy}"`;
  const outcome = keeps(decider)
    ? "stays in Azure while its owner does"
    : "is DELETED in Azure, with all that is in it";
  return [["On deletion", `the resource ${outcome}, because ${because}`]];
}

export const aso: Operator = defineOperator({
  ...readOnly(title, procedures),
  id: "aso",
  title,
  kinds,
  status,
  facts: ({ object }) => ({
    externalId: annotationOf(object, "serviceoperator.azure.com/resource-id") ?? textAt(object, "status.id"),
    // Without an annotation of its own, the namespace or the operator decides.
    deletionPolicy: keeps(object) ? "retain" : annotationOf(object, policyKey) ? "delete" : undefined,
  }),
  details,
  diagnose,
});
