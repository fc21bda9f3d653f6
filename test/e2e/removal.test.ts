import { describe, expect } from "vitest";
import { meanwhile, stripFinalizers } from "../support/meddling.ts";
import { addFinalizer, FINALIZER, ledgerRecords, stick } from "../support/trouble.ts";
import { hasReason, test } from "../support/world.ts";

describe("deprovision", () => {
  test("never says deleted while a binding holds the instance, and finishes after the unbind", async ({
    world,
  }) => {
    const broker = await world.registerBroker();
    await world.givenInstance("db");
    await world.givenBinding("app", "db");

    expect(await world.svcat("deprovision db")).toEqual({
      code: 0,
      stdout: "instance/db scheduled for deletion; the deletion waits for binding/app\n",
      stderr: expect.stringContaining(`\n  svcat unbind db -n ${world.namespace}\n`),
    });
    await broker.expectCalls();
    const unbind = await world.svcat("unbind db --wait");
    expect([unbind.code, unbind.stdout.split("\n").at(-2)]).toEqual([0, "binding/app deleted"]);
    await world.untilGone("instance", "db");
    await broker.expectCalls("unbind", "deprovision");
    expect(await world.api.get("secret", "app")).toBeUndefined();
  });

  test("--wait ignores the old Ready, and ends when an asynchronous broker is done", async ({ world }) => {
    const broker = await world.registerBroker({ scope: "namespace" });
    await world.givenInstance("db", { scope: "namespace" });
    await world.givenBinding("app", "db");
    broker.answer({ deprovision: "async" });

    const { code, stdout } = await world.svcat("deprovision db --cascade --wait");
    expect([code, stdout.split("\n").slice(-3)]).toEqual([
      0,
      ["binding/app deleted", "instance/db deleted", ""],
    ]);
    expect(await world.api.get("instance", "db")).toBeUndefined();
    await broker.expectCalls("unbind", "deprovision");
  });

  test("says what a deletion behind an endless provision waits for, and times out", async ({ world }) => {
    const broker = await world.registerBroker();
    broker.answer({ provision: "async-hang" });
    await world.givenInstance("db", { wait: false });
    await world.until("instance", "db", hasReason("Provisioning"));

    const { code, stdout, stderr } = await world.svcat("deprovision db --wait --timeout 200ms");
    expect([code, stdout]).toEqual([
      4,
      "instance/db scheduled for deletion; the deletion waits for the broker to finish the provision\n",
    ]);
    expect(stderr).toContain("timed out after 200ms");
    expect((await world.svcat("get instances")).stdout).toMatch(
      /SCHEDULED FOR DELETION \(\d+s, Provisioning\)/,
    );
    await broker.expectCalls("provision");
  });

  test("changes nothing on a dry run or a wrong command line, and carries on past a missing name", async ({
    world,
  }) => {
    const broker = await world.registerBroker();
    await world.givenInstance("db");
    const wrong = [
      "db -A",
      "db --reason x",
      "db --keep-secret",
      "--stuck",
      "--abandon --stuck db -y",
      "db --abandon -y --older-than 1m",
      "--abandon --stuck -y -l ''",
      "--abandon --stuck -y -l ' '",
      "''",
      "",
    ];
    const results = await Promise.all(
      [...wrong, "db --dry-run", "--dry-run=server db", "none --ignore-not-found"].map((args) =>
        world.svcat(`deprovision ${args}`),
      ),
    );
    expect(results.map(({ code, stdout }) => [code, stdout])).toEqual([
      ...wrong.map(() => [2, ""]),
      [0, "instance/db scheduled for deletion (dry run)\n"],
      [0, "instance/db scheduled for deletion (server dry run)\n"],
      [0, ""],
    ]);
    expect((await world.api.get("instance", "db"))?.metadata.deletionTimestamp).toBeUndefined();
    expect(await world.svcat("deprovision binding/db -n prod --abandon -y")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("svcat unbind --name db -n prod --abandon\n"),
    });

    expect(await world.svcat("deprovision none db --wait")).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/instance\/db deleted\n$/),
      stderr: expect.stringContaining('instance "none" not found'),
    });
    await broker.expectCalls("deprovision");
  });

  test("tells a deleted service from an abandoned one while another finalizer holds both objects", async ({
    world,
  }) => {
    const broker = await world.registerBroker();
    for (const name of ["deleted", "kept"]) {
      await world.givenInstance(name);
      await addFinalizer(world, "instance", name, "example.com/backup");
    }
    await world.api.delete("instance", "deleted");
    await world.until("instance", "deleted", ({ metadata }) => !metadata.finalizers.includes(FINALIZER));
    await broker.expectCalls("deprovision");
    await world.svcat("deprovision kept --abandon -y --reason audit");

    expect((await world.svcat("deprovision deleted kept")).stdout).toMatch(
      /^instance\/deleted scheduled for deletion; held.*\ninstance\/kept scheduled for deletion, with its service retained;/,
    );
    expect(await ledgerRecords(world)).toMatchObject([
      { object: { name: "kept" }, action: "abandoned", reason: "audit" },
    ]);
  });

  test("deletes nothing before a question, nor an instance that is retained at the last moment", async ({
    world,
  }) => {
    await world.registerBroker();
    await Promise.all([world.givenInstance("db"), world.givenInstance("retained")]);
    await world.givenBinding("app", "retained");
    await world.api.patch("instance", "retained", { metadata: { finalizers: null } });
    expect(await world.svcat("deprovision db retained")).toMatchObject({ code: 3, stdout: "" });

    const proxy = await world.proxy();
    const annotations = { "kubectl-svcat/deletion-policy": "retain" };
    proxy.intercept(async ({ method }) => {
      if (method === "DELETE") await world.api.patch("instance", "db", { metadata: { annotations } });
      return undefined;
    });
    expect(await world.svcat("deprovision db", proxy)).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringContaining("its deletion policy has just become"),
    });
  });
});

