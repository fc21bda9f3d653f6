import { textAt } from "../../base/values.ts";
import { isTerminating, type Kind, namespaceOf } from "../../k8s/objects.ts";
import type { Cause } from "../interface/diagnosis.ts";
import type { Subject } from "../interface/kinds.ts";
import { type CachedReader, visible } from "../interface/reader.ts";
import { mendAsReported } from "../shared/causes.ts";
import { type KnownError, networkErrors, refined } from "../shared/known-errors.ts";
import { keepAdvice, type OwnProcedures } from "../shared/read-only.ts";
import { status } from "./status.ts";

export const policyKey = "cnrm.cloud.google.com/deletion-policy";

export const procedures: OwnProcedures = {
  keep: `${policyKey}=abandon`,
  caution:
    "That needs a running controller. Do not edit the finalizers: removing only deletion-defender starts the deletion.",
  adopt:
    "Apply a manifest with the resource's spec.resourceID. Config Connector then updates the resource to match it.",
  retry: "Change the annotation cnrm.cloud.google.com/reconcile-interval-in-seconds, which starts a pass.",
};

function coreKind(kind: string, namespaced: boolean): Kind {
  const group = "core.cnrm.cloud.google.com";
  return { group, version: "v1beta1", kind, plural: `${kind.toLowerCase()}s`, namespaced };
}

export const connectorKind = coreKind("ConfigConnector", false);
export const contextKind = coreKind("ConfigConnectorContext", true);

const summaries: Record<string, string> = {
  DeleteFailed: "Google Cloud refuses the deletion",
  UpdateFailed: "Google Cloud refuses its spec",
  DependencyNotFound: "an object that its spec refers to does not exist",
  DependencyInvalid: "an object that its spec refers to is not usable",
  ManagementConflict: "another object, perhaps in another cluster, manages the same resource",
};

const knownErrors: KnownError[] = [
  [
    /Error 40[13]|PERMISSION_DENIED|PermissionDenied|invalid_grant|cannot fetch token/,
    "Google Cloud denies the controller's service account",
    "Restore that account, its Workload Identity binding and its roles.",
  ],
  ...networkErrors("Google Cloud"),
];

export async function diagnose(subject: Subject, reader: CachedReader): Promise<Cause | undefined> {
  const { phase, reason, message: words } = status(subject);
  if (phase === "ready") return undefined;
  const blocked = await blockedBySettings(subject, reason === "Unmanaged", reader);
  const summary = Object.hasOwn(summaries, reason) ? summaries[reason] : undefined;
  if (blocked || summary === undefined) return blocked;
  const instead = isTerminating(subject.object) ? keepAdvice(procedures, subject) : [];
  const cause = refined({ code: "retrying", summary, words, advice: [mendAsReported] }, knownErrors);
  return { ...cause, advice: [...cause.advice, ...instead] };
}

/** In namespaced mode, which is the default, a namespace has a controller only while it has a context. */
async function blockedBySettings(
  { object }: Subject,
  isUnmanaged: boolean,
  reader: CachedReader,
): Promise<Cause | undefined> {
  const namespace = namespaceOf(object) ?? "default";
  const [connectors, contexts] = await Promise.all([
    reader.all(connectorKind, undefined),
    reader.all(contextKind, namespace),
  ]);
  const [connector, context] = [visible(connectors)?.[0], visible(contexts)?.[0]];
  const isNamespaced = textAt(connector, "spec.mode") !== "cluster";
  const isMissing = contexts !== "forbidden" && context === undefined;
  if (isUnmanaged ? context === undefined : connector && isNamespaced && isMissing) {
    return {
      code: "context-missing",
      summary: `namespace ${namespace} has no ConfigConnectorContext, so no controller acts on its objects`,
      culprit: `context ${namespace}`,
      advice: [
        {
          say: "Create the ConfigConnectorContext again. A terminating namespace takes no new objects, so delete the context last.",
        },
      ],
    };
  }
  const decides = isNamespaced && textAt(context, "spec.actuationMode") ? context : connector;
  if (textAt(decides, "spec.actuationMode") !== "Paused") return undefined;
  const setting =
    decides === context ? `ConfigConnectorContext of namespace ${namespace}` : "ConfigConnector";
  return {
    code: "paused",
    summary: `the ${setting} has actuationMode Paused, which holds up deletions too`,
    culprit: `pause ${setting}`,
    advice: [
      { say: "Set spec.actuationMode to Reconciling. Pending deletions then go through, data and all." },
    ],
  };
}
