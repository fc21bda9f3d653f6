// What `rotate` and `move` do alike on every operator.

import { expect } from "vitest";
import { applyRoles, BREAK_GLASS, userIn } from "../support/roles.ts";
import { type Backend, credentialsIn, startClient } from "../support/rotation.ts";
import { givenWorkload, using, WORKLOADS } from "../support/workloads.ts";
import type { World } from "../support/world.ts";
import { fails, isRealWrite, refuses, succeeds, svcat } from "./operators/support.ts";

export const orphans = async (world: World) =>
  JSON.parse(await succeeds(world, "get orphans -A -o json")).items;

export const ROTATOR = [
  { role: "svcat-rotator" },
  { role: "svcat-ledger-writer", kind: "Role", namespace: "svcat-ledger" },
];

async function expectDryRuns(world: World, line: string, said: string): Promise<void> {
  const { kubeconfig, requests } = await world.proxy();
  expect(await succeeds(world, `${line} --dry-run=server`, { kubeconfig })).toContain(said);
  expect(requests.filter(isRealWrite)).toEqual([]);
  expect(await refuses(world, line, 3)).toContain("add -y");
}

/** Some operators try a failed bind again by themselves, and then the command ends by its timeout. */
export async function rotatesWithoutLockout(world: World, backend: Backend, { isRetried = false } = {}) {
  await applyRoles(world);
  const rotator = await userIn(world, "rota", ROTATOR);
  const client = startClient(world, backend);
  const secretUid = async () => (await world.api.get("secret", "app")).metadata.uid;
  const [first, uid] = [await credentialsIn(world), await secretUid()];
  await expectDryRuns(world, "rotate binding/app", "binding/app rotated");

  backend.failBinds(true);
  const failure = await fails(
    world,
    `rotate app -y ${isRetried ? "--timeout 500ms" : ""}`,
    isRetried ? 4 : 1,
  );
  expect(failure).toContain("binding/app is not rotated");
  expect(await credentialsIn(world)).toEqual(first);
  expect(await orphans(world)).toEqual([]);
  backend.failBinds(false);

  backend.slowDown(100);
  expect(await rotator("rotate binding/app -y")).toMatchObject({
    code: 0,
    stdout: "binding/app rotated\nold credentials of binding/app revoked\n",
    stderr: expect.not.stringContaining("warning"),
  });
  backend.slowDown(0);
  const second = await credentialsIn(world);
  expect([await backend.logsIn(first), await backend.logsIn(second)]).toEqual([false, true]);
  expect(await backend.logins()).toHaveLength(1);
  expect(await orphans(world)).toEqual([]);

  const kept = await rotator("rotate binding/app --keep-old");
  expect(kept).toMatchObject({ code: 0, stdout: "binding/app rotated\n" });
  expect((await credentialsIn(world)).password).not.toBe(second.password);
  expect(await backend.logsIn(second)).toBe(true);
  await givenWorkload(world, "Deployment", "web", using.env("app"));
  expect(await svcat(world, "purge orphan --all -y")).toMatchObject({
    code: 0,
    stdout: "",
    stderr: expect.stringContaining("as workloads use the credentials"),
  });
  await world.api.delete(WORKLOADS.Deployment, "web");
  const [, purge] = /svcat (purge orphan \S+)/.exec(kept.stderr);
  expect(await rotator(`${purge} -y`)).toMatchObject({ code: 0 });
  expect(await backend.logsIn(second)).toBe(false);

  await backend.settled();
  await client.expectNeverLockedOut();
  expect(await secretUid()).toBe(uid);
  expect(await succeeds(world, "get bindings -o name")).toBe("binding/app\n");
  expect(await svcat(world, "doctor")).toMatchObject({ code: 0 });
  expect(await succeeds(world, "bind db --name app")).toContain("unchanged");
  expect(await backend.logins()).toHaveLength(1);
}

export async function movesWithoutDeleting(world: World, backend: Backend) {
  await applyRoles(world);
  const admin = await userIn(world, "admin", BREAK_GLASS);
  const namespace = await world.newNamespace();
  const line = `move db --to-namespace ${namespace}`;
  const client = startClient(world, backend, [world.namespace, namespace]);
  const [credentials, logins] = [await credentialsIn(world), await backend.logins()];
  await backend.furnish(namespace);
  await expectDryRuns(world, line, `/db moved to namespace ${namespace}`);

  backend.slowDown(100);
  const moved = await admin(`${line} -y`);
  backend.slowDown(0);
  expect(moved, moved.stderr).toMatchObject({ code: 0, stderr: expect.not.stringContaining("warning") });
  expect(moved.stdout).toMatch(/^binding\/app moved to namespace \S+\n\w+\/db moved to namespace \S+\n$/);
  await backend.settled();
  await client.expectNeverLockedOut();
  expect([backend.deletions(), await backend.logins()]).toEqual([[], logins]);
  expect([await credentialsIn(world), await credentialsIn(world, namespace)]).toEqual([
    undefined,
    credentials,
  ]);
  for (const kind of [backend.kinds.instance, backend.kinds.binding])
    expect(await world.api.list(kind)).toEqual([]);
  expect(await orphans(world)).toEqual([]);
  expect(await svcat(world, "doctor -A")).toMatchObject({ code: 0 });
  const again = JSON.parse(await succeeds(world, `${line} -y -o json`));
  expect(again.results).toMatchObject([{ namespace, result: "unchanged" }]);
  return namespace;
}
