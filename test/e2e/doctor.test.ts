import { describe, expect } from "vitest";
import { addFinalizer, cells, stick } from "../support/trouble.ts";
import { hasReason, isFailed, REAL_CONTROLLER, test, type World } from "../support/world.ts";

async function findings(world: World, args = "") {
  const { code, stdout, stderr } = await world.svcat(`doctor -o json ${args}`);
  expect(stderr).toBe("");
  return { code, findings: JSON.parse(stdout).findings };
}

describe("doctor", () => {
  test("finds nothing in a healthy cluster, and only reads", async ({ world }) => {
    await world.registerBroker({ auth: { token: "s3cret" } });
    await world.givenInstance("db");
    await world.givenBinding("app", "db");
    const proxy = await world.proxy();
    expect(await world.svcat("doctor -A", proxy)).toEqual({
      code: 0,
      stdout: "No problems found in 3 objects.\n",
      stderr: "",
    });
    expect(proxy.requests.filter(({ method }) => method !== "GET")).toEqual([]);
    expect(await world.svcat("doctor -n nowhere")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('"nowhere" does not exist'),
    });
  });

  test("makes one finding of a dead broker, with no more requests for more objects", async ({ world }) => {
    const broker = await world.registerBroker();
    await world.givenInstance("db");
    await world.givenBinding("app", "db");
    await stick(world, broker, "binding", "app");
    await world.api.delete("instance", "db");
    await world.until("instance", "db", hasReason("DeprovisionBlockedByExistingCredentials"));
    const proxy = await world.proxy();

    const few = await world.svcat("doctor -A", proxy);
    expect([few.code, few.stdout.replace(/\d+s\b/g, "Ns")]).toEqual([
      1,
      `PROBLEM: broker acme refuses or is down (2 objects, the oldest for Ns)
  namespace/${world.namespace}
  └─ instance/db: scheduled for deletion Ns ago (DeprovisionBlockedByExistingCredentials)
     └─ binding/app: scheduled for deletion Ns ago (UnbindCallFailed)
        └─ broker/acme: ${broker.url}
  Reported: acme answered 500: disk on fire
  Fix the broker at ${broker.url}; the controller keeps trying.
  To see whether it answers:
    svcat sync broker acme --scope cluster --wait
  Last resort, for administrators; the broker may go on charging:
    svcat deprovision db -n ${world.namespace} --abandon --cascade

1 problem found in 3 objects.
`,
    ]);
    const requests = proxy.requests.splice(0);
    expect(requests.filter(({ isWrite, query }) => isWrite && !query.has("dryRun"))).toEqual([]);

    broker.allow("deprovision");
    broker.answer({ deprovision: 500 });
    const namespace = await world.newNamespace();
    await Promise.all(
      Array.from({ length: 12 }, async (_, n) => {
        await world.givenInstance(`db${n}`, { namespace });
        await world.api.delete("instance", `db${n}`, { namespace });
        await world.until("instance", `db${n}`, hasReason("DeprovisionCallFailed"), { namespace });
      }),
    );
    expect((await world.svcat("doctor -A", proxy)).stdout).toMatch(
      /^PROBLEM: broker acme refuses or is down \(14 objects.*and 7 more objects.*svcat deprovision (instance\/db\d+ ){12}-n other-\w+ --abandon\n/s,
    );
    expect(proxy.requests).toHaveLength(requests.length);
  });

  test("follows a blocked instance to its failed binding, and to the broker's words", async ({ world }) => {
    const broker = await world.registerBroker();
    await world.givenInstance("db");
    await world.givenInstance("fine");
    broker.answer({ bind: { status: 400, description: "too many users" } });
    await world.givenBinding("app", "db", { wait: false });
    await world.until("binding", "app", isFailed);
    await broker.expectCalls("bind");
    await world.api.delete("instance", "db");

    const found = await findings(world, "instance/db");
    expect(found).toMatchObject({
      code: 1,
      findings: [
        {
          severity: "problem",
          code: "bind-failed",
          messages: [expect.stringContaining("too many users")],
          advice: [
            { command: `svcat deprovision db -n ${world.namespace} --abandon --cascade --keep-secret` },
            {
              say: expect.stringContaining("all its data"),
              command: `svcat unbind --name app -n ${world.namespace}`,
            },
          ],
          objects: [{ name: "db", code: "bindings-remain", terminating: true, waitsFor: [{ name: "app" }] }],
        },
      ],
    });
    expect(found.findings[0].lastResort).toBeUndefined();
    const stuck = cells((await world.svcat("get instances --stuck")).stdout);
    expect(stuck.map((row) => [row[0], row.at(-1)])).toEqual([
      ["NAME", "CAUSE"],
      ["db", "the bind failed, and the controller has stopped trying"],
    ]);
  });

  // The real controller gives up only after a week, and overwrites a status that says so sooner.
  test.skipIf(REAL_CONTROLLER)(
    "knows a deletion that was given up, a binding with no instance, and a foreign finalizer",
    async ({ world }) => {
      const broker = await world.registerBroker();
      for (const name of ["given-up", "vanished", "held"]) await world.givenInstance(name);
      await world.givenBinding("stranded", "vanished");
      await world.api.patch("instance", "vanished", { metadata: { finalizers: null } });
      await world.api.delete("instance", "vanished");
      await addFinalizer(world, "instance", "held", "example.com/backup");
      await world.api.delete("instance", "held");
      await world.until("instance", "held", ({ metadata }) => metadata.finalizers.length === 1);
      await broker.expectCalls("deprovision");
      await stick(world, broker, "instance", "given-up");
      await world.api.patchStatus("instance", "given-up", { status: { deprovisionStatus: "Failed" } });

      const found = await findings(world, "--older-than 0s");
      expect(
        Object.fromEntries(
          found.findings.map(({ code, advice }) => [code, advice[0].command.split(" -n ")[0]]),
        ),
      ).toEqual({
        "deletion-given-up": "svcat retry instance/given-up",
        "instance-gone": "svcat adopt vanished",
        "foreign-finalizer": "kubectl get serviceinstances.servicecatalog.k8s.io held",
      });
      expect(await world.svcat("deprovision held --abandon -y")).toMatchObject({
        code: 0,
        stdout: expect.stringContaining("needed no abandoning"),
      });
    },
  );

  test("calls a deletion young until it is old, and only then blames the controller", async ({ world }) => {
    const broker = await world.registerBroker();
    await world.givenInstance("db");
    broker.answer({ provision: "async-hang" });
    await world.givenInstance("hung", { wait: false });
    await world.until("instance", "hung", hasReason("Provisioning"));
    await broker.expectCalls("provision");
    await world.controller.pause();
    await world.api.delete("instance", "db");
    await world.api.delete("instance", "hung");

    expect(await world.svcat("doctor")).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^NOTE: 2 deletions are merely young.*leave them to run.*No problems/s),
    });
    expect((await world.svcat("get instances --stuck")).stdout).toBe("");
    const old = await findings(world, "--older-than 0s");
    expect([old.code, old.findings.map(({ code }) => code).sort()]).toEqual([
      1,
      ["controller-not-acting", "queued-behind-operation"],
    ]);
  });

  test("sees that the broker's Secret is gone, though the instance shows no error", async ({ world }) => {
    await world.registerBroker({ auth: { username: "svcat", password: "s3cret" } });
    await world.givenInstance("db");
    await world.api.delete("secret", "acme-auth");
    await world.controller.pause();
    await world.api.delete("instance", "db");
    expect(await findings(world, "-A")).toMatchObject({
      code: 1,
      findings: [
        {
          code: "broker-secret-missing",
          advice: [{ command: expect.stringContaining("create secret generic acme-auth") }],
          objects: [{ name: "db" }, { name: "acme" }],
        },
      ],
    });
  });
});
