import { describe, expect } from "vitest";
import { CF_PREFIX } from "../../../sandbox/operators/cf/conventions.ts";
import { BTP, CF, RABBITMQ, RABBITMQ_CLUSTER } from "../../../sandbox/operators/crds.ts";
import { blocksOf, paste, readersEnvironment } from "../../support/manual.ts";
import { conditionOf, hasReason } from "../../support/world.ts";
import { given, givenBtp, givenCf, givenTopology, isUp, refuses, succeeds, test } from "./fixtures.ts";

describe("several operators", () => {
  test("the manual's examples run", { tags: ["long"] }, async ({ world, cf: _a, btp: _b, rabbitmq: _c }) => {
    await world.api.create(RABBITMQ_CLUSTER, { metadata: { name: "mq" }, spec: {} });
    const printed = await paste(world, blocksOf("docs/operators.md")[0], readersEnvironment(world));
    expect(printed).toMatch(/^db .* cf\n^db .* btp\n^orders .* rabbitmq\n/m);
  });

  test("lists cover them all, and a shared name needs --operator", async ({
    world,
    cf: _a,
    btp: _b,
    rabbitmq: _c,
  }) => {
    await world.registerBroker();
    await Promise.all([
      world.givenInstance("legacy"),
      givenCf(world, "db"),
      givenBtp(world, "db"),
      givenTopology(world, RABBITMQ.queue, "orders"),
    ]);
    await given(world, BTP.binding, "app", { serviceInstanceName: "db" });

    const listing = await succeeds(world, "get instances");
    expect(listing).toMatch(/^NAME .*OPERATOR/);
    for (const row of [/db .*cf/, /db .*btp/, /legacy .*service-catalog/, /orders .*rabbitmq/])
      expect(listing).toMatch(row);
    expect(await succeeds(world, "get instances --operator cf")).not.toMatch(/OPERATOR|orders/);
    expect(await succeeds(world, "get bindings")).toMatch(/app .*db/);

    expect(await refuses(world, "deprovision db")).toMatch(/--operator cf.*--operator btp/);
    await succeeds(world, "bind db --operator cf --name other --wait");
    expect(await world.api.get(CF.binding, "other")).toBeDefined();
    expect(await succeeds(world, "doctor")).not.toContain("db");
  });

  test("retry --all makes the attempts that are due, and leaves Cloud Foundry to its own policy", async ({
    world,
    cf,
    btp,
    rabbitmq,
  }) => {
    await givenBtp(world, "db");
    btp.platform.faults.update = { how: "fails" };
    for (const { platform } of [cf, rabbitmq]) platform.faults.create = { how: "rejected" };
    await world.api.patch(BTP.instance, "db", { spec: { servicePlanName: "large" } });
    await givenCf(world, "cache", { wait: false, annotations: { [`${CF_PREFIX}/max-retries`]: "1" } });
    await givenTopology(world, RABBITMQ.queue, "orders", { name: "orders" }, { wait: false });
    const lastOperationIs = (reason) => (object) => conditionOf(object, "Succeeded").reason === reason;
    await world.until(BTP.instance, "db", lastOperationIs("UpdateFailed"));
    await world.until(CF.instance, "cache", hasReason("MaximumRetriesExceeded"));
    await world.until(RABBITMQ.queue, "orders", hasReason("FailedCreateOrUpdate"));
    await Promise.all([btp.pause(), rabbitmq.pause()]);

    expect(await succeeds(world, "retry --all")).toBe(
      "instance/db retried (attempt 1)\nqueue/orders retried (attempt 1)\n",
    );
    btp.platform.faults.update = rabbitmq.platform.faults.create = undefined;
    for (const standIn of [btp, rabbitmq]) standIn.resume();
    await world.until(BTP.instance, "db", lastOperationIs("Updated"));
    await world.until(RABBITMQ.queue, "orders", isUp);
    expect(await refuses(world, "retry --all --operator cf")).toContain("applies its retry policies itself");
  });

  test("provision asks only where there is doubt", async ({ world, cf: _a, rabbitmq: _b }) => {
    const queue = await refuses(world, "provision x --class queue");
    expect(queue.match(/--operator \w+/g)).toEqual([
      "--operator cf",
      "--operator btp",
      "--operator rabbitmq",
    ]);
    expect(await refuses(world, "provision x --class postgres")).not.toContain("rabbitmq");
    expect(await succeeds(world, "provision x --plan postgres/small --space dev")).toBe(
      "instance/x created\n",
    );
  });

  test("a user with rights in one namespace sees its objects, and a dry run changes nothing", async ({
    world,
    btp: _,
  }) => {
    await givenBtp(world, "db");
    await given(world, BTP.binding, "app", { serviceInstanceName: "db" });
    const rule = {
      apiGroups: ["services.cloud.sap.com"],
      resources: ["*"],
      verbs: ["*"],
      namespace: world.namespace,
    };
    const kubeconfig = await world.userWith([rule]);
    expect(await succeeds(world, "describe instance db", { kubeconfig })).toContain("binding/app");
    const before = await world.api.get(BTP.instance, "db");
    await succeeds(world, "deprovision db --abandon --cascade --dry-run=server", { kubeconfig });
    expect(await world.api.get(BTP.instance, "db")).toEqual(before);
  });
});
