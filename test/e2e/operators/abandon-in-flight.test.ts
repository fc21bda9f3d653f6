// Abandoning while the operator is in the middle of something, or stands in the way.

import { describe, expect } from "vitest";
import { BTP, CF, RABBITMQ } from "../../../sandbox/operators/crds.ts";
import { afterCollection } from "../../support/garbage.ts";
import { ledgerRecords } from "../../support/trouble.ts";
import { eventually, hasReason } from "../../support/world.ts";
import {
  deletions,
  fails,
  given,
  givenBtp,
  givenCf,
  givenCfBinding,
  givenOperatorSecret,
  givenSpace,
  givenTenant,
  givenTopology,
  isRealWrite,
  loginOf,
  losingEveryRace,
  refuses,
  succeeds,
  svcat,
  test,
  URIS,
} from "./fixtures.ts";

const ownersOf = (secret) => secret?.metadata.ownerReferences?.map(({ kind }) => kind);

/** Stops the operator's next such request to Cloud Foundry, and with it the reconcile, until it is let go on. */
function holdRequest(world, { platform }, matches: (url: URL) => boolean) {
  let resume: () => void;
  const resumed = new Promise<undefined>((resolve) => {
    resume = () => resolve(undefined);
  });
  const arrived = new Promise<void>((resolve) => {
    platform.intercept = ({ url }) => {
      if (!matches(url)) return undefined;
      platform.intercept = undefined;
      resolve();
      return resumed;
    };
  });
  world.onCleanUp(resume);
  return { arrived, resume };
}

describe("Cloud Foundry", () => {
  test("a kept Secret outlives a reconcile that ends after its binding has gone", async ({ world, cf }) => {
    await givenCf(world, "db");
    // The second user may not read the Namespace.
    const restricted = await world.userWith([
      {
        apiGroups: ["*"],
        resources: ["servicebindings", "serviceinstances", "spaces", "secrets"],
        verbs: ["get", "list", "patch", "delete"],
        namespace: world.namespace,
      },
    ]);
    for (const [name, kubeconfig, keeper] of [
      ["app", world.kubeconfig, "Namespace"],
      ["job", restricted, "Secret"],
    ]) {
      await givenCfBinding(world, name, "db");
      const reconcile = holdRequest(world, cf, ({ pathname }) => pathname.endsWith("/details"));
      await world.api.patch(CF.binding, name, { metadata: { annotations: { nudge: "1" } } });
      await reconcile.arrived;
      const line = `unbind --name ${name} --abandon --keep-secret -y`;
      expect(await succeeds(world, line, { kubeconfig })).toContain(`its Secret "${name}" is kept`);

      const { metadata } = await world.api.get("secret", name);
      reconcile.resume();
      await eventually("the operator to write the Secret", async () => {
        return (await world.api.get("secret", name))?.metadata.resourceVersion !== metadata.resourceVersion;
      });
      const secret = await afterCollection(world, name);
      expect(ownersOf(secret)).toEqual([keeper]);
      expect(cf.platform.accepts(atob(secret.data.password))).toBe(true);
    }
  });

  test("a deletion that is in flight is announced, and the line claims nothing", async ({ world, cf }) => {
    await Promise.all([givenCf(world, "db"), givenCf(world, "bound")]);
    await givenCfBinding(world, "app", "bound");
    await world.api.delete(CF.instance, "bound");
    const saved = await svcat(world, "deprovision bound --abandon --cascade --keep-secret -y");
    expect(saved.stdout).toContain("is kept");
    expect(saved.stdout + saved.stderr).not.toMatch(/under way|in the middle/);

    const { metadata } = await world.api.get(CF.instance, "db");
    const reconcile = holdRequest(world, cf, ({ search }) => search.includes(metadata.uid));
    await succeeds(world, "deprovision db");
    await reconcile.arrived;
    const warning = "may be in the middle of deleting instance/db";
    expect((await svcat(world, "deprovision db --abandon --dry-run")).stderr).toContain(warning);
    expect(await svcat(world, "deprovision db --abandon -y")).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("abandoned; its deletion was under way, and may still go through"),
      stderr: expect.stringContaining(warning),
    });
    expect(await succeeds(world, "describe orphan db")).toContain("may have gone through");

    reconcile.resume();
    await eventually("the deletion", () => !cf.platform.named("instance/db"));
    expect(deletions(cf)).toEqual(["instance/db"]);
  });

  test("an instance and its space stay with a binding that is refused, and the rest go", async ({
    world,
    cf,
  }) => {
    await givenSpace(world, "own", { organizationName: "org" });
    await Promise.all([givenCf(world, "db", {}, "own"), givenCf(world, "other")]);
    await Promise.all([givenCfBinding(world, "app", "db"), givenCfBinding(world, "job", "other")]);
    cf.platform.faults.delete = { how: "hangs" };
    await world.api.delete(CF.space, "own");
    for (const name of ["db", "other"]) await world.api.delete(CF.instance, name);
    // Without its Secret, the operator goes straight to Cloud Foundry.
    await cf.pause();
    await world.api.delete("secret", "app");
    await world.api.delete(CF.binding, "app");
    cf.resume();
    await eventually("the unbind", () => cf.platform.calls.delete.length > 0);
    await world.until(CF.binding, "app", (app) => hasReason("Unknown")(app) || hasReason("Deleting")(app));

    const { code, stdout, stderr } = await svcat(world, "deprovision --abandon --stuck --older-than 0s -y");
    expect([code, stdout.match(/^\S+ abandoned/gm)]).toEqual([1, ["instance/other abandoned"]]);
    expect(stderr).toContain("binding/app was not abandoned: Cloud Foundry is already deleting it");
    expect(stderr).toContain("space/own and instance/db were left alone, because binding/app cannot");
    expect(await ledgerRecords(world)).toHaveLength(1);

    const rescue = /^ *svcat (deprovision instance\/db space\/own .*)/m.exec(stderr)[1];
    await succeeds(world, `${rescue} -y`);
    expect(cf.platform.named("instance/db")).toBeDefined();
    expect(deletions(cf)).toEqual(["binding/app"]);
  });
});

