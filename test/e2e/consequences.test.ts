// Each test also fails if the broker gets a call that it does not name.

import { describe, expect } from "vitest";
import { blocksOf, paste, readersEnvironment } from "../support/manual.ts";
import { deleteUntilGivenUp, givenFailed, killAfter, openRecords, succeed } from "../support/retention.ts";
import { ledgerRecords, stick } from "../support/trouble.ts";
import { hasReason, isReady, test, type World } from "../support/world.ts";

const BLOCKED = hasReason("DeprovisionBlockedByExistingCredentials");

/** The dry run and the question say the same, and a "no" leaves it at that. Returns what they said. */
async function declined(world: World, line: string) {
  const { code, stderr } = await world.svcat(`${line} --dry-run`);
  expect(code, stderr).toBe(0);
  const said = stderr.split("\n").filter((each) => /^(note|warning): /.test(each));
  const terminal = world.terminal(line);
  for (const each of said) await terminal.waitFor(each);
  await terminal.waitFor("Go ahead?");
  terminal.type("\r");
  expect((await terminal.result).code).toBe(3);
  return said.join("\n");
}

/** A second ready instance for a service that exists. */
const givenTwin = (world: World, name: string, { spec }, namespace?: string) =>
  world.givenInstance(name, { externalID: spec.externalID, namespace });

describe("a command says what it destroys", () => {
  test("a deprovision that waits for its bindings, and the unbind that sets it off", async ({ world }) => {
    const broker = await world.registerBroker();
    await world.givenInstance("db");
    await Promise.all(["app", "job"].map((name) => world.givenBinding(name, "db")));

    const later = await declined(world, "deprovision db");
    expect(later).toMatch(
      /^warning: instance\/db still has binding\/app and binding\/job.*WILL DELETE it and its data$/,
    );
    expect(await declined(world, "deprovision db --cascade")).toMatch(
      /binding\/app revokes its credentials, and deletes the Secret "app"\n.*binding\/job.*\n.*destroys its service and all its data$/,
    );
    expect((await world.api.get("instance", "db")).metadata.deletionTimestamp).toBeUndefined();
    expect((await succeed(world, "deprovision db")).stderr).toContain(later);
    await world.until("instance", "db", BLOCKED);
    expect((await world.svcat("doctor")).stdout).toMatch(/Unbind.*deletes the service and all its data/);

    const notLast = await world.terminal("unbind --name job --wait").result;
    expect([notLast.code, notLast.output.includes("WILL DELETE")]).toEqual([0, false]);
    await broker.expectCalls("unbind");

    const now = await declined(world, "unbind --name app");
    expect(now).toContain(
      "instance/db is scheduled for deletion: once its last binding is gone, the broker WILL DELETE",
    );
    await broker.expectCalls();
    expect((await succeed(world, "unbind --name app")).stderr).toContain(now);
    await broker.expectCalls("unbind", "deprovision");
  });

  test("without a question, when that is just what was named or -y is given", async ({ world }) => {
    const broker = await world.registerBroker();
    await Promise.all(["db", "cache"].map((name) => world.givenInstance(name)));
    await world.givenBinding("app", "cache");
    await succeed(world, "set deletion-policy instance/db retain");
    expect((await succeed(world, "deprovision db --dry-run")).stderr).toBe("");

    for (const [line, said] of [
      [
        "set deletion-policy instance/db delete",
        "deleting instance/db or its namespace, with any tool, destroys",
      ],
      ["deprovision db --wait", "note: deleting instance/db destroys its service and all its data\n"],
      ["deprovision cache --cascade -y --wait", "warning: unbinding binding/app revokes its credentials"],
    ]) {
      expect((await succeed(world, `${line} --dry-run`)).stderr).toContain(said);
      expect(await world.terminal(line).result).toMatchObject({
        code: 0,
        output: expect.stringContaining(said),
      });
    }
    await broker.expectCalls("deprovision", "unbind", "deprovision");
  });

  test("a retry that starts an unbind again, behind which a deprovision waits", async ({ world }) => {
    const broker = await world.registerBroker();
    await world.givenInstance("db");
    await world.givenBinding("app", "db");
    broker.answer({ unbind: 500 });
    await world.api.delete("instance", "db");
    await deleteUntilGivenUp(world, "binding", "app");
    await broker.expectCalls("unbind");
    broker.answer({ unbind: "ok", deprovision: 500 });

    for (const line of ["retry binding/app", "retry --all"])
      expect(await declined(world, line)).toMatch(
        /retrying revokes its credentials\n.*instance\/db.*WILL DELETE/,
      );
    expect((await succeed(world, "retry --all")).stderr).toContain("WILL DELETE");
    await world.untilGone("binding", "app");
    await world.until("instance", "db", hasReason("DeprovisionCallFailed"));
    await broker.expectCalls("unbind", "deprovision");
    // A pass in flight can write over the controller's own giving up, so it is held still for this.
    await world.controller.pause();
    await world.api.patchStatus("instance", "db", { deprovisionStatus: "Failed" });

    expect(await declined(world, "retry instance/db")).toContain(
      "retrying destroys its service and all its data",
    );
    const retry = world.terminal("retry instance/db -y");
    await retry.waitFor("retrying the deletion");
    broker.answer({});
    await world.controller.resume();
    expect((await retry.result).code).toBe(0);
    await broker.expectCalls("deprovision");
  }, 120_000);
});

