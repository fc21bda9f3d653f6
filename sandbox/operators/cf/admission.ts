import type { Json } from "../../http.ts";
import { Denied } from "../../webhook/review.ts";
import { CF } from "../crds.ts";
import type { Admission } from "../stand-in.ts";
import { prefixed } from "./conventions.ts";

export function applyDefaults({ kind, metadata, spec }: Json): void {
  if (!spec.guid) spec.name ??= metadata.name;
  if (kind === CF.binding.kind) spec.secretName ??= metadata.name;
  const labels = {
    space: spec.spaceName,
    "cluster-space": spec.clusterSpaceName,
    "service-instance": spec.serviceInstanceName,
  };
  metadata.labels = { ...metadata.labels, ...prefixed(labels) };
}

const IMMUTABLE = [
  "guid",
  "name",
  "organizationName",
  "clusterSpaceName",
  "spaceName",
  "serviceOfferingName",
  "servicePlanName",
  "servicePlanGuid",
  "serviceInstanceName",
];

const SPACE_FORMS = [[["guid"], ["name", "organizationName"]]];

/** For each kind, the choices between sets of fields. */
const FORMS: Record<string, string[][][]> = {
  Space: SPACE_FORMS,
  ClusterSpace: SPACE_FORMS,
  ServiceInstance: [
    [["spaceName"], ["clusterSpaceName"]],
    [["serviceOfferingName", "servicePlanName"], ["servicePlanGuid"]],
  ],
};

export function validate({ object: { kind, spec }, old }: Admission): void {
  if (old) {
    applyDefaults(old);
    const changed = IMMUTABLE.find((field) => spec[field] !== old.spec[field]);
    if (changed) throw new Denied(`spec.${changed} is immutable`);
    return;
  }
  for (const forms of FORMS[kind] ?? []) {
    const given = String(forms.flat().filter((field) => spec[field]));
    if (forms.some((form) => String(form) === given)) continue;
    const named = forms.map((form) => form.map((field) => `spec.${field}`).join(" plus "));
    throw new Denied(`exactly one of ${named.join(" or ")} must be specified`);
  }
}
