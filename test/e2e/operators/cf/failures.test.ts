import { expect } from "vitest";
import { CF } from "../../../../sandbox/operators/crds.ts";
import { hasReason } from "../../../support/world.ts";
import {
  deletions,
  fails,
  givenCf,
  givenCfBinding,
  givenSpace,
  isUp,
  passesUntil,
  refuses,
  succeeds,
  svcat,
  test,
} from "../fixtures.ts";

const broken = { how: "fails", message: "the disk is full" };

async function problems(world, target, options?) {
  const { code, stdout } = await svcat(world, `doctor ${target}`, options);
  return code === 1 ? stdout.replace(/\s+/g, " ") : "";
}

const withoutSecrets = async (world) => ({
  kubeconfig: await world.userWith([
    { apiGroups: ["cf.cs.sap.com"], resources: ["*"], verbs: ["get", "list"] },
  ]),
});

test("an update that keeps failing is a problem, and a slow one is not", { tags: ["long"] }, async ({
  world,
  cf: { platform },
}) => {
  await givenCf(world, "db");
  platform.faults.update = { how: "hangs" };
  await succeeds(world, "update instance db -p size=2");
  await world.until(CF.instance, "db", hasReason("Updating"));
  expect(await problems(world, "instance/db")).toBe("");

  platform.duration = 400;
  platform.faults.update = broken;
  const user = await withoutSecrets(world);
  await expect
    .poll(() => problems(world, "instance/db", user), { interval: 700 })
    .toContain("seems to keep failing");
  expect(await problems(world, "instance/db")).toMatch(/keeps? (fail|try)ing/);
});

test("a deletion or unbind that keeps failing is a problem, and may be abandoned at once", async ({
  world,
  cf,
}) => {
  const { platform } = cf;
  await Promise.all([givenCf(world, "db"), givenCf(world, "base")]);
  await givenCfBinding(world, "app", "base");
  platform.faults.delete = broken;
  await succeeds(world, "deprovision db");
  await succeeds(world, "unbind --name app");
  for (const [kind, target] of [
    [CF.instance, "instance/db"],
    [CF.binding, "binding/app"],
  ]) {
    await passesUntil(
      world,
      kind,
      target.split("/")[1],
      ({ status }) => status.conditions[0].message === "Deletion triggered.",
    );
    expect(await problems(world, target)).toMatch(/the deletion fails.*the disk is full/);
  }
  await succeeds(world, "deprovision db --abandon -y");

  // With Cloud Foundry out of reach, only a call that came late tells.
  await cf.pause();
  platform.isDown = true;
  expect(await refuses(world, "unbind --name app --abandon -y")).toContain("cannot be called back");
  await world.api.patchStatus(CF.binding, "app", {
    lastModifiedAt: new Date(Date.now() + 20_000).toISOString(),
  });
  expect(await problems(world, "binding/app")).toContain("seems to keep failing");
  await succeeds(world, "unbind --name app --abandon -y");
  expect(deletions(cf).sort()).toEqual(["binding/app", "instance/db"]);
  expect(platform.services.size).toBe(3);
});

test("a creation that failed later is mended by --recreate, as doctor says", async ({ world, cf }) => {
  const { platform } = cf;
  platform.duration = 200;
  platform.faults.create = broken;
  await givenCf(world, "db", { wait: false });
  await world.until(CF.instance, "db", hasReason("Error"));
  const advice = /its creation has failed.*set retry-policy instance\/db .*--recreate/;
  const found = await problems(world, "instance/db");
  expect(found).toMatch(advice);
  expect(found).toContain("the disk is full");
  expect(found).not.toContain("carries on");
  expect(await problems(world, "instance/db", await withoutSecrets(world))).toMatch(advice);

  platform.faults.create = undefined;
  await succeeds(world, "set retry-policy instance/db --recreate");
  await world.until(CF.instance, "db", isUp);
  expect(deletions(cf)).toEqual(["instance/db"]);
});

test("a limit ends the wait for a creation that keeps failing", async ({ world, cf: { platform } }) => {
  const line = "provision db --class postgres --plan small --space dev --wait --max-retries 2 --backoff 20ms";
  platform.faults.create = { how: "rejected" };
  expect(await fails(world, line)).toMatch(/still fails after 2 retries.*retrying by itself/);
  platform.faults.create = undefined;
  expect(await succeeds(world, line)).toContain("instance/db is ready");
  expect(platform.services.size).toBe(1);
});

test("a binding whose Secret cannot be written is not usable", async ({ world, cf: { platform } }) => {
  await givenCf(world, "db");
  platform.extraCredentials = { "a key": "with a space" };
  expect(await fails(world, "bind db --wait")).toMatch(/not usable.*spec.secretKey/);
  expect(await problems(world, "")).toContain('its Secret "db" does not exist');
  expect(await refuses(world, `bind db --name ${"x".repeat(64)}`)).toContain("63 characters");
});

test("a Space that only names a GUID leaves no orphan, and one that the operator made does", {
  tags: ["long"],
}, async ({ world, cf }) => {
  await givenSpace(world, "own", { organizationName: "org" });
  await Promise.all([givenCf(world, "db"), givenCf(world, "inner", {}, "own")]);
  cf.platform.faults.delete = { how: "rejected" };
  await world.api.delete("namespace", world.namespace);
  await world.untilSwept();
  for (const name of ["db", "inner"]) await world.until(CF.instance, name, hasReason("Error"));
  await succeeds(world, "deprovision --abandon --stuck --older-than 0s -y");
  await world.untilGone("namespace", world.namespace);
  const listed = await succeeds(world, "get orphans -o name");
  expect(listed.match(/\b(db|inner|own|dev)$/gm).sort()).toEqual(["db", "inner", "own"]);
  expect(await succeeds(world, "describe orphan space/own")).toContain("every service in the space");
  expect(deletions(cf).sort()).toEqual(["instance/db", "instance/inner"]);
});