describe("an object that vanishes during a wait", () => {
  test("leaves an orphan if its finalizer was stripped while the broker refused", async ({ world }) => {
    const broker = await world.registerBroker();
    broker.allow("deprovision", "unbind");
    await Promise.all(["bound", "db", "other"].map((name) => world.givenInstance(name)));
    await world.givenBinding("app", "bound");
    for (const [kind, name, line] of [
      ["binding", "app", "unbind bound --wait"],
      ["instance", "db", "deprovision db --wait"],
      ["instance", "other", "retry instance/other"],
    ] as const) {
      await stick(world, broker, kind, name);
      await world.controller.settled();
      const options = await meanwhile(world, kind, name, () => stripFinalizers(world, kind, name));
      expect(await world.svcat(line, options), line).toMatchObject({
        code: 0,
        stdout: expect.stringContaining(`${kind}/${name} is gone; its service may remain`),
      });
    }
    expect((await ledgerRecords(world)).map(({ object }) => object.name)).toEqual(["app", "db", "other"]);
  });

  test("is deleted if the broker did it, even unseen, and is not if someone abandoned it", async ({
    world,
  }) => {
    const broker = await world.registerBroker();
    broker.allow("deprovision");
    const finish = (name) => {
      broker.answer({});
      return world.untilGone("instance", name);
    };
    const abandon = (name) => world.svcat(`deprovision ${name} --abandon -y`);
    for (const [name, meddle, relists, end] of [
      ["watched", finish, false, "deleted\n"],
      ["unseen", finish, true, "deleted\n"],
      ["abandoned", abandon, true, "is gone; its service may remain"],
    ] as const) {
      await world.givenInstance(name);
      broker.answer({ deprovision: { status: 500 } });
      await world.api.delete("instance", name);
      await world.until("instance", name, hasReason("DeprovisionCallFailed"));
      const options = await meanwhile(world, "instance", name, () => meddle(name), { relists });
      expect((await world.svcat(`deprovision ${name} --wait`, options)).stdout).toContain(
        `instance/${name} ${end}`,
      );
    }
    expect(await ledgerRecords(world)).toMatchObject([{ object: { name: "abandoned" } }]);
  });
});

