import { expect } from "vitest";
import { isFailed } from "../../support/conditions.ts";
import { deleteUntilGivenUp } from "../../support/retention.ts";
import type { Scenarios } from "../scene.ts";
import { annotate, givenBroker, givenFailed, gone, ready } from "../support.ts";

export const scenarios: Scenarios = {
  "retries are spent, or what they stored is damaged": async ({ world, follow, prepare, run }) => {
    const broker = await givenBroker(world);
    broker.answer({ provision: 400 });
    await givenFailed(world, "db");
    await annotate(world, "instance", "db", { "kubectl-svcat/retry-policy": "[" });
    await follow("retry --all", "Remove it", () => prepare("retry --all --dry-run"));
    await world.api.create("configMap", {
      metadata: { name: "odd", labels: { "kubectl-svcat/retry-spare": "true" } },
    });
    await follow("retry --all --dry-run", "Look at it", "name: odd");

    await prepare("retry --all --max-retries 1");
    await world.until(
      "instance",
      "db",
      (db) => isFailed(db) && db.status.observedGeneration === db.metadata.generation,
    );
    const spent = await run("retry --all --max-retries 1");
    broker.answer({});
    await follow(spent, "Once the cause is mended", ready(world, "instance", "db"));
  },

  "a retry could cost data": async ({ world, follow, run }) => {
    const broker = await givenBroker(world);
    await world.givenInstance("db");
    broker.answer({ provision: 400, update: 400 });
    await Promise.all(["old", "new"].map((name) => givenFailed(world, name, { externalID: `id-${name}` })));
    await world.api.patch("instance", "db", { spec: { parameters: { backup: true } } });
    await world.until("instance", "db", isFailed);
    const recreate = await run("retry instance/db --recreate");

    broker.answer({});
    await follow(recreate, "under the same ID", ready(world, "instance", "db"));
    await follow("retry instance/old", "If a service with this ID exists", gone(world, "instance", "old"));
    await follow("retry instance/new", "there is none", ready(world, "instance", "new"));
  },

  "the controller has given up": async ({ world, follow, run }) => {
    const broker = await givenBroker(world);
    broker.allow("deprovision");
    const { spec } = await world.givenInstance("db");
    broker.answer({ deprovision: { status: 500, description: "disk on fire" }, provision: 500 });
    await deleteUntilGivenUp(world, "instance", "db");
    const retryAll = await run("retry --all");

    await world.givenInstance("half", { wait: false });
    await world.until("instance", "half", ({ status }) => status?.orphanMitigationInProgress);
    await world.controller.pause();
    await world.api.patchStatus("instance", "half", { deprovisionStatus: "Failed" });
    await follow("retry instance/half", "what the broker said", "instance/half");
    world.controller.resume();

    broker.answer({});
    await follow(retryAll, "To delete it and its data", () =>
      expect(broker.holds(spec.externalID)).toBe(false),
    );
  },

  "a replacement goes wrong": async ({ world, follow, run, kubeconfigFor }) => {
    const broker = await givenBroker(world);
    broker.allow("deprovision");
    broker.answer({ provision: 400 });
    await Promise.all([givenFailed(world, "db"), givenFailed(world, "bare")]);
    broker.answer({});
    const proxy = await world.proxy();
    const kubeconfig = kubeconfigFor({ server: proxy.url });
    const isCreation = ({ method, path }) => method === "POST" && path.endsWith("/serviceinstances");

    proxy.intercept((request) => (isCreation(request) ? { status: 400 } : undefined));
    const refused = await run("retry instance/db --recreate", { kubeconfig });
    proxy.intercept();
    await follow(refused, "To create it from there", ready(world, "instance", "db"));

    // As a slow controller does, when it finishes the old deletion on the new object.
    proxy.intercept(async (request, forward) => {
      if (!isCreation(request)) return undefined;
      await forward();
      await ready(world, "instance", "bare")();
      await world.api.patch("instance", "bare", { metadata: { finalizers: null } });
      return "reset";
    });
    await follow("retry instance/bare --recreate", "To restore it", "set to delete", { kubeconfig });
  },
};
