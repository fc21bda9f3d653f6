import { textAt } from "../../base/values.ts";
import { annotationOf } from "../../k8s/objects.ts";
import type { KindMatcher, Subject } from "../interface/kinds.ts";
import { defineOperator, type Operator } from "../operator.ts";
import { discoveredInstanceKind } from "../shared/objects.ts";
import { readOnly } from "../shared/read-only.ts";
import { connectorKind, contextKind, diagnose, policyKey, procedures } from "./diagnosis.ts";
import { status } from "./status.ts";

const title = "Config Connector";

/** The groups under `core.` hold its own settings. */
const kinds: KindMatcher = {
  apis: (served) => served.filter((api) => /(?<!\bcore)\.cnrm\.cloud\.google\.com\//.test(api)),
  match: (resource) =>
    discoveredInstanceKind(resource, [
      "cnrm.cloud.google.com/finalizer",
      "cnrm.cloud.google.com/deletion-defender",
    ]),
};

function isKept({ object }: Subject): boolean {
  return annotationOf(object, policyKey) === "abandon";
}

async function details(subject: Subject): Promise<[string, string][]> {
  const { object } = subject;
  const project = annotationOf(object, "cnrm.cloud.google.com/project-id");
  const id = [project, textAt(object, "spec.resourceID")].filter(Boolean).join("/");
  const outcome = isKept(subject)
    ? `the resource stays in Google Cloud, because the annotation ${policyKey} is "abandon"`
    : `the resource is DELETED in Google Cloud, because the annotation ${policyKey} is not "abandon"`;
  return [...(id ? [["Resource ID", id] as [string, string]] : []), ["On deletion", outcome]];
}

export const configConnector: Operator = defineOperator({
  ...readOnly(title, procedures),
  id: "config-connector",
  title,
  kinds,
  reads: [connectorKind, contextKind],
  status,
  facts: (subject) => ({
    externalId: textAt(subject.object, "status.externalRef") ?? textAt(subject.object, "status.selfLink"),
    deletionPolicy: isKept(subject) ? "retain" : "delete",
  }),
  details,
  diagnose,
});
