import { mkdirSync } from "node:fs";
import { Agent } from "node:https";
import { resolve } from "node:path";
import { finished } from "node:stream/promises";
import pMap from "p-map";
import { writeKubeconfig } from "../sandbox/api/kubeconfig.ts";
import { open, send } from "../sandbox/http.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import { eventually } from "../sandbox/waiting.ts";
import { SVCAT } from "../test/support/cli.ts";
import { type RecordingProxy, startProxy } from "../test/support/proxy.ts";
import { Fixtures, INSTANCES_PER_NAMESPACE, namespaceOf, type Size, sizeAt, times } from "./fixtures.ts";
import { type Launch, launcher } from "./measure.ts";
import type { Finding } from "./report.ts";

/** As many as the CLI opens for bulk work. */
export const CONNECTIONS = 16;
/** The scale at which a cluster has one namespace of instances. */
export const ONE_NAMESPACE = 0.01;

export interface Bench {
  sandbox: Sandbox;
  fixtures: Fixtures;
  scale: number;
  size: Size;
  rounds: number;
  home: string;
  launch: Launch;
  ours: string[];
  kubectl: string[];
  /** Go svcat, when SVCAT_PEER gives it. */
  peer?: string[];
}

export type Scenario = (bench: Bench) => Promise<Finding | Finding[]>;

export async function fill(sandbox: Sandbox, scale: number, rounds: number): Promise<Bench> {
  const { api, etcd, workspace, programs } = sandbox;
  const size = sizeAt(scale);
  const fixtures = await Fixtures.sample(sandbox);
  const namespaces = times(size.instances / INSTANCES_PER_NAMESPACE, (index) =>
    namespaceOf(index * INSTANCES_PER_NAMESPACE),
  );
  await pMap(namespaces, (name) => api.create("namespace", { metadata: { name } }), {
    concurrency: CONNECTIONS,
  });
  await etcd.put(times(size.classes, (index) => fixtures.class(index)));
  await etcd.put(times(size.plans, (index) => fixtures.plan(index)));
  await etcd.put(times(size.instances, (index) => fixtures.instance(index, size)));
  await untilCached(sandbox, namespaceOf(size.instances - 1), INSTANCES_PER_NAMESPACE);

  const home = workspace.path("home");
  mkdirSync(home);
  const launch = await launcher(home, writeKubeconfig(workspace.path("kubeconfig"), api.access));
  const peer = process.env.SVCAT_PEER ? [resolve(process.env.SVCAT_PEER)] : undefined;
  return {
    sandbox,
    fixtures,
    scale,
    size,
    rounds,
    home,
    launch,
    peer,
    ours: [SVCAT],
    kubectl: [programs.kubectl],
  };
}

/** Waits for the API server's cache to hold what was put in etcd. */
export async function untilCached({ api }: Sandbox, namespace: string, count: number): Promise<void> {
  const path = `${api.path("instance", "", { namespace })}?resourceVersion=0`;
  await eventually(
    `${count} instances in ${namespace}`,
    async () => (await api.request("GET", path)).items.length === count,
    120_000,
  );
}

/** Fetches a list from the API server's cache over a new connection, and throws it away unread. */
export async function drain({ api: { access } }: Sandbox, path: string): Promise<void> {
  const headers = { authorization: `Bearer ${access.token}` };
  const response = await open(`${access.server}${path}?resourceVersion=0`, {
    headers,
    ca: access.certificate,
    agent: false,
  });
  if (response.statusCode !== 200) throw new Error(`GET ${path} answered ${response.statusCode}`);
  await finished(response.resume());
}

/** Requests with no client library in the way, over connections that stay open. */
export function bareClient({
  api: { access },
}: Sandbox): (method: string, path: string, body?: unknown) => Promise<void> {
  const agent = new Agent({ ca: access.certificate, keepAlive: true });
  return async (method, path, body) => {
    const patch = method === "PATCH" && { "content-type": "application/json-patch+json" };
    const headers = { authorization: `Bearer ${access.token}`, ...patch };
    const { status } = await send(access.server + path, { method, body, headers, agent });
    if (status >= 400 && !(method === "GET" && status === 404))
      throw new Error(`${method} ${path} answered ${status}`);
  };
}

/** A proxy in front of the API server, and the environment that sends a program through it. */
export async function behindProxy({
  api,
  tls,
  workspace,
}: Sandbox): Promise<RecordingProxy & { env: NodeJS.ProcessEnv }> {
  const proxy = await startProxy(api.access.server, tls);
  const kubeconfig = writeKubeconfig(workspace.path("proxied"), { ...api.access, server: proxy.url });
  return { ...proxy, env: { KUBECONFIG: kubeconfig } };
}
