// Every command on both of BTP's kinds, in each state that the operator and Service Manager can be in.

import { describe, expect } from "vitest";
import { BTP } from "../../sandbox/operators/crds.ts";
import { givenBinding, orphans, PROVISION, passwordIn } from "../e2e/operators/btp/support.ts";
import { deletions, fails, givenBtp, succeeds, svcat, test } from "../e2e/operators/fixtures.ts";
import { applyRoles, BREAK_GLASS, developerIn, userIn } from "../support/roles.ts";
import { eventually } from "../support/world.ts";

const READS = [
  "get instances",
  "get bindings",
  "describe instance base",
  "describe binding unbound",
  "doctor",
];

/** Returns each changing command, with what must be so in Service Manager once it has exited with 0. */
async function givenScene(world, { platform }) {
  const instances = ["base", "updated", "touched", "retried", "deleted", "abandoned", "adopted"];
  await Promise.all(instances.map((name) => givenBtp(world, name)));
  await Promise.all(["unbound", "kept", "readopted"].map((name) => givenBinding(world, name, "base")));
  platform.faults.update = { how: "rejected" };
  await fails(world, "update instance retried --plan large --wait");
  platform.faults.update = undefined;
  await succeeds(world, "deprovision adopted --abandon -y");
  await succeeds(world, "unbind --name readopted --abandon --keep-secret -y");

  const exists = (name) => () => platform.named(name)?.fields.ready === true;
  const isGone = (name) => () => platform.named(name) === undefined;
  const isLarge = (name) => () => platform.named(name).fields.service_plan_id === "postgres-large";
  const logsIn = (secret) => async () => platform.logIn(await passwordIn(world, secret)) === "instance/base";
  const { id } = platform.named("instance/adopted");
  return Object.entries({
    [`provision fresh ${PROVISION} --wait`]: exists("instance/fresh"),
    "bind base --name bound --wait": logsIn("bound"),
    "update instance updated --plan large --wait": isLarge("instance/updated"),
    "touch instance touched --wait": () => platform.named("instance/touched").last.type === "update",
    "retry instance/retried --backoff 100ms": isLarge("instance/retried"),
    "unbind --name unbound --wait --ignore-not-found": isGone("binding/unbound"),
    "deprovision deleted --wait --ignore-not-found": isGone("instance/deleted"),
    "deprovision abandoned --abandon -y": exists("instance/abandoned"),
    "unbind --name kept --abandon --keep-secret -y": exists("binding/kept"),
    "adopt adopted": async () => (await world.api.get(BTP.instance, "adopted")).status.instanceID === id,
    "adopt readopted": logsIn("readopted"),
  });
}

/** Runs them all at once. Returns those that failed, each of which must have said why. */
async function runAll(run, commands, timeout = "4s") {
  const results = await Promise.all(
    commands.map(async ([line, isTrue]) => {
      const { code, stdout, stderr } = await run(`${line} --timeout ${timeout}`);
      const story = `${line}\n${stdout}${stderr}`;
      if (process.env.SWEEP_VERBOSE) console.log(`$ ${story}exit ${code}`);
      expect(stderr, story).not.toMatch(/^\s+at /m);
      if (code === 0) expect(await isTrue(), story).toBe(true);
      else expect(stderr, story).toContain("error:");
      return code;
    }),
  );
  return commands.filter((_, index) => results[index] !== 0);
}

async function readAll(run) {
  for (const line of READS) expect((await run(line)).stdout, line).not.toBe("");
}

const STATES = {
  "the operator is working": { begin() {}, end() {} },
  "the operator is down": { begin: (btp) => btp.stop(), end: (btp) => btp.start() },
  "the operator is silent": { begin: (btp) => btp.pause(), end: (btp) => btp.resume() },
  "the operator restarts half way": {
    begin: ({ platform }) => Object.assign(platform, { delay: 100, operationTime: 500 }),
    async during(btp) {
      await eventually("a deletion to begin", () => btp.platform.calls.delete.length > 0);
      await btp.restart();
    },
    end() {},
  },
  "Service Manager is slow": {
    begin: ({ platform }) => Object.assign(platform, { delay: 400, operationTime: 1000 }),
    end: ({ platform }) => Object.assign(platform, { delay: 0 }),
  },
  "Service Manager is down": {
    begin: ({ platform }) => Object.assign(platform, { isDown: true }),
    end: ({ platform }) => Object.assign(platform, { isDown: false }),
  },
};

describe.runIf(process.env.FAULT_SHARD?.startsWith("0/"))("btp sweep", () => {
  for (const [title, { begin, during, end }] of Object.entries(STATES)) {
    test(title, async ({ world, btp }) => {
      const run = (line) => svcat(world, line);
      const commands = await givenScene(world, btp);
      await begin(btp);
      await readAll(run);
      const [failed] = await Promise.all([runAll(run, commands), during?.(btp)]);
      await end(btp);
      expect(await runAll(run, failed, "30s")).toEqual([]);

      await btp.settled();
      for (const [line, isTrue] of commands) expect(await isTrue(), line).toBe(true);
      expect(btp.platform.logIn(await passwordIn(world, "kept"))).toBe("instance/base");
      expect(deletions(btp).sort()).toEqual(["binding/unbound", "instance/deleted"]);
      expect((await orphans(world)).map(({ object }) => object.name).sort()).toEqual(["abandoned", "kept"]);
      const doctor = await run("doctor");
      expect(doctor.code, doctor.stdout).toBe(0);
    });
  }

  test("the namespace is being deleted", async ({ world, btp }) => {
    const run = (line) => svcat(world, line);
    const commands = await givenScene(world, btp);
    btp.platform.faults.delete = { how: "rejected" };
    await world.api.delete("namespace", world.namespace);
    await world.untilSwept();
    await readAll(run);
    await runAll(run, commands);
    await succeeds(world, "deprovision --abandon --stuck --older-than 0s -y");
    await world.untilGone("namespace", world.namespace);
    const recorded = (await orphans(world)).map(({ ids }) => ids.binding_id ?? ids.instance_id);
    expect(recorded.sort()).toEqual([...btp.platform.services].map(({ id }) => id).sort());
    deletions(btp);
  });

  test("users have only the printed roles", async ({ world, btp }) => {
    await applyRoles(world);
    const commands = await givenScene(world, btp);
    const developer = await userIn(world, "dev", developerIn(world.namespace));
    const admin = await userIn(world, "admin", BREAK_GLASS);
    for (const run of [developer, admin]) await readAll(run);
    const isForAdmins = ([line]) => /--abandon|^adopt/.test(line);
    const refused = await runAll(
      developer,
      commands.filter((command) => !isForAdmins(command)),
      "30s",
    );
    expect(refused.map(([line]) => line.split(" ")[0])).toEqual([]);
    expect(await runAll(admin, commands.filter(isForAdmins), "30s")).toEqual([]);
    expect(deletions(btp).sort()).toEqual(["binding/unbound", "instance/deleted"]);
  });
});
