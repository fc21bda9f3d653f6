import { expect } from "vitest";
import { CF_PREFIX } from "../../../sandbox/operators/cf/conventions.ts";
import { BTP, CF, RABBITMQ } from "../../../sandbox/operators/crds.ts";
import { given, givenBtp, givenCf, givenSpace, givenTopology, isUp } from "../../e2e/operators/fixtures.ts";
import { conditionOf, hasReason } from "../../support/conditions.ts";
import { stick } from "../../support/trouble.ts";
import type { Scenarios } from "../scene.ts";
import { annotate, givenBroker, gone, noLonger, startBtp, startCf, startRabbitmq } from "../support.ts";

export const scenarios: Scenarios = {
  "Cloud Foundry objects are in each other's way": async ({ world, follow, prepare, run }) => {
    const { platform } = await startCf(world);
    await givenSpace(world, "own", { organizationName: "org" });
    await Promise.all([givenCf(world, "db"), givenCf(world, "inner", {}, "own")]);
    await given(world, CF.binding, "app", { serviceInstanceName: "db" });
    await follow("touch instance db", "After a failure", "instance/db is ready");
    await follow("retry --all --operator cf", "set a policy", "--reconcile-interval");
    await follow("touch instance db", "To change it", "--unset-param");
    const retaining = await run("set deletion-policy instance/inner retain");
    await follow(retaining, "let go of it now", gone(world, CF.instance, "inner"));
    await follow(retaining, "take it back later", "instance/inner adopted");
    await annotate(world, CF.instance, "db", { [`${CF_PREFIX}/adopt-cf-resources`]: "adopt" });
    await follow("deprovision db", "Remove the annotation", () => prepare("deprovision db"));
    await follow("doctor instance/db", "Delete binding/app", gone(world, CF.instance, "db"));

    await world.api.delete(CF.space, "own");
    await follow("deprovision inner --abandon -y", "Abandon the space first", () =>
      prepare("deprovision inner --abandon -y"),
    );
    expect(platform.named("instance/inner")).toBeDefined();

    await givenCf(world, "last");
    await world.api.delete(CF.space, "dev");
    await follow("doctor space/dev", "Delete instance/last", gone(world, CF.space, "dev"));
  },

  "a Cloud Foundry abandon or adoption was left half done": async (scene) => {
    const { world, follow, prepare } = scene;
    const cf = await startCf(world);
    for (const name of ["finish", "undo"]) {
      await givenCf(world, name);
      await world.api.patch(CF.instance, name, [
        { op: "add", path: "/metadata/finalizers/-", value: "kubectl-svcat/abandoning" },
      ]);
    }
    await follow(
      "doctor instance/undo",
      "call it off",
      noLonger(scene, "interrupted", "doctor instance/undo"),
    );
    await follow("doctor instance/finish", "Finish it", gone(world, CF.instance, "finish"));
    await follow("adopt finish --name other", "under that name", () =>
      world.until(CF.instance, "finish", isUp),
    );
    expect(cf.platform.calls).toMatchObject({ create: ["instance/finish", "instance/undo"], delete: [] });

    cf.platform.faults.create = { how: "rejected" };
    await givenCf(world, "never", { wait: false });
    await world.until(CF.instance, "never", hasReason("Error"));
    await follow("retry instance/never --recreate", "Set that policy", async () =>
      expect((await prepare("describe instance never")).stdout).toMatch(/Recreate on failure: +yes/),
    );
    await prepare("deprovision never --abandon -y");
    await follow("adopt never", "how to look for it", "cf curl");

    await cf.pause();
    await givenCf(world, "absent", {
      wait: false,
      annotations: { [`${CF_PREFIX}/adopt-cf-resources`]: "adopt" },
    });
    const firstSeen = { type: "Ready", status: "Unknown", reason: "FirstSeen" };
    await world.api.patchStatus(CF.instance, "absent", { observedGeneration: 1, conditions: [firstSeen] });
    await follow("doctor instance/absent", "If the service is gone", gone(world, CF.instance, "absent"));
  },

  "a BTP instance is protected, unprotected or lost": async ({ world, follow, prepare, run }) => {
    const { platform } = await startBtp(world);
    await givenBtp(world, "safe", { annotations: { "services.cloud.sap.com/preventDeletion": "true" } });
    await follow("deprovision safe", "lift the protection", () => prepare("deprovision safe --wait"));

    for (const name of ["keep", "drop"]) {
      await givenBtp(world, name);
      await world.api.patch(BTP.instance, name, { metadata: { finalizers: null } });
    }
    await follow("doctor instance/drop", "restore the finalizer", () => prepare("deprovision drop --wait"));
    await follow("doctor instance/keep", "To let go of it", gone(world, BTP.instance, "keep"));
    await follow("adopt keep --name other", "where it was", () => world.until(BTP.instance, "keep", isUp));
    expect([...platform.services].map(({ name }) => name)).toEqual(["instance/keep"]);

    await prepare("deprovision keep --abandon -y");
    platform.services.clear();
    const mistaken = await run("adopt keep");
    await follow(mistaken, "Check which service", platform.named("instance/keep").id);

    platform.services.clear();
    await world.api.patch(BTP.instance, "keep", { metadata: { labels: { changed: "yes" } } });
    await world.until(BTP.instance, "keep", (object) => !isUp(object));
    await follow("retry instance/keep", "See what does help", "gone from Service Manager");
    await follow("doctor instance/keep", "Delete the object", gone(world, BTP.instance, "keep"));

    await givenBtp(world, "slow");
    platform.faults.delete = { how: "hangs" };
    await world.api.delete(BTP.instance, "slow");
    await world.until(
      BTP.instance,
      "slow",
      (object) => conditionOf(object, "Succeeded")?.reason === "DeleteInProgress",
    );
    await follow("deprovision slow --abandon -y", "Let it finish", "DeleteInProgress");
  },

  "two operators have an instance of one name": async ({ world, follow }) => {
    const [broker] = await Promise.all([givenBroker(world), startBtp(world)]);
    broker.allow("deprovision");
    await Promise.all([world.givenInstance("db"), givenBtp(world, "db")]);
    await stick(world, broker, "instance", "db");
    await follow("doctor", "Last resort", gone(world, "instance", "db"));
    expect(await world.api.get(BTP.instance, "db")).toBeDefined();
  },

  "RabbitMQ cannot do what is asked": async ({ world, follow, prepare }) => {
    const { platform } = await startRabbitmq(world);
    const exchange = { apiVersion: "rabbitmq.com/v1beta1", kind: "Exchange", metadata: { name: "events" } };
    const spec = { name: "events", rabbitmqClusterReference: { name: "rabbit" } };
    const fill = { FILE: world.file("exchange.json", JSON.stringify({ ...exchange, spec })) };
    await follow(
      "provision events --class exchange --operator rabbitmq",
      "from a manifest",
      () => world.until(RABBITMQ.exchange, "events", isUp),
      { fill },
    );
    await follow(
      "set deletion-policy exchange/events retain",
      "abandon it",
      gone(world, RABBITMQ.exchange, "events"),
    );

    await givenTopology(world, RABBITMQ.user, "app", {});
    await givenTopology(world, RABBITMQ.permission, "read", {
      vhost: "/",
      permissions: {},
      userReference: { name: "app" },
    });
    await follow("deprovision user/app --abandon -y", "Abandon permission/read", () =>
      prepare("deprovision user/app --abandon -y"),
    );

    const other = await world.newNamespace();
    await givenTopology(world, RABBITMQ.superStream, "log");
    await world.until(RABBITMQ.queue, "log-partition-0", isUp);
    await prepare("deprovision superstream/log --abandon -y");
    await follow(
      `adopt log -n ${other} --from-namespace ${world.namespace}`,
      "Adopt it there",
      "superstream/log adopted",
    );

    const provision = `provision orders --class queue --rabbitmq-cluster ${world.namespace}/rabbit -n ${other} --wait`;
    await follow(provision, "Admit it", () => prepare(provision));
    expect(platform.calls.delete).toEqual([]);
  },
};
