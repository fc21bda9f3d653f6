import { expect } from "vitest";
import { BTP } from "../../../../sandbox/operators/crds.ts";
import {
  deletions,
  fails,
  givenBtp,
  isRealWrite,
  isUp,
  refuses,
  succeeds,
  svcat,
  test,
} from "../fixtures.ts";
import {
  givenBinding,
  lastOperationIs,
  orphans,
  passwordIn,
  serviceNames,
  userWithoutStatus,
  useSubaccount,
} from "./support.ts";

const ABANDON_ALL = "deprovision db --abandon --cascade --keep-secret -y";

test("an instance and its binding come back as they were, with no call to the broker", async ({
  world,
  btp,
}) => {
  await succeeds(world, "provision db --class postgres --plan large --shared --wait");
  await world.api.patch(BTP.instance, "db", { spec: { watchParametersFromChanges: true } });
  await succeeds(world, "wait instance/db");
  await givenBinding(world, "app", "db");
  const before = await world.api.get(BTP.instance, "db");
  const password = await passwordIn(world, "app");
  const calls = structuredClone(btp.platform.calls);
  await succeeds(world, ABANDON_ALL);

  const elsewhere = `adopt db -n ${await world.newNamespace()} --from-namespace ${world.namespace}`;
  expect(await refuses(world, elsewhere)).toContain("old name and namespace");
  expect(await refuses(world, "adopt app")).toContain("Adopt that first");
  btp.platform.delay = 100;
  expect(await succeeds(world, "adopt db")).toBe("instance/db adopted\n");
  expect(await succeeds(world, "adopt app")).toBe("binding/app adopted\n");
  await succeeds(world, "adopt db");
  await btp.settled();

  const after = await world.api.get(BTP.instance, "db");
  expect(after.spec).toEqual(before.spec);
  const { instanceID, subaccountID, tags } = before.status;
  expect(after.status).toMatchObject({ instanceID, subaccountID, tags });
  expect(btp.platform.calls).toEqual(calls);
  expect(await passwordIn(world, "app")).toBe(password);
  const { ownerReferences } = (await world.api.get("secret", "app")).metadata;
  expect(ownerReferences).toMatchObject([{ uid: (await world.api.get(BTP.binding, "app")).metadata.uid }]);
  expect([await orphans(world), (await svcat(world, "doctor")).code]).toEqual([[], 0]);

  await succeeds(world, "deprovision db --cascade --wait -y");
  expect([serviceNames(btp), deletions(btp).length]).toEqual([[], 2]);
});

test("what no longer exists is not made anew, and a stranger of its name is not taken", async ({
  world,
  btp,
}) => {
  const { platform } = btp;
  await Promise.all([givenBtp(world, "db"), givenBtp(world, "base")]);
  await givenBinding(world, "app", "base");
  await succeeds(world, "deprovision db --abandon -y");
  await succeeds(world, "unbind --name app --abandon --keep-secret -y");
  const password = await passwordIn(world, "app");
  for (const old of [platform.named("instance/db"), platform.named("binding/app")]) {
    platform.services.delete(old);
    platform.create(old.noun, "main", old.fields);
  }
  platform.calls.create.length = 0;

  for (const name of ["db", "app"])
    expect(await fails(world, `adopt ${name}`)).toContain("nothing was created");
  expect(await world.api.list(BTP.binding)).toEqual([]);
  expect(await world.api.get(BTP.instance, "db")).toBeUndefined();
  expect([platform.calls.create, await passwordIn(world, "app")]).toEqual([[], password]);
  expect(await orphans(world)).toHaveLength(2);
});

test("a creation that never happened is not made by adopting it", async ({ world, btp }) => {
  btp.platform.faults.create = { how: "rejected" };
  await givenBtp(world, "db", { wait: false });
  await world.until(BTP.instance, "db", lastOperationIs("CreateFailed"));
  await succeeds(world, "deprovision db --abandon -y");
  await btp.settled();
  btp.platform.faults.create = undefined;
  expect(await fails(world, "adopt db")).toContain("nothing was created");
  expect([serviceNames(btp), await world.api.list(BTP.instance)]).toEqual([[], []]);
});

