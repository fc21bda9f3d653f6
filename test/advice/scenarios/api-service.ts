import { expect } from "vitest";
import { defineKind, GROUP } from "../../../sandbox/api/kinds.ts";
import type { Scenarios } from "../scene.ts";

const apiService = defineKind("apiregistration.k8s.io/v1", "APIService", false);

/** Once the group is served again, kubectl still does not find its kinds in discovery. */
export const runOrder = 2;

export const scenarios: Scenarios = {
  "the server behind an aggregated API is gone": async ({ world, run, follow }) => {
    const name = `v1beta1.${GROUP}`;
    const change = (automanaged, service) =>
      world.api.patch(apiService, name, {
        metadata: { labels: { "kube-aggregator.kubernetes.io/automanaged": automanaged } },
        spec: { service },
      });
    const isServed = () => world.api.list("instance").then(Boolean, () => false);
    await change(null, { namespace: world.namespace, name: "gone", port: 443 });
    world.onCleanUp(async () => {
      await change("true", null);
      await expect.poll(isServed).toBe(true);
    });
    await expect.poll(isServed).toBe(false);

    const output = await run("get instances");
    expect([output.code, output.stderr]).toEqual([
      1,
      expect.stringContaining(`the APIService ${name} is unavailable`),
    ]);
    await follow(output, "See which Service", "ServiceNotFound");
  },
};