describe("a service that another holder wants", () => {
  test("survives every way of deleting it, even under -y", async ({ world }) => {
    const broker = await world.registerBroker();
    const other = await world.newNamespace();
    const db = await world.givenInstance("db");
    await givenTwin(world, "orders", db, other);
    await world.givenBinding("app", "db");
    const refuses = async (line: string, holder: string) => {
      const { code, stdout, stderr } = await world.svcat(line);
      expect([code, stdout, stderr], line).toEqual([
        1,
        "",
        expect.stringContaining(`also held by ${holder}`),
      ]);
    };

    for (const flags of ["-y", "--dry-run", "--cascade -y"])
      await refuses(`deprovision db ${flags}`, `instance/orders in namespace ${other}`);
    await succeed(world, `set deletion-policy instance/orders retain -n ${other}`);
    expect(await declined(world, `set deletion-policy instance/orders delete -n ${other}`)).toContain(
      `though instance/db in namespace ${world.namespace} holds it too`,
    );
    await succeed(world, `deprovision orders -n ${other}`);

    await world.api.delete("instance", "db");
    await world.until("instance", "db", BLOCKED);
    for (const line of ["unbind db -y", "unbind --name app --abandon -y", "deprovision db --cascade -y"])
      await refuses(line, "the retained orphan instance/orders");
    expect((await world.api.get("binding", "app")).metadata.deletionTimestamp).toBeUndefined();
    await succeed(world, "deprovision db --abandon --cascade -y");
    await succeed(world, `forget orphan orders -y -n ${other}`);
    expect((await succeed(world, "purge orphan db --dry-run")).stderr).toMatch(
      /purging instance\/db destroys its service.*\n.*also deletes the credentials of the abandoned binding\/app/,
    );
    expect(broker.holds(db.spec.externalID)).toBe(true);
  });

  test("goes when all its holders are named, and a user who cannot see them all is warned", async ({
    world,
  }) => {
    const broker = await world.registerBroker();
    const db = await world.givenInstance("db");
    await givenTwin(world, "twin", db);
    await world.givenInstance("own");
    const kubeconfig = await world.userWith([
      { resources: ["serviceinstances", "servicebindings"], verbs: ["*"], namespace: world.namespace },
    ]);
    expect((await world.svcat("deprovision db", { kubeconfig })).code).toBe(1);
    expect(await world.terminal("deprovision own --wait", { kubeconfig }).result).toMatchObject({
      code: 0,
      output: expect.stringMatching(/you may not read instances outside namespace.*would go unseen/),
    });
    await broker.expectCalls("deprovision");

    await succeed(world, "deprovision db twin --wait");
    await broker.expectCalls("deprovision");
    expect(broker.holds(db.spec.externalID)).toBe(false);
  });
});

test("runbook.md: I deleted it by mistake", async ({ world }) => {
  const broker = await world.registerBroker();
  const namespace = await world.newNamespace("shop");
  const db = await world.givenInstance("db", { namespace });
  await world.givenBinding("app", "db", { namespace });
  const secret = await world.api.get("secret", "app", { namespace });
  await succeed(world, "deprovision db -n shop");
  await world.until("instance", "db", BLOCKED, { namespace });

  const block = blocksOf("docs/runbook.md").find((each) => each.includes("--keep-secret"));
  const refusal = await world.svcat("set deletion-policy instance/db retain -n shop");
  expect([refusal.code, refusal.stderr]).toEqual([
    1,
    expect.stringContaining("its service can still be saved"),
  ]);
  const printed = await paste(world, block, readersEnvironment(world));
  expect(printed, "an unbind would lose the data").not.toContain("The ordinary way");

  expect((await world.until("instance", "db", isReady, { namespace })).spec.externalID).toBe(
    db.spec.externalID,
  );
  expect((await world.api.get("secret", "app", { namespace })).data).toEqual(secret.data);
  await broker.expectCalls("update");
  await succeed(world, "set deletion-policy instance/db delete -n shop");
  expect(await declined(world, "deprovision db -n shop")).toContain(
    "also deletes the credentials of the abandoned binding/app",
  );
  await succeed(world, "deprovision db -n shop --wait");
  await broker.expectCalls("deprovision");
  expect(await openRecords(world)).toEqual([]);
});