test("removing, waiting and diagnosing answer bad input in a few lines, and change nothing", async ({
  world,
}) => {
  await world.registerBroker();
  await world.givenInstance("db");
  await world.givenBinding("app", "db");
  const silent = await world.proxy();
  silent.intercept(() => "hang");
  const [expired, powerless] = [world.kubeconfigFor({ token: "expired" }), await world.userWith([])];
  const cases = [
    ["deprovision db --abandon -y --request-timeout 100ms", silent.kubeconfig, 1, /127\.0\.0\.1/],
    ["doctor --request-timeout 100ms", silent.kubeconfig, 1, /127\.0\.0\.1/],
    ["deprovision db --ignore-not-found", expired, 1, /credentials/],
    ["get orphans", expired, 1, /credentials/],
    ["unbind db --ignore-not-found", powerless, 1, /forbidden|may not/],
    ["deregister acme --scope cluster --ignore-not-found", powerless, 1, /forbidden|may not/],
    ["deprovision --abandon --stuck -y", powerless, 1, /forbidden|may not/],
    ["wait instance/db --for deleted", powerless, 1, /forbidden|may not/],
    ["deprovision instance/../instances/db", world.kubeconfig, 1, /not found/],
    ["unbind db --name ''", world.kubeconfig, 2, /--name is empty/],
  ] as const;
  await Promise.all(
    cases.map(async ([line, kubeconfig, code, cause]) => {
      const result = await world.svcat(line, { kubeconfig });
      expect(result, line).toEqual({ code, stdout: "", stderr: expect.stringMatching(cause) });
      expect(result.stderr, line).toMatch(/^error: (.*\n){1,5}$/);
    }),
  );
  expect(await world.api.list("binding")).toHaveLength(1);
});

describe("unbind", () => {
  test("leaves an instance's bindings alone when the missing object is of another kind", async ({
    world,
  }) => {
    const broker = await world.registerBroker();
    await world.givenInstance("db");
    await world.givenBinding("app", "db");

    expect(await world.svcat("unbind broker/db --wait")).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringContaining('broker "db" not found'),
    });
    await broker.expectCalls();
  });

  test("will not cost another binding its Secret, unless that one goes too", async ({ world }) => {
    const broker = await world.registerBroker();
    await world.givenInstance("db");
    await world.givenBinding("owner", "db", { secretName: "creds" });
    broker.allow("bind");
    world.controller.pace.retry = 60_000;
    await world.givenBinding("intruder", "db", { secretName: "creds", wait: false });
    await world.until("binding", "intruder", hasReason("ErrorInjectingBindResult"));
    const blind = await world.userWith([
      { resources: ["servicebindings"], verbs: ["get", "list", "delete"] },
    ]);

    for (const kubeconfig of [world.kubeconfig, blind]) {
      expect(await world.svcat("unbind --name intruder", { kubeconfig })).toMatchObject({
        code: 1,
        stdout: "",
        stderr: expect.stringContaining('would delete the Secret "creds", which belongs to binding/owner'),
      });
    }
    expect((await world.svcat("doctor")).stdout).toContain(
      'binding/intruder: its Secret "creds" belongs to binding/owner',
    );
    expect(await world.svcat("unbind instance/other Binding/owner")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("does not bind other"),
    });
    expect(await world.svcat("unbind db --dry-run")).toEqual({
      code: 0,
      stdout:
        "binding/owner scheduled for deletion (dry run)\nbinding/intruder scheduled for deletion (dry run)\n",
      stderr: ["intruder", "owner"]
        .map(
          (name) =>
            `note: unbinding binding/${name} revokes its credentials, and deletes the Secret "creds"\n`,
        )
        .join(""),
    });
    await broker.expectCalls();
    expect(await world.api.get("secret", "creds")).toBeDefined();

    expect((await world.svcat("unbind db --wait")).code).toBe(0);
    await broker.expectCalls("unbind", "unbind");
    expect(await world.svcat("unbind db")).toEqual({
      code: 0,
      stdout: "",
      stderr: "instance/db has no bindings.\n",
    });
  });
});

describe("deregister", () => {
  test("names the instances that it would strand, asks on a terminal, and goes ahead in a script", async ({
    world,
  }) => {
    await world.registerBroker();
    const other = await world.newNamespace();
    await world.givenInstance("db", { namespace: other });

    const terminal = world.terminal("deregister acme --scope cluster");
    await terminal.waitFor(new RegExp(`strands 1 instance.*instance/db in ${other}.*Go ahead`, "s"));
    terminal.type("\r");
    expect((await terminal.result).code).toBe(3);
    expect(await world.svcat("deregister acme")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("--scope cluster"),
    });
    expect((await world.api.get("clusterBroker", "acme"))?.metadata.deletionTimestamp).toBeUndefined();

    expect(await world.svcat("deregister acme --scope cluster --wait")).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/broker\/acme deleted\n$/),
      stderr: expect.stringContaining("this strands 1 instance"),
    });
  });

  test("removes a namespaced broker by default", async ({ world }) => {
    await world.registerBroker({ scope: "namespace" });
    expect(await world.svcat("deregister acme --wait")).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/broker\/acme deleted\n$/),
    });
    expect(await world.api.list("class")).toEqual([]);
  });
});
