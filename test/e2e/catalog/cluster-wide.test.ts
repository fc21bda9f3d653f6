import { expect } from "vitest";
import { test } from "../../support/world.ts";
import { otherCatalog, quietly, versions } from "./support.ts";

const question = "Go on, for the whole cluster?";

test("a cluster-wide change under -n asks on a terminal, and warns and goes on in a script", async ({
  world,
}) => {
  await world.registerBroker();
  await world.registerBroker({ name: "own", scope: "namespace", catalog: otherCatalog("own", "my-mysql") });
  const here = `-n ${world.namespace}`;
  const warning = `cluster-wide: for every namespace, and not only for ${world.namespace}\n`;
  const file = world.file(
    "defaults.yaml",
    "{apiVersion: kubectl-svcat/v1, kind: CatalogDefaults, classes: [{name: acme-redis, type: cache}]}",
  );
  const answer = async (args, key) => {
    const terminal = world.terminal(`${args} ${here}`);
    await terminal.waitFor(question);
    terminal.type(`${key}\r`);
    return (await terminal.result).code;
  };

  for (const args of [
    "set default-plan acme-mysql/premium",
    "unset default-plan acme-mysql",
    "set class acme-mysql --alias db",
    "set plan acme-mysql/basic --suggested",
    `set defaults -f ${file}`,
  ]) {
    const before = await versions(world);
    expect(await answer(args, "n"), args).toBe(3);
    expect(await versions(world)).toEqual(before);
    expect(await world.svcat(`${args} ${here}`), args).toEqual({
      code: 0,
      stdout: expect.stringMatching(/^.* cluster-wide\n/),
      stderr: expect.stringContaining(warning),
    });
    expect(await versions(world)).not.toEqual(before);
  }

  expect(await answer("sync broker acme", "n")).toBe(3);
  expect((await world.api.get("clusterBroker", "acme")).spec.relistRequests).toBe(0);
  for (const args of ["sync broker acme", "register other --url http://127.0.0.1:1", "deregister acme"]) {
    const { code, stderr } = await world.svcat(`${args} --scope cluster --dry-run`);
    expect([code, stderr]).toEqual([0, expect.stringContaining("is cluster-wide, so this affects every")]);
  }

  expect(await answer("set class acme-mysql --alias sql", "y")).toBe(0);
  for (const flag of ["--dry-run", "-y"]) {
    const { code, output } = await world.terminal(`set class acme-mysql --alias x ${here} ${flag}`).result;
    expect([code, output.includes(warning), output.includes(question)]).toEqual([0, true, false]);
  }
  expect(await quietly(world, `set class acme-mysql --alias x ${here}`)).toBe("class/acme-mysql unchanged\n");
  expect(await quietly(world, `set class acme-mysql --alias y --scope cluster ${here}`)).toContain(
    "cluster-wide",
  );
  expect(await quietly(world, `set default-plan my-mysql/basic ${here}`)).toContain(
    `in namespace ${world.namespace}\n`,
  );
});