test("the record of a killed abandon closes once the broker has deleted the service, and no sooner", {
  tags: ["long"],
}, async ({ world }) => {
  const broker = await world.registerBroker();
  await Promise.all(["quick", "slow", "stripped"].map((name) => world.givenInstance(name)));
  await world.givenBinding("app", "quick");
  for (const line of ["deprovision quick", "deprovision slow", "deprovision stripped", "unbind --name app"])
    await killAfter(
      world,
      `${line} --abandon -y`,
      ({ body, query }) => body?.data?.["record.json"] && !query.has("dryRun"),
    );
  const open = async () => (await openRecords(world)).map(({ object }) => object.name).sort();

  await succeed(world, "unbind quick");
  expect((await succeed(world, "deprovision quick")).stderr).toContain(
    "the record of instance/quick is closed",
  );
  expect(await open()).toEqual(["slow", "stripped"]);
  await broker.expectCalls("unbind", "deprovision");

  broker.allow("deprovision");
  broker.answer({ deprovision: 500 });
  expect(await world.svcat("deprovision slow --wait --timeout 100ms")).toMatchObject({
    code: 4,
    stderr: expect.stringContaining("the record of instance/slow stays open"),
  });
  const stripped = world.start("deprovision stripped --wait");
  await world.until("instance", "stripped", hasReason("DeprovisionCallFailed"));
  await world.api.patch("instance", "stripped", { metadata: { finalizers: null } });
  expect((await stripped.result).stderr).toMatch(/instance\/stripped stays open.*forget orphan/s);
  expect(await open()).toEqual(["slow", "stripped"]);

  const slow = world.start("deprovision slow --wait");
  await slow.waitFor("scheduled for deletion");
  broker.answer({});
  expect((await slow.result).code).toBe(0);
  expect(await open()).toEqual(["stripped"]);
});

test("Ctrl-C names every change that was sent and not answered", async ({ world }) => {
  const broker = await world.registerBroker();
  broker.allow("deprovision", "provision");
  const proxy = await world.proxy();
  /** The writes to these objects land, and Ctrl-C comes in place of their answers. */
  const interrupted = async (line: string, unanswered: string[], after: string) => {
    const run = world.start(line, proxy);
    const left = new Set(unanswered);
    proxy.intercept(async ({ isWrite, query, path }, forward) => {
      const name = /serviceinstances\/([^/]+)/.exec(path)?.[1];
      if (!isWrite || query.has("dryRun") || !unanswered.includes(name)) return undefined;
      await forward();
      if (left.delete(name) && left.size === 0) run.waitFor(after).then(() => run.kill("SIGINT"));
      return "hang";
    });
    const { code, stderr } = await run.result;
    const named = [...stderr.matchAll(/^ {2}instance\/(\S+): the change may have gone through$/gm)];
    expect([code, named.map(([, name]) => name)], stderr).toEqual([130, unanswered]);
    return stderr;
  };

  await Promise.all([..."abcdef"].map((name) => world.givenInstance(name)));
  expect(await interrupted("deprovision a b c --abandon -y", ["b", "c"], "instance/a abandoned")).toContain(
    "Abandoned at least 1 of 3 objects",
  );
  await interrupted("deprovision d e f", ["e"], "instance/d scheduled");
  expect((await world.api.get("instance", "f")).metadata.deletionTimestamp).toBeUndefined();

  const forget = world.start("forget orphan a -y", proxy);
  proxy.intercept(({ isWrite }) => {
    if (isWrite) forget.kill("SIGINT");
    return isWrite ? "hang" : undefined;
  });
  expect(await forget.result).toMatchObject({
    code: 130,
    stderr: expect.stringContaining("orphan/a: the change may have gone through"),
  });

  broker.answer({ provision: 400 });
  for (const name of ["x", "y"]) await givenFailed(world, name);
  await interrupted("retry --all", ["y"], "instance/x retried");
});

test("a name of the wrong kind gets the command for that one object", async ({ world }) => {
  await world.registerBroker();
  await world.givenInstance("db");
  await world.givenBinding("db-2", "db");
  for (const verb of ["unbind", "deprovision"]) {
    expect(await world.svcat(`${verb} db-2 --dry-run`)).toEqual({
      code: 1,
      stdout: "",
      stderr: `error: db-2 is a binding, not an instance\nTo remove that one binding:\n  svcat unbind --name db-2 -n ${world.namespace} --dry-run=client\n`,
    });
  }
  expect((await world.svcat("unbind --name db")).stderr).toContain("db is an instance, not a binding");
});

test("--abandon --stuck --cascade takes the stuck bindings, and names and leaves the live ones", async ({
  world,
}) => {
  const broker = await world.registerBroker();
  await world.givenInstance("db");
  await Promise.all(["live", "stuck"].map((name) => world.givenBinding(name, "db")));
  await stick(world, broker, "binding", "stuck");
  await world.api.delete("instance", "db");

  const { stderr } = await succeed(world, "deprovision --abandon --stuck --cascade --older-than 0s -y");
  expect(stderr).toContain("abandoning instance/db leaves binding/live behind");
  expect((await ledgerRecords(world)).map(({ object }) => object.name)).toEqual(["db", "stuck"]);
  expect((await world.api.list("binding")).map(({ metadata }) => metadata.name)).toEqual(["live"]);
  expect(await world.api.get("secret", "live")).toBeDefined();
});