describe("BTP", () => {
  test("an operator that has gone silent holds nothing up", async ({ world, btp }) => {
    await givenBtp(world, "db");
    await given(world, BTP.binding, "app", { serviceInstanceName: "db" });
    const { data } = await world.api.get("secret", "app");
    await btp.pause();
    expect(await succeeds(world, "deprovision db --abandon --cascade --keep-secret -y")).toContain("is kept");
    btp.resume();
    await btp.settled();
    expect((await afterCollection(world, "app"))?.data).toEqual(data);
    expect(btp.platform.services.size).toBe(2);
  });
});

describe("RabbitMQ", () => {
  const SECRET = "app-user-credentials";

  test("a user that cannot be abandoned from afar is put back, and from nearby keeps its Secret", async ({
    world,
    rabbitmq,
  }) => {
    await givenTopology(world, RABBITMQ.user, "app", {});
    const login = await loginOf(world, "app");
    const line = "deprovision user/app --abandon --keep-secret -y";
    const failed = await losingEveryRace(world, line);
    expect(failed).toMatchObject({ code: 1, stdout: "" });
    expect(failed.stderr).toMatch(/user\/app was not abandoned.*nearer the API server.*as they were/s);
    expect((await world.api.get(RABBITMQ.user, "app")).metadata.finalizers).toHaveLength(1);
    expect(ownersOf(await world.api.get("secret", SECRET))).toEqual(["User"]);
    expect(await ledgerRecords(world)).toEqual([]);

    // The operator owns the Secret anew on each reconcile, so it gets one just before the deletion.
    const proxy = await world.proxy();
    let isFirst = true;
    proxy.intercept(async (request) => {
      if (request.method !== "DELETE" || !isRealWrite(request) || !isFirst) return;
      isFirst = false;
      await world.until(RABBITMQ.user, "app", ({ metadata }) => metadata.finalizers);
      await rabbitmq.pause();
    });
    expect(await succeeds(world, line, proxy)).toContain(`its Secret "${SECRET}" is kept`);
    rabbitmq.resume();
    await rabbitmq.settled();
    expect(ownersOf(await afterCollection(world, SECRET))).toEqual(["Namespace"]);
    expect(await loginOf(world, "app")).toEqual(login);
    expect(await rabbitmq.platform.logsIn(login)).toBe(true);
  });

  test("a shovel that the webhook denies keeps nothing else, and the way past is named", {
    tags: ["long"],
  }, async ({ world, rabbitmq }) => {
    const { namespace, add } = await givenTenant(world);
    await givenOperatorSecret(world, "uris", URIS, namespace);
    await add(RABBITMQ.queue, "jobs");
    await add(RABBITMQ.shovel, "move", {
      name: "move",
      uriSecret: { name: "uris" },
      srcQueue: "a",
      destQueue: "b",
    });
    await rabbitmq.platform.publish("jobs");
    rabbitmq.platform.faults.delete = { how: "rejected" };
    await world.api.delete("namespace", namespace);
    await world.untilGone("secret", "uris", { namespace });
    await eventually("both deletions to fail", () => new Set(rabbitmq.platform.calls.delete).size === 2);

    const line = `deprovision --abandon --stuck --older-than 0s -y -n ${namespace}`;
    // The webhook's cache may still hold the Secret.
    await eventually("the denial", async () => (await svcat(world, `${line} --dry-run=server`)).code === 1);
    const { code, stdout, stderr } = await svcat(world, line);
    expect([code, stdout.match(/^\S+ abandoned/gm)]).toEqual([1, ["queue/jobs abandoned"]]);
    expect(stderr).toContain("shovel/move was not abandoned: the admission webhook");
    const [, remove] = /kubectl (delete validatingwebhookconfiguration\S+)/.exec(stderr);
    expect((await world.kubectl(remove)).code).toBe(0);
    await eventually("the webhook to be gone", async () => (await svcat(world, line)).code === 0);

    await world.untilGone("namespace", namespace);
    expect(await rabbitmq.platform.countMessages("jobs")).toBe(1);
    expect(deletions(rabbitmq)).toHaveLength(2);
  });
});

test("an operator whose webhook is down does not keep another's objects", async ({ world, cf, rabbitmq }) => {
  await Promise.all([givenCf(world, "db"), givenTopology(world, RABBITMQ.queue, "jobs")]);
  await cf.stop();
  const stderr = await fails(world, "deprovision instance/db queue/jobs --abandon -y");
  expect(stderr).toMatch(/instance\/db was not abandoned: the admission webhook \S+ is down/);
  expect(await world.api.list(RABBITMQ.queue)).toEqual([]);
  expect(await rabbitmq.platform.contents()).toEqual(["queue/jobs"]);
  await refuses(world, "deprovision instance/db --abandon -y");
});
