import { describe, expect } from "vitest";
import { BTP, CF, RABBITMQ, RABBITMQ_CLUSTER } from "../../../sandbox/operators/crds.ts";
import { conditionOf, eventually } from "../../support/world.ts";
import {
  deletions,
  FOREIGN,
  given,
  givenBtp,
  givenCf,
  givenSpace,
  givenTopology,
  isRealWrite,
  refuses,
  succeeds,
  svcat,
  test,
} from "./fixtures.ts";

const givenBtpBinding = async (world, name, metadata?) => {
  if (!(await world.api.get(BTP.instance, "base"))) await givenBtp(world, "base");
  return given(world, BTP.binding, name, { serviceInstanceName: "base" }, metadata);
};

const topology = (kind) => (world, name, metadata?) => givenTopology(world, kind, name, { name }, metadata);

/** One of each order of steps. `writes` is how many it takes, and `left` how `doctor` tells of half of them. */
const ORDERS = [
  {
    title: "a BTP instance",
    command: "deprovision instance/",
    kind: BTP.instance,
    make: givenBtp,
    writes: 2,
    left: "finalizer is gone",
  },
  {
    title: "a CF instance",
    command: "deprovision instance/",
    kind: CF.instance,
    make: givenCf,
    writes: 3,
    left: "an abandon was interrupted",
  },
  { title: "a BTP binding", command: "unbind binding/", kind: BTP.binding, make: givenBtpBinding, writes: 2 },
  {
    title: "a queue",
    command: "deprovision queue/",
    kind: RABBITMQ.queue,
    make: topology(RABBITMQ.queue),
    writes: 2,
  },
  {
    title: "an exchange",
    command: "deprovision exchange/",
    kind: RABBITMQ.exchange,
    make: topology(RABBITMQ.exchange),
    writes: 2,
  },
];

/** Those whose operator restores its finalizer at once, and would then delete. */
const RACES = ORDERS.filter(({ kind }) => kind === BTP.binding || kind === RABBITMQ.exchange);

const writesTo = (kind, request) => isRealWrite(request) && request.path.includes(kind.apiVersion);