test("after a failed deletion, update or unbind it is adopted and ready", async ({ world, btp }) => {
  const { platform } = btp;
  await Promise.all(["deleted", "updated"].map((name) => givenBtp(world, name)));
  await givenBinding(world, "app", "updated");
  const password = await passwordIn(world, "app");
  platform.faults.update = { how: "rejected" };
  platform.faults.delete = { how: "rejected", status: 500 };
  await fails(world, "update instance updated --plan large --wait");
  await succeeds(world, "deprovision deleted");
  await succeeds(world, "unbind --name app");
  await world.until(BTP.instance, "deleted", lastOperationIs("DeleteFailed"));
  await world.until(BTP.binding, "app", lastOperationIs("DeleteFailed"));

  const abandoned = await svcat(world, "deprovision deleted updated --abandon --cascade --keep-secret -y");
  expect(abandoned.code, abandoned.stderr).toBe(0);
  expect(abandoned.stderr.replace(/\s+/g, " ")).toMatch(/deletion of instance\/deleted has failed.*7 days/);
  await btp.settled();
  expect(deletions(btp).sort()).toEqual(["binding/app", "instance/deleted"]);
  platform.calls.update.length = 0;

  for (const [name, warning] of [
    ["deleted", "7 days"],
    ["updated", "last update"],
    ["app", ""],
  ]) {
    const { code, stderr } = await svcat(world, `adopt ${name}`);
    expect([code, stderr.replace(/\s+/g, " ")]).toEqual([0, expect.stringContaining(warning)]);
  }
  await btp.settled();
  expect(await succeeds(world, "get instance updated")).toMatch(/small +Ready/);
  expect(await svcat(world, "doctor")).toMatchObject({ code: 0 });
  expect([platform.calls.update, platform.logIn(password)]).toEqual([[], "instance/updated"]);
});

test("an ID given by hand is taken whatever the service is called", async ({ world, btp }) => {
  const { id } = btp.platform.create("instance", "main", {
    name: "cockpit",
    service_plan_id: "postgres-small",
  });
  const adopt = (given) => `adopt db --external-id ${given} --class postgres --plan small`;
  expect(await refuses(world, adopt(id))).toContain("--operator btp");
  expect(await fails(world, `${adopt("typo")} --operator btp`)).toContain("nothing was created");
  expect(await succeeds(world, `${adopt(id)} --operator btp`)).toBe("instance/db adopted\n");
  await succeeds(world, "bind db --wait");
  expect(btp.platform.logIn(await passwordIn(world, "db"))).toBe("instance/cockpit");
  expect(btp.platform.calls).toMatchObject({ create: ["instance/cockpit", "binding/db"], update: [] });
});

test("a binding does not take another's Secret", async ({ world, btp: _ }) => {
  await givenBtp(world, "db");
  await givenBinding(world, "app", "db");
  await succeeds(world, "unbind --name app --abandon -y");
  await world.untilGone("secret", "app");
  await world.api.create("secret", { metadata: { name: "app" } });
  expect(await refuses(world, "adopt app")).toContain("would overwrite it");
});

test("an adoption that is stopped after each write carries on", { tags: ["long"] }, async ({
  world,
  btp,
}) => {
  await givenBtp(world, "db");
  await givenBinding(world, "app", "db");
  await succeeds(world, ABANDON_ALL);
  const calls = structuredClone(btp.platform.calls);
  const { kubeconfig, intercept } = await world.proxy();
  for (const [target, removal] of [
    ["instance/db", "deprovision db"],
    ["binding/app", "unbind --name app"],
  ]) {
    let stops = 0;
    for (;;) {
      let landed = 0;
      intercept(async (request, forward) => {
        if (!isRealWrite(request) || !request.path.includes("services.cloud.sap.com")) return;
        if (landed > 0) return { status: 403 };
        if ((await forward()).statusCode < 300) landed++;
      });
      const { code, stderr } = await svcat(world, `adopt ${target}`, { kubeconfig });
      if (code === 0) break;
      expect(++stops, stderr).toBeLessThan(10);
      expect(await refuses(world, removal)).toContain("adoption has not finished");
    }
    expect(stops).toBeGreaterThan(3);
  }
  expect([btp.platform.calls, await orphans(world)]).toEqual([calls, []]);
});

test("with no right to the status it goes by name, and says so", async ({ world, btp }) => {
  const [{ status }] = await Promise.all([givenBtp(world, "db"), givenBtp(world, "lost")]);
  const { instanceID } = status;
  await useSubaccount(world, btp, "main");
  await succeeds(world, "deprovision db lost --abandon -y");
  btp.platform.services.delete(btp.platform.named("instance/lost"));
  const kubeconfig = await userWithoutStatus(world);
  expect(await fails(world, "adopt lost", 1, { kubeconfig })).toContain("has no such instance");
  const { code, stderr } = await svcat(world, "adopt db", { kubeconfig });
  expect([code, stderr]).toEqual([0, expect.stringContaining("goes by the name alone")]);
  expect((await world.until(BTP.instance, "db", isUp)).status.instanceID).toBe(instanceID);
});
