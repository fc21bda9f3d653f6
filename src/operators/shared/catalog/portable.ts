// A portable manifest is a ServiceInstance or ServiceBinding as Service Catalog has them, on every operator.

import { Failure } from "../../../base/errors.ts";
import { groupBy } from "../../../base/group-by.ts";
import { inParallel } from "../../../base/in-parallel.ts";
import { memoize } from "../../../base/memoize.ts";
import { isObject, textAt, valueAt } from "../../../base/values.ts";
import type { ParameterInput } from "../../../catalog/parameters/input.ts";
import type { PlanQuery } from "../../../catalog/selection.ts";
import { unlessForbidden } from "../../../k8s/errors.ts";
import {
  coreKinds,
  isOfKind,
  type Kind,
  type KubeObject,
  nameOf,
  namespaceOf,
  type ObjectRef,
} from "../../../k8s/objects.ts";
import type { CachedReader, ReadSession } from "../../interface/reader.ts";
import { brokeredKinds } from "../objects.ts";
import { type PendingSecrets, secretKeysOf } from "../parameters/from-secrets.ts";

const { instanceKind, bindingKind } = brokeredKinds({
  group: "servicecatalog.k8s.io",
  version: "v1beta1",
  finalizers: [],
});
export const portableKinds = { instance: instanceKind, binding: bindingKind };

/** On what was made of a portable manifest for another operator, so that an upgrade stays with that operator. */
export const resolvedKey = "kubectl-svcat/resolved";

export const portableNameFields = {
  type: ["serviceType"],
  class: ["clusterServiceClassExternalName", "serviceClassExternalName"],
  plan: ["clusterServicePlanExternalName", "servicePlanExternalName"],
};

export function portableQueryIn(manifest: KubeObject): Pick<PlanQuery, "type" | "class" | "plan"> {
  const read = (fields: string[]): string | undefined =>
    fields.map((field) => textAt(manifest, `spec.${field}`)).find(Boolean);
  const { type, class: className, plan } = portableNameFields;
  return { type: read(type), class: read(className), plan: read(plan) };
}

export function noServiceNamed(): Failure {
  return new Failure("it names no service", {
    advice: [{ say: "Give spec.serviceType or spec.clusterServiceClassExternalName." }],
  });
}

export function notText(field: string): Failure {
  return new Failure(`spec.${field} is not text`, { advice: [{ say: "Put quotes around it." }] });
}

export function instanceNameIn(binding: KubeObject): string {
  const name = textAt(binding, "spec.instanceRef.name");
  if (name === undefined) throw new Failure("it names no instance in spec.instanceRef.name");
  return name;
}

export function parametersIn(manifest: KubeObject, validate: boolean): ParameterInput {
  const values = valueAt(manifest, "spec.parameters") ?? {};
  if (!isObject(values)) throw new Failure("spec.parameters does not hold names with values");
  return {
    documents: [{ from: "the manifest", values }],
    assignments: [],
    secrets: secretKeysOf(manifest),
    validate,
  };
}

/** The manifests that are applied together, and the cluster around them. */
export interface Surroundings {
  placeOf(manifest: KubeObject): string;
  beside(kind: Kind, namespace: string): KubeObject[];
  find(ref: ObjectRef & { namespace: string }): ReturnType<CachedReader["find"]>;
  /** Those that come with the manifests count before the cluster's. Each is fetched once. */
  secretsIn(namespace: string): Promise<PendingSecrets>;
}

const mostSingleReads = 20;

export function surroundingsOf(manifests: KubeObject[], session: ReadSession): Surroundings {
  const placeOf = (manifest: KubeObject): string => namespaceOf(manifest) ?? session.cluster.namespace;
  const byNamespace = groupBy(manifests, placeOf);
  const beside = (kind: Kind, namespace: string): KubeObject[] =>
    (byNamespace.get(namespace) ?? []).filter((other) => isOfKind(other, kind));
  const narrow = session.cachedReader();
  const wide = memoize((namespace: string) => {
    const named = Object.values(portableKinds).flatMap((kind) => beside(kind, namespace));
    return session.cachedReader({
      namespace,
      singleReads: named.length > mostSingleReads ? 0 : mostSingleReads,
    });
  });
  return {
    placeOf,
    beside,
    // A long stream is answered from lists, unless the user may only get.
    async find(ref) {
      const found = await wide(ref.namespace).find(ref);
      return found === "forbidden" ? narrow.find(ref) : found;
    },
    secretsIn: memoize(async (namespace: string) => {
      const secrets = new Map(beside(coreKinds.secret, namespace).map((secret) => [nameOf(secret), secret]));
      const named = (byNamespace.get(namespace) ?? []).flatMap(secretKeysOf).map(({ name }) => name);
      await inParallel([...new Set(named)], async (name) => {
        const ref = { kind: coreKinds.secret, namespace, name };
        const secret = secrets.get(name) ?? (await unlessForbidden(session.cluster.get(ref), undefined));
        if (secret !== undefined) secrets.set(name, secret);
      });
      return secrets;
    }),
  };
}

export function mayNotReadLive(plural: string, namespace: string): Failure {
  return new Failure(`you may not read ${plural} in namespace ${namespace}`, {
    advice: [{ say: "Ask for that right: without it, a live object could be given other defaults." }],
  });
}
