import { expect } from "vitest";
import { applyRoles, developerIn, userIn } from "../support/roles.ts";
import { backends, credentialsIn, startClient } from "../support/rotation.ts";
import { givenWorkload, using, WORKLOADS } from "../support/workloads.ts";
import { test } from "../support/world.ts";
import { orphans, ROTATOR, rotatesWithoutLockout } from "./day-two.ts";
import { fails, LATER, refuses, succeeds, svcat } from "./operators/support.ts";

const givenBound = backends["service-catalog"];

test("a client is never locked out, and the binding is an ordinary one afterwards", async ({ world }) => {
  const backend = await givenBound(world);
  await rotatesWithoutLockout(world, backend);
  const binding = await world.api.get("binding", "app");
  expect([binding.metadata.labels, [binding.spec.externalID]]).toEqual([{ team: "shop" }, backend.logins()]);

  await world.api.delete("secret", "app");
  await succeeds(world, "retry binding/app --recreate -y");
  expect(backend.logsIn(await credentialsIn(world))).toBe(true);
  await succeeds(world, "rotate app -y");
  await succeeds(world, "unbind --name app --wait");
  expect([backend.logins(), await credentialsIn(world)]).toEqual([[], undefined]);
});

test("--restart revokes only after the rollout, and the last old pod", { tags: ["long"] }, async ({
  world,
}) => {
  const backend = await givenBound(world);
  await applyRoles(world);
  const rotator = await userIn(world, "rota", ROTATOR);
  const client = startClient(world, backend);
  const shop = await givenWorkload(world, "Deployment", "shop", using.envFrom("app"));
  await givenWorkload(world, "Pod", "shop-1", using.envFrom("app"), { owner: shop });
  await givenWorkload(world, "CronJob", "report", using.volume("app"));
  const old = await credentialsIn(world);
  const line = "rotate app --restart -y --timeout 300ms";

  expect((await svcat(world, "rotate app --dry-run")).stderr.replace(/\s+/g, " ")).toContain(
    "keeps the old ones, because cronjob/report and deployment/shop may still be using them",
  );
  const interrupted = world.start("rotate app --restart -y");
  await interrupted.waitFor("waiting for the rollout of deployment/shop");
  interrupted.kill("SIGKILL");
  const fresh = await credentialsIn(world);
  expect(fresh.password).not.toBe(old.password);
  expect((await svcat(world, "doctor", LATER)).stdout).toContain("its rotation was not finished");

  const counts = { replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 };
  const restarted = await world.api.get(WORKLOADS.Deployment, "shop");
  await world.api.request("PUT", `${world.api.path(WORKLOADS.Deployment, "shop")}/status`, {
    ...restarted,
    status: { observedGeneration: 2, ...counts },
  });
  expect(await fails(world, line, 4)).toContain("waiting for the old pod shop-1 to end");
  expect(backend.logsIn(old)).toBe(true);

  await world.api.delete(WORKLOADS.Pod, "shop-1");
  expect(await rotator("rotate app --restart -y")).toMatchObject({
    code: 0,
    stdout: "binding/app rotated\ndeployment/shop restarted\nold credentials of binding/app revoked\n",
  });
  expect([backend.logsIn(old), await credentialsIn(world)]).toEqual([false, fresh]);
  expect((await world.api.get(WORKLOADS.Deployment, "shop")).metadata.generation).toBe(2);

  await world.api.delete(WORKLOADS.Deployment, "shop");
  await givenWorkload(world, "Pod", "debug", using.env("app"));
  const kept = await svcat(world, "rotate app --restart -y -o json");
  expect(kept.stderr).toContain("pod/debug cannot be restarted");
  const [{ result, record: uid }] = JSON.parse(kept.stdout).results;
  expect(result).toBe("rotated");
  expect(backend.logsIn(fresh)).toBe(true);
  expect(await orphans(world)).toMatchObject([{ uid, reason: "replaced by a rotation" }]);
  await client.expectNeverLockedOut();
});

test("--all goes by age, and carries on past a failure; bad input changes nothing", {
  tags: ["long"],
}, async ({ world }) => {
  const backend = await givenBound(world);
  await world.givenBinding("locked", "db");
  await world.givenBinding("web", "db");
  await world.api.patch("secret", "locked", { immutable: true });
  for (const words of ["", "app --all", "-l ''", "app -A", "--all --older-than 3w"])
    await refuses(world, `rotate ${words} -y`, 2);
  expect(await refuses(world, "rotate ap -y")).toContain('binding "ap" not found');
  await applyRoles(world);
  const developer = await userIn(world, "dev", developerIn(world.namespace));
  expect((await developer("rotate app -y")).stderr).toMatch(/servicebindings\S+status[^$]+svcat-rotator/);

  const due = "rotate --all --older-than 90d -y";
  const later = { ahead: 91 * 24 * 3_600_000 };
  expect(await succeeds(world, due)).toBe("");
  expect(await succeeds(world, "rotate -l team=shop -y", later)).toMatch(/^binding\/app rotated\n[^\n]+\n$/);
  const { code, stdout, stderr } = await svcat(world, due, later);
  expect([code, stdout]).toEqual([1, "binding/web rotated\nold credentials of binding/web revoked\n"]);
  expect(stderr).toMatch(/binding\/locked is not rotated.*immutable[^$]+1 of 2 rotations did not finish/);

  backend.broker.services.issuesOwnPasswords = false;
  await world.givenBinding("shared", "db");
  expect(await fails(world, "rotate shared -y")).toContain("the same credentials");
  await world.untilGone("binding", "shared-rotating");
  expect(backend.logins()).toHaveLength(4);

  const terminal = world.terminal("rotate app");
  await terminal.waitFor("Are you sure?");
  terminal.type("n\r");
  expect(await terminal.result).toMatchObject({
    code: 3,
    output: expect.stringContaining("WILL BE REVOKED"),
  });
});
