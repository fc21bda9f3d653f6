import { formatDuration, parseDuration } from "../../../base/duration.ts";
import { isTrueAt, type Json, numberAt, objectAt, textAt, textsAt } from "../../../base/values.ts";
import type { ScopeName } from "../../../catalog/entries.ts";
import {
  apiVersionOf,
  coreKinds,
  type KubeObject,
  nameOf,
  namespaceOf,
  type ObjectRef,
} from "../../../k8s/objects.ts";
import { type PatchOperation, unchanged } from "../../../k8s/patch.ts";
import type { BrokerChange, BrokerRequest } from "../../interface/brokers.ts";
import type { ServiceKind, Subject } from "../../interface/kinds.ts";
import { clusterScope, namespaceScope } from "../kinds.ts";

export function brokerKind(scope: ScopeName): ServiceKind {
  return (scope === "cluster" ? clusterScope : namespaceScope).broker;
}

export function brokerManifest(request: BrokerRequest): KubeObject {
  const { name, namespace, auth, certificates, classRestrictions, planRestrictions, relistDuration } =
    request;
  const kind = brokerKind(request.scope);
  const some = (list: string[]): string[] | undefined => (list.length > 0 ? [...new Set(list)] : undefined);
  const restrictions = { serviceClass: some(classRestrictions), servicePlan: some(planRestrictions) };
  return {
    apiVersion: apiVersionOf(kind),
    kind: kind.kind,
    metadata: { name, namespace: kind.namespaced ? namespace : undefined },
    spec: {
      url: request.url,
      authInfo: auth && {
        [auth.method]: {
          secretRef: { name: auth.secret, namespace: kind.namespaced ? undefined : namespace },
        },
      },
      caBundle: certificates && Buffer.from(certificates).toString("base64"),
      insecureSkipTLSVerify: request.skipTls || undefined,
      catalogRestrictions: restrictions.serviceClass || restrictions.servicePlan ? restrictions : undefined,
      relistBehavior: request.relistBehavior === "manual" ? "Manual" : "Duration",
      relistDuration: relistDuration === undefined ? undefined : formatDuration(relistDuration),
    },
  };
}

export function changedBroker(
  { kind, object }: Subject,
  change: BrokerChange,
  fallback: string,
): { object: KubeObject; secret?: ObjectRef } {
  const { auth, certificates, skipTls, relistBehavior, relistDuration, clear } = change;
  const spec = { ...objectAt(object, "spec") };
  const [former] = Object.values(objectAt(spec, "authInfo") ?? {});
  const namespace =
    namespaceOf(object) ?? change.secretNamespace ?? textAt(former, "secretRef.namespace") ?? fallback;
  const scope = kind.namespaced ? "namespace" : "cluster";
  const url = change.url ?? textAt(spec, "url") ?? "";
  const given =
    objectAt(brokerManifest({ ...change, name: nameOf(object), namespace, scope, url }), "spec") ?? {};
  const rules = (field: string, flag: BrokerChange["clear"][number]): Json | undefined =>
    objectAt(given, "catalogRestrictions")?.[field] ??
    (clear.includes(flag) ? undefined : objectAt(spec, "catalogRestrictions")?.[field]);
  const serviceClass = rules("serviceClass", "class-restrictions");
  const servicePlan = rules("servicePlan", "plan-restrictions");
  // The webhook refuses certificates beside --skip-tls, so each takes the other's place.
  const replaces = {
    url: true,
    authInfo: auth || clear.includes("auth"),
    caBundle: certificates || skipTls || clear.includes("ca"),
    insecureSkipTLSVerify: certificates || skipTls !== undefined,
    relistBehavior: relistBehavior || relistDuration,
    relistDuration: relistBehavior === "manual" || relistDuration,
  };
  for (const [field, isReplaced] of Object.entries(replaces)) if (isReplaced) spec[field] = given[field];
  spec.catalogRestrictions = serviceClass || servicePlan ? { serviceClass, servicePlan } : undefined;
  const secret = auth && { kind: coreKinds.secret, namespace, name: auth.secret };
  return { object: { ...object, spec }, secret };
}

/** Each flag of `register`, as the broker has it. Equal settings read alike, however they were written. */
function flagsOf(broker: KubeObject): Record<string, string | undefined> {
  const secret = (method: string): string | undefined =>
    ["namespace", "name"]
      .flatMap((field) => textAt(broker, `spec.authInfo.${method}.secretRef.${field}`) ?? [])
      .join("/");
  const restrictions = (field: string): string =>
    textsAt(broker, `spec.catalogRestrictions.${field}`).sort().join(", ");
  const duration = parseDuration(textAt(broker, "spec.relistDuration") ?? "");
  const bundle = Buffer.from(textAt(broker, "spec.caBundle") ?? "", "base64").toString();
  return {
    "--url": textAt(broker, "spec.url"),
    "--basic-secret": secret("basic"),
    "--bearer-secret": secret("bearer"),
    "--ca": bundle
      .match(/-----BEGIN[^-]+-----[^-]+/g)
      ?.join("")
      .replace(/\s/g, ""),
    "--skip-tls": String(isTrueAt(broker, "spec.insecureSkipTLSVerify")),
    "--class-restrictions": restrictions("serviceClass"),
    "--plan-restrictions": restrictions("servicePlan"),
    "--relist-behavior": (textAt(broker, "spec.relistBehavior") ?? "duration").toLowerCase(),
    "--relist-duration": duration ? formatDuration(duration) : undefined,
  };
}

export function brokerDifferences(registered: KubeObject, manifest: KubeObject, isPast = false): string[] {
  const [before, after] = isPast ? ["was", "is"] : ["is", "would be"];
  const wanted = flagsOf(manifest);
  const show = (value: string | undefined): string => value?.replace(/\/\/[^/]*@/, "//***@") || "not set";
  return Object.entries(flagsOf(registered))
    .filter(([flag, value]) => value !== wanted[flag])
    .map(([flag, value]) =>
      flag === "--ca"
        ? "--ca: the certificates differ"
        : `${flag}: ${before} ${show(value)}, ${after} ${show(wanted[flag])}`,
    );
}

export function relist(broker: KubeObject): PatchOperation[] {
  const value = (numberAt(broker, "spec.relistRequests") ?? 0) + 1;
  return [...unchanged(broker), { op: "add", path: "/spec/relistRequests", value }];
}