describe("abandoning", () => {
  test("the stand-ins delete when the finalizer is simply patched away", async ({ world, btp, rabbitmq }) => {
    for (const { kind, make } of RACES) {
      await make(world, "x");
      await world.api.patch(kind, "x", { metadata: { finalizers: null } });
      await world.until(kind, "x", ({ metadata }) => metadata.finalizers);
      await world.api.delete(kind, "x");
      await world.untilGone(kind, "x");
    }
    expect([...deletions(btp), ...deletions(rabbitmq)]).toEqual(["binding/x", "exchange/x"]);
  });

  for (const { title, command, kind, make, writes, left } of ORDERS) {
    test(`${title} survives a kill after any write`, async ({ world, cf: _a, btp: _b, rabbitmq: _c }) => {
      const proxy = await world.proxy();
      for (let last = 1; last < writes; last++) {
        await make(world, `x${last}`);
        const run = world.start(`${command}x${last} --abandon -y`, { kubeconfig: proxy.kubeconfig });
        let seen = 0;
        proxy.intercept(async (request, forward) => {
          if (!writesTo(kind, request) || ++seen < last) return;
          await forward();
          run.kill("SIGKILL");
          return "reset";
        });
        expect((await run.result).code).toBe(137);
        if (left) {
          expect((await svcat(world, "doctor")).stdout).toContain(left);
          expect(await refuses(world, `${command}x${last}`)).toContain(left);
        }
        await succeeds(world, `${command}x${last} --abandon -y`);
      }
      expect(await world.api.list(kind)).toEqual([]);
      expect(JSON.parse(await succeeds(world, "get orphans -o json")).items).toHaveLength(writes - 1);
    });
  }

  for (const { title, command, kind, make } of RACES) {
    test(`${title} survives the operator winning the race`, async ({ world, btp: _a, rabbitmq: _b }) => {
      await make(world, "x");
      const proxy = await world.proxy();
      // After one loss, BTP's operator is made to stop restoring its finalizer.
      const losses = kind === BTP.binding ? [409] : [409, 409];
      let lost = 0;
      proxy.intercept(async (request) => {
        if (request.method !== "DELETE" || !writesTo(kind, request) || lost++ >= losses.length) return;
        await world.until(kind, "x", ({ metadata }) => metadata.finalizers);
      });
      await succeeds(world, `${command}x --abandon -y`, { kubeconfig: proxy.kubeconfig });
      const answers = proxy.requests
        .filter((request) => request.method === "DELETE" && isRealWrite(request))
        .map(({ status }) => status);
      expect([...answers.slice(0, losses.length), answers.at(-1)]).toEqual([...losses, 200]);
    });
  }

  test("another controller's finalizer stays, and no order is safe for an exchange", async ({
    world,
    cf: _a,
    btp: _b,
    rabbitmq: _c,
  }) => {
    for (const [index, { command, kind, make }] of ORDERS.entries()) {
      const name = `x${index}`;
      await make(world, name, { finalizers: [FOREIGN] });
      if (kind === RABBITMQ.exchange) {
        expect(await refuses(world, `${command}${name} --abandon -y`)).toContain("no order is safe");
        continue;
      }
      expect((await svcat(world, `${command}${name} --abandon -y`)).stdout).toContain(FOREIGN);
      expect((await world.api.get(kind, name)).metadata).toMatchObject({
        finalizers: [FOREIGN],
        deletionTimestamp: expect.any(String),
      });
      await world.api.patch(kind, name, { metadata: { finalizers: null } });
      await world.untilGone(kind, name);
    }
  });

  test("one command frees a namespace in which every deletion fails", { tags: ["long"] }, async ({
    world,
    cf,
    btp,
    rabbitmq,
  }) => {
    await givenSpace(world, "own", { organizationName: "org" });
    await Promise.all([
      givenCf(world, "db", {}, "own"),
      givenBtpBinding(world, "b"),
      topology(RABBITMQ.queue)(world, "q"),
      topology(RABBITMQ.exchange)(world, "e"),
    ]);
    await given(world, CF.binding, "app", { serviceInstanceName: "db" });
    const standIns = [cf, btp, rabbitmq];
    for (const { platform } of standIns) platform.faults.delete = { how: "rejected", message: "down" };
    // The order in which a namespace's contents are deleted is not fixed, and the cluster's going would end these.
    const holdCluster = async (finalizers) => {
      await world.api.patch(RABBITMQ_CLUSTER, "rabbit", { metadata: { finalizers } });
      await world.api.patch("secret", "rabbit-default-user", { metadata: { finalizers } });
    };
    await holdCluster([FOREIGN]);
    await world.api.delete("namespace", world.namespace);
    await world.untilSwept();
    await world.untilGone(CF.space, "dev");
    await eventually(
      "every deletion to fail",
      () => standIns.flatMap(({ platform }) => [...new Set(platform.calls.delete)]).length === 5,
    );
    await world.until(
      BTP.instance,
      "base",
      (object) => conditionOf(object, "Succeeded").reason === "DeleteFailed",
    );
    expect((await svcat(world, "doctor")).code).toBe(1);

    await succeeds(world, "deprovision --abandon --stuck --older-than 0s -y");
    await holdCluster(null);
    await world.untilGone("namespace", world.namespace);
    expect(standIns.map((standIn) => deletions(standIn).sort())).toEqual([
      ["binding/app"],
      ["binding/b", "instance/base"],
      ["exchange/e", "queue/q"],
    ]);
    expect([cf, btp].map(({ platform }) => platform.services.size)).toEqual([3, 2]);
    expect(await rabbitmq.platform.contents()).toEqual(["exchange/e", "queue/q"]);
    expect(JSON.parse(await succeeds(world, "get orphans -o json")).items).toHaveLength(7);
  });
});
