import { describe, expect } from "vitest";
import { meanwhile, stripFinalizers } from "../support/meddling.ts";
import { addFinalizer, stick } from "../support/trouble.ts";
import { eventually, hasReason, REAL_CONTROLLER, test } from "../support/world.ts";

describe("waiting", () => {
  test("gates on several objects or a selector, and never passes on an empty match", async ({ world }) => {
    const broker = await world.registerBroker();
    const labels = { release: "shop" };
    await world.givenInstance("db", { labels });
    await world.givenBinding("app", "db", { labels });
    broker.answer({ provision: "async-hang" });
    await world.givenInstance("slow", { labels, wait: false });

    const gate = world.start("wait -l release=shop");
    await gate.waitFor("instance/slow: The instance is being provisioned asynchronously");
    broker.answer({});
    const { code, stdout } = await gate.result;
    expect([code, stdout.trim().split("\n").sort()]).toEqual([
      0,
      ["binding/app is ready", "instance/db is ready", "instance/slow is ready"],
    ]);
    await broker.expectCalls("provision");

    expect(await world.svcat("wait instance db slow --timeout 0")).toMatchObject({
      code: 0,
      stdout: "instance/db is ready\ninstance/slow is ready\n",
    });
    expect(await world.svcat("wait -l release=typo")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("nothing matches"),
    });
    expect(await world.svcat("wait instance/none --for deleted")).toMatchObject({
      code: 0,
      stdout: "instance/none does not exist\n",
    });
  });

  test("keeps a selector to the scope", async ({ world }) => {
    const labels = { release: "shop" };
    await world.registerBroker({ name: "wide", labels });
    await world.registerBroker({ name: "near", scope: "namespace", labels });
    for (const [scope, name] of [
      ["cluster", "wide"],
      ["namespace", "near"],
    ])
      expect((await world.svcat(`wait brokers -l release=shop --scope ${scope}`)).stdout).toBe(
        `broker/${name} is ready\n`,
      );
    expect(await world.svcat("wait -l release=shop --scope cluster")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("nothing matches"),
    });
  });

  test("says when a deleted object has left its service", async ({ world }) => {
    const broker = await world.registerBroker();
    broker.allow("deprovision");
    await Promise.all(["kept", "ordinary", "stuck"].map((name) => world.givenInstance(name)));
    await world.api.patch("instance", "kept", { metadata: { finalizers: ["example.com/backup"] } });
    await addFinalizer(world, "instance", "ordinary", "example.com/backup");
    for (const name of ["kept", "ordinary"]) await world.api.delete("instance", name);
    await world.until("instance", "ordinary", ({ metadata }) => metadata.finalizers.length === 1);
    await stick(world, broker, "instance", "stuck");
    for (const [name, notices] of [
      ["kept", ["its service was not deleted"]],
      ["ordinary", null],
      ["stuck", ["its service may remain"]],
    ] as const) {
      const options = await meanwhile(world, "instance", name, () =>
        stripFinalizers(world, "instance", name),
      );
      const { code, stdout, stderr } = await world.svcat(`wait instance/${name} --for deleted`, options);
      expect([code, stdout, stderr.match(/its service [\w ]+/g)]).toEqual([
        0,
        `instance/${name} deleted\n`,
        notices,
      ]);
    }
  });

  test("exits 1 the moment that the operation fails, with the broker's words made harmless", async ({
    world,
  }) => {
    const broker = await world.registerBroker();
    broker.answer({ provision: { status: 400, description: "no \u001b[31mquota" } });
    const { code, stdout, stderr } = await world.svcat(
      "provision db --class acme-mysql --plan basic --wait --timeout -1",
    );
    expect([code, stdout]).toEqual([1, "instance/db created\n"]);
    expect(stderr).toMatch(/error: instance\/db failed.*quota.*svcat retry instance\/db/s);
    expect(stderr).not.toContain("\u001b");
    await broker.expectCalls("provision");
  });

  test("keeps the broker's first error on show while provision and mitigation alternate", async ({
    world,
  }) => {
    const broker = await world.registerBroker();
    world.controller.pace.retry = 60_000;
    broker.allow("provision", "deprovision");
    broker.answer({ provision: { status: 500, description: "disk on fire" } });
    await world.controller.pause();
    await world.givenInstance("db", { wait: false });
    const waiting = world.start("wait instance/db --timeout 3s");
    await waiting.waitFor("instance/db: ");
    world.controller.resume();

    const { code, stderr } = await waiting.result;
    expect(code).toBe(4);
    expect(stderr.slice(stderr.indexOf("error: timed out"))).toMatch(
      /disk on fire.*goes on in the cluster.*svcat wait instance\/db/s,
    );
  });

  test("resumes after a dropped stream and after a 410, and sees what happened meanwhile", async ({
    world,
  }) => {
    const broker = await world.registerBroker();
    broker.answer({ provision: "async-hang" });
    await world.givenInstance("db", { wait: false });
    await world.until("instance", "db", hasReason("Provisioning"));
    const proxy = await world.proxy();
    let watches = 0;
    proxy.intercept(async (request) => {
      if (!request.isWatch) return undefined;
      if (++watches === 1) return "reset";
      broker.answer({});
      await world.until("instance", "db", hasReason("ProvisionedSuccessfully"));
      return {
        status: 200,
        body: `${JSON.stringify({ type: "ERROR", object: { kind: "Status", code: 410, reason: "Expired" } })}\n`,
      };
    });
    expect(await world.svcat("wait instance/db", proxy)).toMatchObject({
      code: 0,
      stdout: "instance/db is ready\n",
    });
    expect(watches).toBe(2);
    await broker.expectCalls("provision");
  });

  test.skipIf(REAL_CONTROLLER)(
    "shows a spinner on a terminal, and leaves the operation running after Ctrl-C",
    async ({ world }) => {
      const broker = await world.registerBroker();
      broker.answer({ provision: "async-hang" });
      const terminal = world.terminal("provision db --class acme-mysql --plan basic --wait");
      await terminal.waitFor(/[⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏] instance\/db: The instance is being provisioned/);
      terminal.type("\x03");
      expect(await terminal.result).toMatchObject({
        code: 130,
        output: expect.stringContaining("goes on in the cluster"),
      });
      await eventually("the instance", () => world.api.get("instance", "db"));
      await broker.expectCalls("provision");
    },
  );
});
