import { expect } from "vitest";
import { MYSQL_BASIC_ID, MYSQL_PREMIUM_ID } from "../../../sandbox/broker/catalog.ts";
import { test } from "../../support/world.ts";
import { defaults, otherCatalog, quietly, RANK, refused, versions } from "./support.ts";

test("a new default replaces those of its class and type, in its own scope only", async ({ world }) => {
  await world.registerBroker();
  await world.registerBroker({ name: "other", catalog: otherCatalog("other", "other-mysql") });
  await world.registerBroker({
    name: "local",
    scope: "namespace",
    catalog: otherCatalog("local", "my-mysql"),
  });

  expect(await quietly(world, "set default-plan acme-mysql/basic")).toBe(
    "plan/acme-mysql/basic is now the default of class acme-mysql and of type mysql cluster-wide\n",
  );
  const before = await versions(world);
  expect(await refused(world, "set default-plan acme-mysql")).toMatch(/is a class.*acme-mysql\/premium/s);
  expect(await quietly(world, "set default-plan basic --class acme-mysql")).toContain(
    "is already the default",
  );
  for (const [flag, suffix] of [
    ["--dry-run", "(dry run)"],
    ["--dry-run=server", "(server dry run)"],
  ]) {
    expect(await quietly(world, `set default-plan other-mysql/basic ${flag}`)).toContain(
      `plan/acme-mysql/basic is no longer a default cluster-wide ${suffix}\n`,
    );
  }
  expect(await versions(world)).toEqual(before);

  await quietly(world, "set default-plan other-mysql/premium --broker other");
  expect(await defaults(world)).toEqual(["other-premium"]);
  expect((await world.api.get("clusterPlan", "other-premium")).metadata.annotations[RANK]).toBe("2");

  await quietly(world, "set default-plan my-mysql/basic");
  expect(await defaults(world)).toEqual(["other-premium"]);
  expect(await quietly(world, "get type mysql")).toContain("my-mysql/basic");
  expect(await quietly(world, "get type mysql -n default")).toContain("other-mysql/premium");

  expect(await refused(world, "unset default-plan --type mysql")).toContain("--scope");
  expect(await quietly(world, "unset default-plan --type mysql --scope namespace")).toBe(
    `plan/my-mysql/basic is no longer a default in namespace ${world.namespace}\n`,
  );
  expect(await world.svcat("unset default-plan other-mysql")).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("leaves type mysql with 6 plans and no default"),
  });
  expect([await defaults(world), await defaults(world, "plan")]).toEqual([[], []]);
  expect(await world.svcat("unset default-plan other-mysql")).toMatchObject({ code: 0, stdout: "" });
  expect(await refused(world, "unset default-plan", 2)).toContain("either a class or --type");
});

test("a plain tag unseats nothing, and --type declares one", async ({ world }) => {
  const catalog = otherCatalog("other", "cache");
  catalog.services[0].tags = ["redis"];
  await world.registerBroker();
  await world.registerBroker({ name: "other", catalog });
  await quietly(world, "set default-plan acme-redis/nobind");
  const second = await world.svcat("set default-plan cache/basic");
  expect(second).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("type redis with 2 default plans"),
  });
  expect((await world.svcat("unset default-plan --type redis")).stderr).toContain("only as a tag");
  expect(await defaults(world)).toEqual(["acme-redis-sealed", "other-basic"]);

  await quietly(world, "set default-plan cache/basic --type Cache");
  expect(await quietly(world, "get plans --type cache -o name")).toBe("plan/cache/basic\n");
});

/** Holds the first `size` callers until all of them have come. */
function barrier(size) {
  const waiting = [];
  return () =>
    new Promise((resolve) => {
      if (waiting.push(resolve) >= size) for (const release of waiting) release(undefined);
    });
}

test("admins who mark at the same moment end with one default, and the losers are told", async ({
  world,
}) => {
  await world.registerBroker();
  await world.registerBroker({ name: "other", catalog: otherCatalog("other", "other-mysql") });
  const racers = {
    [MYSQL_BASIC_ID]: "acme-mysql/basic",
    [MYSQL_PREMIUM_ID]: "acme-mysql/premium",
    "other-basic": "other-mysql/basic",
  };
  const proxy = await world.proxy();
  const [allHaveRead, allHaveMarked] = [barrier(3), barrier(3)];
  proxy.intercept(async ({ isWrite }, forward) => {
    if (!isWrite) return;
    await allHaveRead();
    await forward();
    await allHaveMarked();
  });
  const race = (options?) =>
    Promise.all(Object.values(racers).map((name) => world.svcat(`set default-plan ${name}`, options)));

  const results = await race(proxy);
  const marked = await defaults(world);
  expect(marked).toHaveLength(1);
  const winner = racers[marked[0]];
  Object.values(racers).forEach((name, at) => {
    expect(results[at]).toMatchObject(
      name === winner
        ? { code: 0, stdout: expect.stringContaining(`${winner} is now the default`) }
        : { code: 1, stdout: "", stderr: expect.stringContaining(`made ${winner} the default`) },
    );
  });

  for (let round = 0; round < 3; round++) {
    const codes = (await race()).map(({ code }) => code);
    expect(codes).toContain(0);
    expect(await defaults(world)).toHaveLength(1);
  }
});

test("a run that stops between marking and unmarking gives no wrong plan, and can be finished", async ({
  world,
}) => {
  await world.registerBroker();
  await quietly(world, "set default-plan acme-mysql/basic");
  const proxy = await world.proxy();
  const run = world.start("set default-plan acme-mysql/premium", proxy);
  proxy.intercept(({ isWrite, path }) => {
    if (!isWrite || !path.endsWith(MYSQL_BASIC_ID)) return;
    run.kill("SIGKILL");
    return "reset";
  });
  expect((await run.result).stdout).toBe("");

  expect(await refused(world, "provision db --type mysql")).toContain("2 default plans");
  expect(await world.svcat("doctor")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("set default-plan acme-mysql/premium"),
  });
  expect(await quietly(world, "set default-plan acme-mysql/premium")).toContain(
    "basic is no longer a default",
  );
  expect(await defaults(world)).toEqual([MYSQL_PREMIUM_ID]);
});
