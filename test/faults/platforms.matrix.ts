// Every command on the instances and bindings of BTP and Cloud Foundry, in each state that the operator and
// its platform can be in.

import { describe, expect } from "vitest";
import { BTP, CF } from "../../sandbox/operators/crds.ts";
import { givenBinding, orphans, PROVISION, passwordIn } from "../e2e/operators/btp/support.ts";
import {
  deletions,
  fails,
  givenBtp,
  givenCf,
  givenCfBinding,
  startBtp,
  startCf,
  succeeds,
  svcat,
  test,
} from "../e2e/operators/fixtures.ts";
import { applyRoles, BREAK_GLASS, developerIn, userIn } from "../support/roles.ts";
import { eventually } from "../support/world.ts";

const PLATFORMS = {
  btp: {
    start: startBtp,
    provision: PROVISION,
    forAdmins: /--abandon|^adopt/,
    givenInstance: givenBtp,
    givenBinding,
    idOf: async (world, name) => (await world.api.get(BTP.instance, name)).status.instanceID,
    isReady: (service) => service.fields.ready,
    accepts: (platform, password) => platform.logIn(password) === "instance/base",
    slowDown: (platform, delay, operationTime) => Object.assign(platform, { delay, operationTime }),
    async givenChanges(world, platform) {
      await Promise.all(["touched", "retried"].map((name) => givenBtp(world, name)));
      platform.faults.update = { how: "rejected" };
      await fails(world, "update instance retried --plan large --wait");
      platform.faults.update = undefined;
      const isLarge = (name) => () => platform.named(name).fields.service_plan_id === "postgres-large";
      return {
        "update instance updated --plan large --wait": isLarge("instance/updated"),
        "touch instance touched --wait": () => platform.named("instance/touched").last.type === "update",
        "retry instance/retried --backoff 100ms": isLarge("instance/retried"),
      };
    },
  },
  cf: {
    start: startCf,
    provision: "--class postgres --plan small --space dev",
    // A new budget is a write to the status.
    forAdmins: /--abandon|^adopt|^retry/,
    givenInstance: givenCf,
    givenBinding: givenCfBinding,
    idOf: async (world, name) => (await world.api.get(CF.instance, name)).status.serviceInstanceGuid,
    isReady: (service) => service.last.state === "succeeded",
    accepts: (platform, password) => platform.accepts(password),
    slowDown: (platform, latency, duration) => Object.assign(platform, { latency, duration }),
    async givenChanges(world, platform) {
      platform.faults.create = { how: "rejected" };
      const annotations = { "service-operator.cf.cs.sap.com/max-retries": "1" };
      await givenCf(world, "retried", { wait: false, annotations });
      await fails(world, "wait instance/retried");
      platform.faults.create = undefined;
      return {
        "update instance updated -p size=3 --wait": () =>
          platform.named("instance/updated").parameters?.size === "3",
        "retry instance/retried --backoff 100ms": () => platform.named("instance/retried") !== undefined,
      };
    },
  },
};

const READS = [
  "get instances",
  "get bindings",
  "describe instance base",
  "describe binding unbound",
  "doctor",
];

