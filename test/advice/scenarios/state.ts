import { expect } from "vitest";
import { BTP } from "../../../sandbox/operators/crds.ts";
import { hasReason } from "../../support/conditions.ts";
import type { Scenarios } from "../scene.ts";
import { givenBroker, givenOrphan, gone, noLonger, ready, startBtp } from "../support.ts";

export const scenarios: Scenarios = {
  "a plan change was refused, and a Secret was deleted": async ({ world, follow, prepare }) => {
    const broker = await givenBroker(world);
    await world.givenInstance("db");
    await world.givenBinding("app", "db");
    await world.api.delete("secret", "app");
    await follow("doctor", "Bind again", async () =>
      expect(await world.api.get("secret", "app")).toBeDefined(),
    );

    broker.answer({ update: 400 });
    await prepare("update instance db --plan premium");
    await world.until("instance", "db", hasReason("UpdateInstanceCallFailed"));
    broker.answer({});
    await follow("doctor", "To go back to it", ready(world, "instance", "db"));
  },

  "a late status has locked the controller out": async ({ world, follow }) => {
    await givenBroker(world);
    const { status } = await world.givenInstance("db");
    await world.controller.pause();
    await world.api.patch("instance", "db", {
      spec: { clusterServicePlanExternalName: "premium", clusterServicePlanRef: null },
    });
    await world.api.patchStatus("instance", "db", {
      currentOperation: "Update",
      conditions: [{ ...status.conditions[0], status: "False", reason: "UpdateInstanceCallFailed" }],
    });
    await world.controller.resume();
    await follow("doctor", "Call it off once more", ready(world, "instance", "db"));
  },

  "an instance was deleted by mistake": async ({ world, follow, prepare }) => {
    await givenBroker(world);
    await world.givenInstance("db");
    await world.givenBinding("app", "db");
    await follow("deprovision db", "deleted by mistake", gone(world, "instance", "db"));
    expect(await world.api.get("secret", "app")).toBeDefined();
    await prepare("adopt db");
  },

  "a new instance has the name of an orphan": async (scene) => {
    const { world, follow } = scene;
    await givenBroker(world);
    const { spec } = await givenOrphan(scene, "db");
    await world.givenInstance("db");
    await follow("doctor", "See the orphan", spec.externalID);
    await follow("doctor", "beside the new one", noLonger(scene, "name of an orphan"));
  },

  "the ledger knows a deregistered broker": async (scene) => {
    const { world, follow, prepare } = scene;
    await givenBroker(world);
    await world.givenInstance("db");
    await givenOrphan(scene, "old");
    await world.api.delete("clusterBroker", "acme");
    await world.untilGone("clusterBroker", "acme");
    await follow("doctor", "address from the ledger", ready(world, "clusterBroker", "acme"));
    await prepare("touch instance db --wait");
  },

  "a namespace is terminating ahead of its objects": async ({ world, follow, kubeconfigFor }) => {
    await givenBroker(world);
    await world.givenInstance("db");
    const namespace = await world.api.get("namespace", world.namespace);
    namespace.metadata.deletionTimestamp = new Date().toISOString();
    const proxy = await world.proxy();
    proxy.intercept(({ path }) =>
      path === `/api/v1/namespaces/${world.namespace}` ? { status: 200, body: namespace } : undefined,
    );
    const kubeconfig = kubeconfigFor({ server: proxy.url });
    await follow("doctor", "To see which are", /DELETION-POLICY.*\ndb .* delete /, { kubeconfig });
    await follow("doctor", "See what it still waits for", world.namespace, { kubeconfig });
  },

  "a binding holds up the deletion of a BTP instance": async ({ world, follow, prepare }) => {
    await startBtp(world);
    await prepare("provision db --operator btp --class postgres --plan small --wait");
    await prepare("bind db --name app --wait");
    await world.api.delete(BTP.instance, "db");
    await world.until(BTP.instance, "db", ({ status }) =>
      status.conditions.some(({ reason }) => reason === "DeleteFailed"),
    );
    await follow("doctor instance/db", "all its data go too", gone(world, BTP.instance, "db"));
  },
};
