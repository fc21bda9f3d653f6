// The cost report over the whole cluster, with a binding and a Pod for each instance.
import { defineKind } from "../sandbox/api/kinds.ts";
import type { Json } from "../sandbox/http.ts";
import { eventually } from "../sandbox/waiting.ts";
import { type Bench, behindProxy, drain, type Scenario } from "./bench.ts";
import { INSTANCES_PER_NAMESPACE, namespaceOf, times } from "./fixtures.ts";
import { checked, race, timed } from "./measure.ts";
import { FLOOR, KUBECTL, OURS, timeWithin } from "./report.ts";

const POD = defineKind("v1", "Pod", true);
const KINDS = ["serviceinstance", "servicebinding", POD];

export const usage: Scenario = async (bench) => {
  const { sandbox, size, launch, ours, kubectl, rounds } = bench;
  const report = [...ours, "usage", "-A"];
  const proxy = await behindProxy(sandbox);
  const countRequests = async (): Promise<number> => {
    checked(await launch(report, proxy.env));
    return proxy.requests.splice(0).length;
  };
  try {
    await addConsumers(bench, 0, size.instances);
    const paths = KINDS.map((kind) => sandbox.api.path(kind, "", { allNamespaces: true }));
    const results = await race(
      {
        [OURS]: async () => {
          const run = checked(await launch(report), size.instances);
          const used = run.stdout.match(/ pod\/app-\d+ /g)?.length;
          if (used !== size.instances) throw new Error(`Only ${used} services were reported as used.`);
          return run;
        },
        [KUBECTL]: async () =>
          checked(
            await launch([...kubectl, "get", "serviceinstance,servicebinding,pod", "-A"]),
            3 * size.instances,
          ),
        [FLOOR]: () => timed(() => Promise.all(paths.map((path) => drain(sandbox, path)))),
      },
      rounds,
    );
    const before = await countRequests();
    await addNamespaces(bench);
    const after = await countRequests();
    return {
      title: `\`usage -A\`, ${size.instances} each of instances, bindings and Pods`,
      results,
      goals: [
        timeWithin(results, KUBECTL, 1),
        {
          what: "Peak memory in MB",
          value: results.get(OURS)?.megabytes ?? Number.NaN,
          bound: "under",
          limit: 400,
        },
        {
          what: `Extra requests for ${MORE_NAMESPACES} more namespaces`,
          value: after - before,
          bound: "at most",
          limit: 0,
        },
      ],
      notes: [`It made ${before} and ${after} requests.`],
    };
  } finally {
    await proxy.stop();
    const added = extraNamespaces(bench).map((name) => `servicecatalog.k8s.io/serviceinstances/${name}`);
    await sandbox.etcd.deleteUnder("pods", "servicecatalog.k8s.io/servicebindings", ...added);
  }
};

const MORE_NAMESPACES = 20;

function extraNamespaces({ size }: Bench): string[] {
  return times(MORE_NAMESPACES, (index) => namespaceOf(size.instances + index * INSTANCES_PER_NAMESPACE));
}

/** Each with one instance, its binding and its Pod. */
async function addNamespaces(bench: Bench): Promise<void> {
  const { sandbox, fixtures, size } = bench;
  for (const [position, name] of extraNamespaces(bench).entries()) {
    const index = size.instances + position * INSTANCES_PER_NAMESPACE;
    await sandbox.api.create("namespace", { metadata: { name } });
    await sandbox.etcd.put([fixtures.instance(index, size)]);
    await addConsumers(bench, index, 1);
  }
}

async function addConsumers(
  { sandbox: { api, etcd }, fixtures }: Bench,
  first: number,
  count: number,
): Promise<void> {
  await etcd.put(times(count, (offset) => fixtures.binding(first + offset)));
  await etcd.put(times(count, (offset) => podFor(first + offset)));
  const namespace = namespaceOf(first + count - 1);
  for (const kind of KINDS) {
    const path = `${api.path(kind, "", { namespace })}?resourceVersion=0`;
    const expected = Math.min(count, INSTANCES_PER_NAMESPACE);
    await eventually(
      `${path} to be cached`,
      async () => (await api.request("GET", path)).items.length === expected,
      120_000,
    );
  }
}

/** Running, with about as many fields as a Deployment's pod has. */
function podFor(index: number): Json {
  const startedAt = "2026-01-01T00:00:00Z";
  const image = "registry.example.com/shop/app:1.42.0";
  const secretKeyRef = { name: `db-${index}`, key: "password" };
  const container = {
    name: "app",
    image,
    ports: [{ containerPort: 8080 }],
    env: [
      ...times(8, (number) => ({ name: `SETTING_${number}`, value: `the value of setting ${number}` })),
      { name: "DB_PASSWORD", valueFrom: { secretKeyRef } },
    ],
    resources: { requests: { cpu: "100m", memory: "128Mi" }, limits: { memory: "256Mi" } },
    readinessProbe: { httpGet: { path: "/ready", port: 8080 } },
    volumeMounts: [
      { name: "token", mountPath: "/var/run/secrets/kubernetes.io/serviceaccount", readOnly: true },
    ],
  };
  const token = {
    projected: {
      sources: [{ serviceAccountToken: { path: "token" } }, { configMap: { name: "kube-root-ca.crt" } }],
    },
  };
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: {
      name: `app-${index}`,
      namespace: namespaceOf(index),
      uid: `00000000-0000-4000-8000-${String(index).padStart(12, "0")}`,
      creationTimestamp: startedAt,
      labels: { "app.kubernetes.io/name": "app", "pod-template-hash": "5d8f7c9b64" },
    },
    spec: {
      nodeName: `node-${index % 200}`,
      containers: [container],
      volumes: [{ name: "token", ...token }],
    },
    status: {
      phase: "Running",
      startTime: startedAt,
      conditions: ["Initialized", "Ready", "ContainersReady", "PodScheduled"].map((type) => ({
        type,
        status: "True",
        lastTransitionTime: startedAt,
      })),
      containerStatuses: [
        {
          name: "app",
          image,
          imageID: `${image}@sha256:${"0".repeat(64)}`,
          ready: true,
          started: true,
          restartCount: 0,
          state: { running: { startedAt } },
        },
      ],
    },
  };
}
