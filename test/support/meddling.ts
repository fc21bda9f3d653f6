import type { World } from "./test-world.ts";

const expired = { type: "ERROR", object: { kind: "Status", code: 410, reason: "Expired" } };

/**
 * Options for a run during which `meddle` happens, once it has listed a terminating object and before it watches
 * that. With `relists`, the watch is lost, so the run never sees how the object ended.
 */
export async function meanwhile(world: World, kind, name, meddle: () => unknown, { relists = false } = {}) {
  const proxy = await world.proxy();
  proxy.intercept(async ({ isWatch }) => {
    if (!isWatch || !(await world.api.get(kind, name))?.metadata.deletionTimestamp) return undefined;
    proxy.intercept();
    await meddle();
    return relists ? { status: 200, body: `${JSON.stringify(expired)}\n` } : undefined;
  });
  return { kubeconfig: proxy.kubeconfig };
}

export const stripFinalizers = (world: World, kind, name) =>
  world.api.patch(kind, name, { metadata: { finalizers: null } });
