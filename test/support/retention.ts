import { expect } from "vitest";
import { FINALIZER } from "../../sandbox/api/kinds.ts";
import type { ProxiedRequest } from "./proxy.ts";
import { isFailed, type World } from "./world.ts";

export { FINALIZER };

export const withoutFinalizer = { metadata: { finalizers: null } };

export function finalizersOf(object) {
  return object.metadata.finalizers ?? [];
}

/** Runs a command that has to succeed. */
export async function succeed(world: World, args, options?) {
  const result = await world.svcat(args, options);
  expect(result.code, `svcat ${args}\n${result.stderr}`).toBe(0);
  return result;
}

export async function records(world: World) {
  const configMaps = await world.api.list("configMap", { namespace: "svcat-ledger" });
  return configMaps.flatMap(({ data }) => (data?.["record.json"] ? [JSON.parse(data["record.json"])] : []));
}

export async function openRecords(world: World) {
  return (await records(world)).filter((record) => record.closed === undefined);
}

/** A retained instance whose object is then deleted. Returns it as it was. */
export async function givenOrphan(world: World, name = "db", options = {}) {
  const instance = await world.givenInstance(name, options);
  const { namespace } = instance.metadata;
  await succeed(world, `set deletion-policy instance/${name} retain -n ${namespace}`);
  await world.api.delete("instance", name, { namespace });
  return instance;
}

/** Runs a command, and kills it as soon as the first write that `isFatal` picks has landed. */
export async function killAfter(world: World, args: string, isFatal: (write: ProxiedRequest) => boolean) {
  const proxy = await world.proxy();
  const running = world.start(args, { kubeconfig: proxy.kubeconfig });
  proxy.intercept(async (request, forward) => {
    if (!request.isWrite || !isFatal(request)) return undefined;
    if (((await forward()).statusCode ?? 500) >= 300) return undefined;
    running.kill("SIGKILL");
    return "hang";
  });
  const { code, stderr } = await running.result;
  expect(code, `svcat ${args} was to be killed\n${stderr}`).toBe(137);
}

/** Runs a command, and returns the writes that it sent too. */
export async function recorded(world: World, args: string) {
  const proxy = await world.proxy();
  const result = await world.svcat(args, { kubeconfig: proxy.kubeconfig });
  return { ...result, writes: proxy.requests.filter((request) => request.isWrite) };
}

/** A user who may use instances and bindings but not write their status, and may read the catalog. */
export function developer(world: World) {
  return world.userWith([
    {
      resources: ["serviceinstances", "servicebindings"],
      verbs: ["get", "list", "watch", "create", "patch", "delete"],
      namespace: world.namespace,
    },
    {
      resources: ["clusterserviceclasses", "clusterserviceplans", "serviceclasses", "serviceplans"],
      verbs: ["get", "list"],
    },
  ]);
}

/** A kubeconfig for two runs, which holds the first such write until the second has come too. */
export async function inStep(world: World, isAwaited: (write: ProxiedRequest) => boolean) {
  const proxy = await world.proxy();
  let release: (() => void) | undefined;
  proxy.intercept(async (request) => {
    if (!request.isWrite || !isAwaited(request)) return undefined;
    if (release) release();
    else
      await new Promise<void>((resolve) => {
        release = resolve;
      });
  });
  return proxy.kubeconfig;
}

export async function givenFailed(world, name, options = {}) {
  await world.givenInstance(name, { ...options, wait: false });
  return world.until("instance", name, (object) => isFailed(object) && !object.status.currentOperation);
}

/** The broker must be refusing the deletion. */
export async function deleteUntilGivenUp(world, kind: "instance" | "binding", name: string) {
  await world.api.delete(kind, name);
  await world.until(kind, name, ({ status }) => status?.operationStartTime);
  // This stands in for seven days, and is repeated because the controller may write over it.
  const outcome = async () => {
    const { status } = await world.api.get(kind, name);
    if (status.operationStartTime > "2021")
      await world.api.patchStatus(kind, name, { operationStartTime: "2020-01-01T00:00:00Z" });
    return status[kind === "instance" ? "deprovisionStatus" : "unbindStatus"];
  };
  await expect.poll(outcome, { timeout: 30_000, interval: 300 }).toBe("Failed");
}
