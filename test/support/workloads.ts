import { ignore } from "../../sandbox/api/client.ts";
import { defineKind } from "../../sandbox/api/kinds.ts";
import type { Json } from "../../sandbox/http.ts";
import type { World } from "./test-world.ts";

export const WORKLOADS = {
  Pod: defineKind("v1", "Pod", true),
  Deployment: defineKind("apps/v1", "Deployment", true),
  ReplicaSet: defineKind("apps/v1", "ReplicaSet", true),
  StatefulSet: defineKind("apps/v1", "StatefulSet", true),
  DaemonSet: defineKind("apps/v1", "DaemonSet", true),
  Job: defineKind("batch/v1", "Job", true),
  CronJob: defineKind("batch/v1", "CronJob", true),
};

const container = (fields: Json = {}): Json => ({ name: "app", image: "app", ...fields });

/** The part of a pod's spec that names a Secret, in each way that it can. */
export const using = {
  env: (name: string) => ({
    containers: [container({ env: [{ name: "A", valueFrom: { secretKeyRef: { name, key: "password" } } }] })],
  }),
  envFrom: (name: string) => ({ containers: [container({ envFrom: [{ secretRef: { name } }] })] }),
  init: (name: string) => ({
    initContainers: [container({ name: "init", envFrom: [{ secretRef: { name } }] })],
  }),
  volume: (secretName: string) => ({ volumes: [{ name: "v", secret: { secretName } }] }),
  projection: (name: string) => ({
    volumes: [{ name: "v", projected: { sources: [{ secret: { name } }] } }],
  }),
  pull: (name: string) => ({ imagePullSecrets: [{ name }] }),
};

/** Nothing runs it: the sandbox has no kubelet, and no controller makes its pods. */
export async function givenWorkload(
  world: World,
  kind: keyof typeof WORKLOADS,
  name: string,
  podSpec: Json,
  { owner, namespace = world.namespace, spec = {} }: { owner?: Json; namespace?: string; spec?: Json } = {},
): Promise<Json> {
  await world.api.create("serviceAccount", { metadata: { name: "default", namespace } }).catch(ignore(409));
  const pod = { containers: [container()], ...podSpec };
  const labels = { app: name };
  const job = { template: { spec: { ...pod, restartPolicy: "Never" } } };
  const specs = { Pod: pod, Job: job, CronJob: { schedule: "0 0 * * *", jobTemplate: { spec: job } } };
  const own = specs[kind] ?? {
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: pod },
  };
  const ownerReferences = owner && [
    {
      apiVersion: owner.apiVersion,
      kind: owner.kind,
      name: owner.metadata.name,
      uid: owner.metadata.uid,
      controller: true,
    },
  ];
  return world.api.create(WORKLOADS[kind], {
    metadata: { name, namespace, ownerReferences },
    spec: { ...own, ...spec },
  });
}