/** Returns each changing command, with what must be so on the platform once it has exited with 0. */
async function givenScene(world, { platform }, target) {
  const instances = ["base", "updated", "deleted", "abandoned", "adopted"];
  await Promise.all(instances.map((name) => target.givenInstance(world, name)));
  await Promise.all(["unbound", "kept", "readopted"].map((name) => target.givenBinding(world, name, "base")));
  const changes = await target.givenChanges(world, platform);
  await succeeds(world, "deprovision adopted --abandon -y");
  await succeeds(world, "unbind --name readopted --abandon --keep-secret -y");

  const exists = (name) => () => platform.named(name) !== undefined && target.isReady(platform.named(name));
  const isGone = (name) => () => platform.named(name) === undefined;
  const logsIn = (secret) => async () => target.accepts(platform, await passwordIn(world, secret));
  const { id } = platform.named("instance/adopted");
  return Object.entries({
    ...changes,
    [`provision fresh ${target.provision} --wait`]: exists("instance/fresh"),
    "bind base --name bound --wait": logsIn("bound"),
    "unbind --name unbound --wait --ignore-not-found": isGone("binding/unbound"),
    "deprovision deleted --wait --ignore-not-found": isGone("instance/deleted"),
    "deprovision abandoned --abandon -y": exists("instance/abandoned"),
    "unbind --name kept --abandon --keep-secret -y": logsIn("kept"),
    "adopt adopted": async () => (await target.idOf(world, "adopted")) === id,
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
  "the operator is down": { begin: (operator) => operator.stop(), end: (operator) => operator.start() },
  "the operator is silent": { begin: (operator) => operator.pause(), end: (operator) => operator.resume() },
  "the operator restarts half way": {
    begin: ({ platform }, { slowDown }) => slowDown(platform, 100, 500),
    async during(operator) {
      await eventually("a deletion to begin", () => operator.platform.calls.delete.length > 0);
      await operator.restart();
    },
    end() {},
  },
  "the platform is slow": {
    begin: ({ platform }, { slowDown }) => slowDown(platform, 400, 1000),
    end: ({ platform }, { slowDown }) => slowDown(platform, 0, 1000),
  },
  "the platform is down": {
    begin: ({ platform }) => Object.assign(platform, { isDown: true }),
    end: ({ platform }) => Object.assign(platform, { isDown: false }),
  },
};

describe.each(Object.keys(PLATFORMS))("%s sweep", (name) => {
  const target = PLATFORMS[name];

  for (const [title, { begin, during, end }] of Object.entries(STATES)) {
    test(title, async ({ world }) => {
      const operator = await target.start(world);
      const run = (line) => svcat(world, line);
      const commands = await givenScene(world, operator, target);
      await begin(operator, target);
      await readAll(run);
      const [failed] = await Promise.all([runAll(run, commands), during?.(operator)]);
      await end(operator, target);
      expect((await runAll(run, failed, "90s")).map(([line]) => line)).toEqual([]);

      await operator.settled();
      for (const [line, isTrue] of commands) expect(await isTrue(), line).toBe(true);
      expect(deletions(operator).sort()).toEqual(["binding/unbound", "instance/deleted"]);
      expect((await orphans(world)).map(({ object }) => object.name).sort()).toEqual(["abandoned", "kept"]);
      const doctor = await run("doctor");
      expect(doctor.code, doctor.stdout).toBe(0);
    });
  }

  test("the namespace is being deleted", async ({ world }) => {
    const operator = await target.start(world);
    const { platform } = operator;
    const run = (line) => svcat(world, line);
    const commands = await givenScene(world, operator, target);
    const services = [...platform.services];
    platform.faults.delete = { how: "rejected" };
    await world.api.delete("namespace", world.namespace);
    await world.untilSwept();
    await readAll(run);
    await runAll(
      run,
      commands.filter(([line]) => !line.includes("--keep-secret")),
    );
    await succeeds(world, "deprovision --abandon --stuck --older-than 0s -y");
    await world.untilGone("namespace", world.namespace);
    const recorded = (await orphans(world)).flatMap(
      ({ ids }) => ids.guid ?? ids.binding_id ?? ids.instance_id ?? [],
    );
    expect(recorded.sort()).toEqual(services.map(({ id }) => id).sort());
    expect([...platform.services]).toEqual(services);
  });

  test("users have only the printed roles", async ({ world }) => {
    const operator = await target.start(world);
    await applyRoles(world);
    const commands = await givenScene(world, operator, target);
    const developer = await userIn(world, "dev", developerIn(world.namespace));
    const admin = await userIn(world, "admin", BREAK_GLASS);
    for (const run of [developer, admin]) await readAll(run);
    const isForAdmins = ([line]) => target.forAdmins.test(line);
    const refused = [
      ...(await runAll(
        developer,
        commands.filter((command) => !isForAdmins(command)),
        "60s",
      )),
      ...(await runAll(admin, commands.filter(isForAdmins), "60s")),
    ];
    expect(refused.map(([line]) => line)).toEqual([]);
    expect(deletions(operator).sort()).toEqual(["binding/unbound", "instance/deleted"]);
  });
});
