// The built-in kinds that run pods, and what a pod's spec says of Secrets.

import { isObject, type JsonObject, objectAt, objectsAt, textAt } from "../base/values.ts";
import type { Kind, KubeObject } from "./objects.ts";

export interface WorkloadKind extends Kind {
  /** The dotted path to the spec of its pods. */
  podSpec: string;
}

function workloadKind(group: string, kind: string, podSpec = "spec.template.spec"): WorkloadKind {
  return { group, version: "v1", kind, plural: `${kind.toLowerCase()}s`, namespaced: true, podSpec };
}

export const workloadKinds = {
  pod: workloadKind("", "Pod", "spec"),
  deployment: workloadKind("apps", "Deployment"),
  statefulSet: workloadKind("apps", "StatefulSet"),
  daemonSet: workloadKind("apps", "DaemonSet"),
  replicaSet: workloadKind("apps", "ReplicaSet"),
  cronJob: workloadKind("batch", "CronJob", "spec.jobTemplate.spec.template.spec"),
  job: workloadKind("batch", "Job"),
  replicationController: workloadKind("", "ReplicationController"),
} as const;

export function hasPodEnded(pod: KubeObject): boolean {
  return ["Succeeded", "Failed"].includes(textAt(pod, "status.phase") ?? "");
}

/** The kubelet keeps a `volume` up to date. A container reads `env` and `envFrom` only when it starts. */
export type SecretUse = "env" | "envFrom" | "volume" | "imagePullSecrets";

/** Each time that the object's pod spec names a Secret. */
export function secretUsesOf(kind: WorkloadKind, object: KubeObject): [name: string, use: SecretUse][] {
  const spec = objectAt(object, kind.podSpec);
  const uses: [string, SecretUse][] = [];
  const add = (use: SecretUse, entries: JsonObject[], path: string): void => {
    for (const entry of entries) {
      const name = textAt(entry, path);
      if (name !== undefined) uses.push([name, use]);
    }
  };
  for (const container of containerLists.flatMap((list) => objectsAt(spec, list))) {
    add("env", objectsAt(container, "env"), "valueFrom.secretKeyRef.name");
    add("envFrom", objectsAt(container, "envFrom"), "secretRef.name");
  }
  for (const volume of objectsAt(spec, "volumes")) {
    const sources = Object.values(volume).filter(isObject);
    for (const path of volumeSecrets) add("volume", sources, path);
    add("volume", objectsAt(volume, "projected.sources"), "secret.name");
  }
  add("imagePullSecrets", objectsAt(spec, "imagePullSecrets"), "name");
  return uses;
}

const containerLists = ["containers", "initContainers", "ephemeralContainers"];
/** The first is a Secret volume's. Storage drivers log in with the others. */
const volumeSecrets = ["secretName", "secretRef.name", "nodePublishSecretRef.name"];
