import { expect } from "vitest";
import type { World } from "./world.ts";

/** `resolve` reads no more for many manifests than for a few, and says once why it chose a plan. */
export async function expectFlatResolve(world: World, flags: string, planName: string): Promise<void> {
  const proxy = await world.proxy();
  const manifest = (_, index) =>
    `apiVersion: servicecatalog.k8s.io/v1beta1\nkind: ServiceInstance\nmetadata: {name: db${index}}\nspec: {serviceType: mysql}\n`;
  const requestsFor = async (length) => {
    const stdin = Array.from({ length }, manifest).join("---\n");
    const { code, stdout, stderr } = await world.svcat(`resolve ${flags}`.trim(), { ...proxy, stdin });
    expect(code, stderr).toBe(0);
    expect(stdout.split(`: ${planName}\n`)).toHaveLength(length + 1);
    expect(stderr.match(/Using plan/g)).toHaveLength(1);
    return proxy.requests.splice(0).length;
  };
  expect(await requestsFor(60)).toBe(await requestsFor(30));
}
