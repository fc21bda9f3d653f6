// A stopped controller writes nothing, so its objects go on looking healthy.

import { kubectl } from "../../../base/advice.ts";
import { minute } from "../../../base/duration.ts";
import { numberAt } from "../../../base/values.ts";
import { unlessForbidden } from "../../../k8s/errors.ts";
import {
  conditionOf,
  isTerminating,
  type KubeObject,
  nameOf,
  qualifiedPlural,
} from "../../../k8s/objects.ts";
import { workloadKinds } from "../../../k8s/workloads.ts";
import type { AuditFinding, Cause } from "../../interface/diagnosis.ts";
import type { Subject } from "../../interface/kinds.ts";
import { type CachedReader, visible } from "../../interface/reader.ts";
import { kubectlOn } from "../../shared/objects.ts";
import { crdKind, providerKind } from "../kinds.ts";
import { lastWrittenAt } from "../status.ts";

/** A running controller answers within seconds. */
export function isOverdue({ object }: Subject, { now }: CachedReader): boolean {
  return now - lastWrittenAt(object) > minute;
}

/** For an object whose latest request has had no answer. */
export async function silence(subject: Subject, reader: CachedReader): Promise<Cause | undefined> {
  const { kind } = subject;
  const name = qualifiedPlural(kind);
  // Removing a provider deletes its CRDs, and with them every object.
  const crd = await reader.remote(`crossplane crd ${name}`, (cluster) =>
    unlessForbidden(cluster.get({ kind: crdKind, name }, { metadataOnly: true }), undefined),
  );
  if (crd && isTerminating(crd) && !kind.isComposite) {
    return {
      code: "provider-removed",
      summary: `the provider of ${kind.group} was removed before its resources, and its CRDs are being deleted`,
      culprit: `crossplane provider ${kind.group}`,
      advice: [
        { say: "Only the provider can delete the real resources. To have it do so, install it again." },
      ],
    };
  }
  if (!isOverdue(subject, reader)) return undefined;
  const who = kind.isComposite ? "Crossplane itself" : `the provider of ${kind.group}`;
  return {
    code: "controller-not-acting",
    summary: `${who} has stopped, or is not installed: it has not acted on the request`,
    culprit: `crossplane ${who}`,
    advice: [{ say: "Check that its pod is running, and read its log:", run: kubectl("get", "pods", "-A") }],
  };
}

function stoppedProvider(provider: KubeObject): AuditFinding[] {
  const healthy = conditionOf(provider, "Healthy");
  if (healthy?.status !== "False") return [];
  const run = kubectlOn({ kind: providerKind, object: provider }, "describe");
  const summary = "it is not healthy, so its resources are not reconciled, whatever their status says";
  const cause = {
    code: "provider-unhealthy",
    summary,
    words: healthy.message,
    advice: [{ say: "See why:", run }],
  };
  return [{ subject: `provider/${nameOf(provider)}`, cause }];
}

function stoppedCore(deployment: KubeObject): AuditFinding[] {
  if (numberAt(deployment, "status.availableReplicas")) return [];
  const run = kubectlOn({ kind: workloadKinds.deployment, object: deployment }, "describe");
  const summary =
    "no pod is available, so composites and claims are not reconciled, whatever their status says";
  const cause = { code: "controller-stopped", summary, advice: [{ say: "See why it has none:", run }] };
  return [{ subject: "deployment/crossplane", cause }];
}

/** Most users may read neither, and then only an unanswered request shows a stopped controller. */
export async function audit(reader: CachedReader): Promise<AuditFinding[]> {
  const [providers, cores] = await Promise.all([
    reader.all(providerKind, undefined),
    reader.all(workloadKinds.deployment, undefined, "metadata.name=crossplane"),
  ]);
  return [
    ...(visible(cores) ?? []).flatMap(stoppedCore),
    ...(visible(providers) ?? []).flatMap(stoppedProvider),
  ];
}
