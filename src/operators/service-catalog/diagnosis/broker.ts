import { type Advice, inNamespace, kubectl, svcat } from "../../../base/advice.ts";
import { withoutCredentials } from "../../../base/url.ts";
import { textAt } from "../../../base/values.ts";
import { isTerminating, type KubeObject, nameOf, namespaceOf } from "../../../k8s/objects.ts";
import type { Cause } from "../../interface/diagnosis.ts";
import type { Subject } from "../../interface/kinds.ts";
import type { Identity } from "../../interface/ledger.ts";
import { type CachedReader, visible } from "../../interface/reader.ts";
import type { Status } from "../../interface/status.ts";
import { argumentsFor } from "../../shared/naming.ts";
import { authSecretOf, type Lineage, offeringRefOf } from "../references.ts";
import { externalIdOf } from "../state.ts";
import { statusOf } from "../status.ts";
import { explainReason, remedyForCall } from "./reasons.ts";

/** Reasons under which the controller reports a call to the broker that it will repeat. */
const failedCalls = new Set([
  "ProvisionCallFailed",
  "ErrorCallingProvision",
  "UpdateInstanceCallFailed",
  "ErrorCallingUpdateInstance",
  "DeprovisionCallFailed",
  "BindCallFailed",
  "UnbindCallFailed",
  "ErrorPollingLastOperation",
  "OrphanMitigationFailed",
  "OrphanMitigationSuccessful",
  "ServiceBindingNeedsOrphanMitigation",
  "StartingInstanceOrphanMitigation",
]);

export async function diagnoseBroker(resource: Subject, reader: CachedReader): Promise<Cause | undefined> {
  const status = statusOf(resource);
  if (isTerminating(resource.object)) return explainReason(status);
  const isFailing = status.phase === "retrying" || status.phase === "failed";
  return (
    (await authSecretGone(resource, reader)) ??
    explainReason(status) ??
    (isFailing ? failing(resource, status.message) : undefined)
  );
}

/** The class or the broker behind an instance is gone, so the controller can do nothing for it or its bindings. */
export function deregistered(
  instance: KubeObject,
  { scope, brokerName, ...lineage }: Lineage,
): Cause | undefined {
  const ref = offeringRefOf(instance);
  const wasResolved = textAt(instance, `spec.${scope.classField}Ref.name`) !== undefined;
  if (ref === undefined || !wasResolved || lineage.broker !== undefined) return undefined;
  const className = textAt(instance, `spec.${scope.classField}ExternalName`) ?? ref.class.name;
  const what = brokerName === undefined ? `the broker of class ${className}` : `broker ${brokerName}`;
  const where = ref.class.namespace === undefined ? ["--scope", "cluster"] : inNamespace(ref.class.namespace);
  const register = (say: string, name: string, url: string): Advice[] => [
    { say, run: svcat("register", name, "--url", url, ...where) },
  ];
  const effect = isTerminating(instance)
    ? "the deletion of its data goes ahead"
    : "the controller carries on";
  const isOurs = ({ broker, ids }: Identity): boolean =>
    brokerName === undefined
      ? [ids.service_id, ids.class_kube_name].includes(ref.class.name) ||
        (ids.instance_id !== undefined && ids.instance_id === externalIdOf(instance))
      : broker?.name === brokerName;
  return {
    code: "broker-deregistered",
    summary: `${what} is no longer registered`,
    culprit: `${what} ${ref.class.namespace ?? ""}`,
    advice: register(`Register it again, and ${effect}:`, brokerName ?? "NAME", "URL"),
    recall(recorded) {
      const known = recorded
        .filter(isOurs)
        .flatMap(({ broker }) => (broker?.name && broker.url ? [broker] : []));
      const [{ name, url } = {}] = known;
      // Where the records disagree, a guess could send the cluster's requests to a stranger.
      if (!name || !url || known.some((other) => other.name !== name || other.url !== url)) return undefined;
      return register(
        `Register it again, and ${effect}. Check this address from the ledger, and add its login:`,
        name,
        url,
      );
    },
  };
}

/** For an instance or binding with work outstanding: whether it is the broker that holds it up. */
export async function blockingBroker(
  lineage: Lineage,
  status: Status,
  reader: CachedReader,
): Promise<Cause | undefined> {
  const object = visible(lineage.broker);
  const broker = object && { kind: lineage.scope.broker, object };
  const words = status.reason === "OrphanMitigationSuccessful" ? undefined : status.message;
  if (broker === undefined) {
    if (!failedCalls.has(status.reason)) return undefined;
    const say = remedyForCall(words) ?? "Ask whoever runs the broker to fix it; the controller keeps trying.";
    const advice = [{ say }];
    return { code: "broker-failing", summary: "the broker refuses or is down", words, advice };
  }
  const secretGone = await authSecretGone(broker, reader);
  if (secretGone) return { ...secretGone, blockedBy: [broker] };
  // A controller that cannot log in to the broker writes nothing on the instance.
  const isSilent =
    (status.unseen === true || status.reason === "ReferencesNonexistentBroker") &&
    statusOf(broker).phase === "retrying";
  if (!failedCalls.has(status.reason) && !isSilent) return undefined;
  return { ...failing(broker, isSilent ? undefined : words), blockedBy: [broker], transient: isSilent };
}

function culpritFor(broker: KubeObject): string {
  return `broker ${namespaceOf(broker) ?? ""}/${nameOf(broker)}`;
}

function failing(broker: Subject, words: string | undefined): Cause {
  const { object } = broker;
  const url = withoutCredentials(textAt(object, "spec.url") ?? "its address");
  const remedy = remedyForCall(words);
  const [, ...place] = argumentsFor(broker);
  return {
    code: "broker-failing",
    summary: `broker ${nameOf(object)} refuses or is down`,
    culprit: `${culpritFor(object)}${remedy ?? ""}`,
    words,
    speaker: nameOf(object),
    advice: [
      { say: remedy ?? `Fix the broker at ${url}; the controller keeps trying.` },
      {
        say: "To see whether it answers:",
        run: svcat("sync", "broker", nameOf(object), ...place, "--wait"),
      },
    ],
  };
}

async function authSecretGone(broker: Subject, reader: CachedReader): Promise<Cause | undefined> {
  const { object } = broker;
  const secret = authSecretOf(object);
  if (secret === undefined || (await reader.find(secret)) !== undefined) return undefined;
  const keys = textAt(object, "spec.authInfo.bearer.secretRef.name") ? ["token"] : ["username", "password"];
  const literals = keys.map((key) => `--from-literal=${key}=${key.toUpperCase()}`);
  return {
    code: "broker-secret-missing",
    summary: `the Secret ${secret.namespace}/${secret.name}, which logs in to broker ${nameOf(object)}, is gone`,
    culprit: culpritFor(object),
    advice: [
      {
        say: "Restore the Secret:",
        run: kubectl(
          "create",
          "secret",
          "generic",
          secret.name,
          ...inNamespace(secret.namespace),
          ...literals,
        ),
      },
    ],
  };
}
