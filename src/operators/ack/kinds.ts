import { finalizersOf } from "../../k8s/objects.ts";
import type { KindMatcher, ServiceKind, Subject } from "../interface/kinds.ts";
import { discoveredInstanceKind } from "../shared/objects.ts";

const suffix = ".services.k8s.aws";

export const keys = {
  deletionPolicy: "services.k8s.aws/deletion-policy",
  readOnly: "services.k8s.aws/read-only",
  region: "services.k8s.aws/region",
  adopted: "services.k8s.aws/adopted",
  adoptionPolicy: "services.k8s.aws/adoption-policy",
  adoptionFields: "services.k8s.aws/adoption-fields",
};

/** Ours. It holds a purge's object, so that we see ACK let go of it. */
export const purgingFinalizer = "kubectl-svcat/purging";

/** The bare group `services.k8s.aws` holds settings, which stand for nothing in AWS. */
export const kinds: KindMatcher = {
  apis: (served) => served.filter((api) => api.includes(`${suffix}/`)),
  match: (resource) => discoveredInstanceKind(resource, [finalizerOf(resource), purgingFinalizer]),
};

export function finalizerOf({ group, kind }: Pick<ServiceKind, "group" | "kind">): string {
  return `finalizers.${group}/${kind}`;
}

/** ACK updates and deletes a resource only while its object has the finalizer. */
export function isManaged({ kind, object }: Subject): boolean {
  return finalizersOf(object).includes(finalizerOf(kind));
}

/** `sqs`, `s3`. Each has a controller of its own. */
export function serviceOf({ group }: ServiceKind): string {
  return group.slice(0, -suffix.length);
}
