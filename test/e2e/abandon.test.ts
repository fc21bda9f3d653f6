import { describe, expect } from "vitest";
import { MYSQL_ID, MYSQL_PREMIUM_ID } from "../../sandbox/broker/catalog.ts";
import { systemClock } from "../../src/base/clock.ts";
import { addFinalizer, FINALIZER, ledgerRecords, stick } from "../support/trouble.ts";
import { eventually, hasReason, REAL_CONTROLLER, test } from "../support/world.ts";

// Each test also fails if the broker gets a call that it does not name, so none of these sends a DELETE.

describe("--abandon", () => {
  test("warns in red capitals, defaults to no, and refuses at once with nobody to ask", async ({ world }) => {
    const broker = await world.registerBroker();
    const db = await world.givenInstance("db", { plan: "premium" });
    const proxy = await world.proxy();
    expect(await world.svcat("deprovision db --abandon", { ...proxy, stdin: "y\n" })).toMatchObject({
      code: 3,
      stdout: "",
      stderr: expect.stringContaining("-y"),
    });
    expect(proxy.requests).toEqual([]);

    for (const [keys, code] of [
      ["\r", 3],
      ["\x03", 130],
    ] as const) {
      const terminal = world.terminal("deprovision db --abandon");
      await terminal.waitFor(/not stuck.*CANNOT BE UNDONE.*MAY GO ON CHARGING.*Are you sure\? .y\/N./s);
      terminal.type(keys);
      expect(await terminal.result).toMatchObject({
        code,
        raw: expect.stringContaining("\u001b[31mWARNING"),
      });
    }
    expect(await world.svcat("deprovision db --abandon --dry-run=server")).toMatchObject({
      code: 0,
      stdout: "instance/db abandoned (server dry run)\n",
    });
    expect((await world.api.get("instance", "db"))?.metadata.finalizers).toEqual([FINALIZER]);
    expect(await ledgerRecords(world)).toEqual([]);

    const terminal = world.terminal("deprovision db --abandon");
    await terminal.waitFor("Are you sure?");
    terminal.type("y\r");
    expect(await terminal.result).toMatchObject({
      code: 0,
      output: expect.stringContaining(
        `instance/db abandoned; instance_id=${db.spec.externalID} service_id=${MYSQL_ID} plan_id=${MYSQL_PREMIUM_ID}`,
      ),
    });
    expect(await world.api.get("instance", "db")).toBeUndefined();
    expect(broker.holds(db.spec.externalID)).toBe(true);
  });

  test("frees a terminating instance, shows its cause, and leaves another controller's finalizer", async ({
    world,
  }) => {
    const broker = await world.registerBroker();
    await world.givenInstance("db");
    await addFinalizer(world, "instance", "db", "example.com/backup");
    await stick(world, broker, "instance", "db");

    const { code, stdout, stderr } = await world.svcat("deprovision db --abandon -y --reason 'vendor gone'");
    expect([code, stdout]).toEqual([
      0,
      expect.stringContaining("still held by another controller's finalizer: example.com/backup"),
    ]);
    expect(stderr).toMatch(/disk on fire.*Fix the broker.*CANNOT BE UNDONE/s);
    expect((await world.api.get("instance", "db"))?.metadata.finalizers).toEqual(["example.com/backup"]);
    expect(await ledgerRecords(world)).toMatchObject([
      { reason: "vendor gone", lastError: expect.stringContaining("disk on fire") },
    ]);
    const events = (await world.api.list("event")).filter(({ reason }) => reason === "Abandoned");
    expect(events).toMatchObject([
      { involvedObject: { name: "db" }, message: expect.stringContaining("vendor gone") },
    ]);
  });

  test("names the bindings that it leaves, and finds them once the instance is gone", async ({ world }) => {
    await world.registerBroker({ scope: "namespace" });
    const db = await world.givenInstance("db", { scope: "namespace" });
    await world.givenBinding("kept", "db");
    const stuck = await world.givenBinding("stuck", "db");
    expect((await world.svcat("deprovision db --abandon -y")).stderr).toContain(
      "leaves binding/kept and binding/stuck behind\nTo abandon its bindings too",
    );
    await world.api.delete("binding", "stuck");
    await world.until("binding", "stuck", hasReason("ReferencesNonexistentInstance"));

    const { code, stdout, stderr } = await world.svcat("unbind db --abandon -y --keep-secret");
    expect(code).toBe(0);
    expect(stdout).toMatch(
      new RegExp(
        `^binding/kept abandoned; its Secret "kept" is kept; .*\nbinding/stuck abandoned; instance_id=${db.spec.externalID} .*binding_id=${stuck.spec.externalID}\n$`,
        "s",
      ),
    );
    expect(stderr).toContain('binding/stuck has no Secret "stuck" left to keep');
    expect(await world.api.list("binding")).toEqual([]);
    expect((await world.api.get("secret", "kept"))?.metadata.ownerReferences).toMatchObject([
      { kind: "Namespace" },
    ]);
    expect((await world.svcat("unbind db --abandon -y")).code).toBe(0);
  });

  test("--cascade abandons a terminating instance before its last binding", async ({ world }) => {
    await world.registerBroker();
    await world.givenInstance("db");
    await world.givenInstance("other");
    await world.givenBinding("app", "db");
    await world.api.delete("instance", "db");

    const line = "deprovision db other --abandon --cascade -y";
    const kubeconfig = await world.userWith([
      { resources: ["serviceinstances", "servicebindings"], verbs: ["*"] },
    ]);
    expect(await world.svcat(`${line} --keep-secret`, { kubeconfig })).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringContaining("patch secrets in namespace"),
    });
    const { code, stdout, stderr } = await world.svcat(line);
    expect(stderr).toContain("also deletes the Secret of binding/app");
    expect([code, stdout.match(/^\S+ abandoned/gm)]).toEqual([
      0,
      ["instance/db abandoned", "instance/other abandoned", "binding/app abandoned"],
    ]);
    await world.untilGone("secret", "app");
  });

  test("warns that abandoning the last binding lets the deprovision go ahead, as it then does", async ({
    world,
  }) => {
    const broker = await world.registerBroker();
    await world.givenInstance("db");
    await world.givenBinding("app", "db");
    await world.api.delete("instance", "db");
    const kubeconfig = await world.userWith([{ resources: ["servicebindings"], verbs: ["*"] }]);
    expect((await world.svcat("unbind --name app --abandon --dry-run", { kubeconfig })).stderr).toMatch(
      /may not read instance\/db.*WILL DELETE/,
    );
    expect((await world.svcat("unbind --name app --abandon -y")).stderr).toContain(
      "the broker WILL DELETE it and its data",
    );
    await broker.expectCalls("deprovision");
  });

  test("says that it cannot call off a deletion which the broker has accepted", async ({ world }) => {
    const broker = await world.registerBroker();
    await world.givenInstance("db");
    broker.answer({ deprovision: "async-hang" });
    await world.api.delete("instance", "db");
    await world.until("instance", "db", hasReason("Deprovisioning"));
    await broker.expectCalls("deprovision");
    expect((await world.svcat("deprovision db --abandon -y")).stderr).toContain(
      "already asked to delete instance/db",
    );
  });

  test("puts the finalizer back when the deletion is refused, and says so when it cannot", async ({
    world,
  }) => {
    await world.registerBroker();
    await world.givenInstance("db");
    const proxy = await world.proxy();
    proxy.intercept(({ method, path }) =>
      method === "DELETE" && path.endsWith("/db") ? { status: 403 } : undefined,
    );
    expect(await world.svcat("deprovision db --abandon -y", proxy)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("Its finalizers are as they were"),
    });
    expect((await world.api.get("instance", "db"))?.metadata.finalizers).toEqual([FINALIZER]);
    expect(await ledgerRecords(world)).toEqual([]);

    let isRevoked = false;
    proxy.intercept(({ method, isWrite }) => {
      isRevoked ||= method === "DELETE";
      return isRevoked && isWrite ? { status: 403 } : undefined;
    });
    expect(await world.svcat("deprovision db --abandon -y", proxy)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("may have lost its finalizer already"),
    });
    expect(await ledgerRecords(world)).toHaveLength(1);
  });

  test("goes on without a garbage collector that stays silent", async ({ world }) => {
    await world.registerBroker();
    const proxy = await world.proxy();
    const isDeleted = () => proxy.requests.some(({ method }) => method === "DELETE");
    const clock = { ...systemClock, now: () => Date.now() + (isDeleted() ? 26_000 : 0) };
    const line = "deregister acme --scope cluster --abandon -y";
    expect(await world.startInProcess(line, { ...proxy, clock }).result).toMatchObject({
      code: 0,
      stdout: "broker/acme abandoned; it is still held by another controller's finalizer: orphan\n",
    });
  });

  test("leaves an instance alone when admission would deny its binding", async ({ world }) => {
    await world.registerBroker();
    await world.givenInstance("db");
    for (const name of ["a", "b"]) await world.givenBinding(name, "db");
    const proxy = await world.proxy();
    proxy.intercept(({ isWrite, path }) => (isWrite && path.endsWith("/b") ? { status: 403 } : undefined));
    expect(await world.svcat("deprovision db --abandon --cascade -y", proxy)).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringMatching(
        /binding\/b was not abandoned.*instance\/db and binding\/a were left alone/s,
      ),
    });
    expect(await ledgerRecords(world)).toEqual([]);
  });

  test("leaves the bindings alone when their instance could not be abandoned", async ({ world }) => {
    await world.registerBroker();
    await world.givenInstance("db");
    await world.givenBinding("app", "db");
    await world.api.delete("instance", "db");
    const proxy = await world.proxy();
    proxy.intercept(({ method, path, query }) =>
      method === "PATCH" && path.includes("serviceinstances") && !query.has("dryRun")
        ? { status: 403 }
        : undefined,
    );

    expect(await world.svcat("deprovision db --abandon --cascade -y", proxy)).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringContaining(
        "binding/app was left alone, because instance/db could not be abandoned first",
      ),
    });
    expect((await world.api.get("binding", "app"))?.metadata.finalizers).toEqual([FINALIZER]);
    expect(await ledgerRecords(world)).toEqual([]);
  });

  test("works after the broker was deregistered, where kubectl patch does not", async ({ world }) => {
    const broker = await world.registerBroker();
    for (const name of ["live", "deleting", "blind"]) await world.givenInstance(name);
    await stick(world, broker, "instance", "deleting");
    broker.answer({ provision: "async-hang" });
    await world.givenInstance("hung", { wait: false });
    await world.until("instance", "hung", hasReason("Provisioning"));
    await broker.expectCalls("provision");
    await world.api.delete("clusterBroker", "acme");
    await eventually("the classes to go", async () => (await world.api.list("clusterClass")).length === 0);

    const patch = await world.kubectl([
      "patch",
      "serviceinstances.servicecatalog.k8s.io",
      "live",
      "--type=merge",
      "-p",
      '{"metadata":{"finalizers":null}}',
    ]);
    expect(patch.stderr).toContain("denied the request");
    const diagnosis = await world.svcat("doctor");
    expect(diagnosis.stdout).toMatch(
      /^PROBLEM: the broker of class acme-mysql is no longer registered \(4 objects.*svcat register.*1 problem/s,
    );

    const result = await world.svcat("deprovision live deleting hung --abandon -y");
    expect([result.code, result.stdout.match(/ abandoned; instance_id=.* plan_id=/g)?.length]).toEqual([
      0, 3,
    ]);
    const kubeconfig = await world.userWith([
      { resources: ["serviceinstances", "serviceinstances/status"], verbs: ["get", "patch", "delete"] },
    ]);
    expect((await world.svcat("deprovision blind --abandon -y", { kubeconfig })).code).toBe(0);
    expect(await world.api.list("instance")).toEqual([]);
  });

  test.skipIf(REAL_CONTROLLER)(
    "names the configuration and the remedy when the webhook is down",
    async ({ world }) => {
      const broker = await world.registerBroker();
      await world.givenInstance("db");
      await stick(world, broker, "instance", "db");
      await world.webhook.stop();
      world.onCleanUp(() => world.webhook.start());

      const remedy =
        /is down.*configured in mutatingwebhookconfiguration\/\S+ and validatingwebhookconfiguration\/\S+.*kubectl delete mutatingwebhookconfiguration/s;
      expect(await world.svcat("deprovision db --abandon -y")).toEqual({
        code: 1,
        stdout: "",
        stderr: expect.stringMatching(remedy),
      });
      expect(await world.svcat("doctor")).toMatchObject({ code: 1, stdout: expect.stringMatching(remedy) });
      expect(await ledgerRecords(world)).toEqual([]);
    },
  );

  test.for(["live", "terminating"])(
    "keeps the classes of a %s cluster broker, so that its instances stay editable",
    async (state, { world }) => {
      await world.registerBroker();
      await world.givenInstance("db");
      await world.controller.pause();
      if (state === "terminating") await world.api.delete("clusterBroker", "acme");

      expect(await world.svcat("deregister acme --scope cluster --abandon -y")).toMatchObject({
        code: 0,
        stdout: "broker/acme abandoned\n",
        stderr: expect.stringContaining("leaves instance/db behind"),
      });
      expect(await world.api.get("clusterBroker", "acme")).toBeUndefined();
      expect(
        (await world.api.list("clusterClass")).map(({ metadata }) => metadata.ownerReferences ?? []),
      ).toEqual([[], []]);
      await world.api.patch("instance", "db", { metadata: { annotations: { still: "editable" } } });
    },
  );

  test("leaves alone an object that was created again between preview and confirmation", async ({
    world,
  }) => {
    const broker = await world.registerBroker();
    await world.givenInstance("db");
    const terminal = world.terminal("deprovision db --abandon");
    await terminal.waitFor("Are you sure?");
    await world.api.delete("instance", "db");
    await world.untilGone("instance", "db");
    await broker.expectCalls("deprovision");
    const successor = await world.givenInstance("db");

    terminal.type("y\r");
    expect(await terminal.result).toMatchObject({
      code: 1,
      output: expect.stringContaining("the new one was left alone"),
    });
    expect((await world.api.get("instance", "db"))?.metadata).toMatchObject({
      uid: successor.metadata.uid,
      finalizers: [FINALIZER],
    });
    expect(await ledgerRecords(world)).toEqual([]);
  });

  test("lets two admins finish at once, with one record for each object", async ({ world }) => {
    await world.registerBroker();
    const names = ["a", "b", "c", "d"];
    await Promise.all(names.map((name) => world.givenInstance(name)));
    const admins = ["ann", "bob"].map((home) =>
      world.terminal(`deprovision ${names.join(" ")} --abandon`, {
        env: { XDG_STATE_HOME: `${world.directory}/${home}` },
      }),
    );
    for (const admin of admins) await admin.waitFor("Are you sure?");
    for (const admin of admins) admin.type("y\r");

    expect(await Promise.all(admins.map(async ({ result }) => (await result).code))).toEqual([0, 0]);
    expect(await world.api.list("instance")).toEqual([]);
    expect((await ledgerRecords(world)).map(({ object }) => object.name)).toEqual(names);
  });

  test("loses no record and doubles none when it is killed after each write and run again", {
    tags: ["long"],
  }, async ({ world }) => {
    await world.registerBroker();
    const proxy = await world.proxy();
    let round = 0;
    for (let wasKilled = true; wasKilled; ) {
      const name = `db${++round}`;
      await world.givenInstance(name);
      await world.givenBinding(name, name);
      const line = `deprovision ${name} --abandon --cascade -y`;
      const run = world.start(line, proxy);
      let writes = 0;
      proxy.intercept(async ({ isWrite, query }, forward) => {
        if (!isWrite || query.has("dryRun") || ++writes !== round) return undefined;
        await forward();
        run.kill("SIGKILL");
        return "reset";
      });
      wasKilled = (await run.result).code === 137;

      const recorded = async () =>
        (await ledgerRecords(world))
          .filter(({ object }) => object.name === name)
          .map(({ object }) => object.noun);
      for (const kind of ["instance", "binding"]) {
        const isAbandoned = !(await world.api.get(kind, name))?.metadata.finalizers?.length;
        if (isAbandoned) expect(await recorded(), `killed after write ${round}`).toContain(kind);
      }
      expect((await world.svcat(line)).code).toBe(0);
      expect([await world.api.get("instance", name), await world.api.get("binding", name)]).toEqual([
        undefined,
        undefined,
      ]);
      expect((await recorded()).sort()).toEqual(["binding", "instance"]);
    }
    expect(round).toBeGreaterThan(8);
  });
});

describe("--abandon --stuck", () => {
  test("frees a terminating namespace in one command, once the count is typed", async ({ world }) => {
    const broker = await world.registerBroker();
    const namespace = await world.newNamespace();
    await world.givenInstance("db", { namespace });
    await world.givenInstance("cache", { namespace, class: "acme-redis" });
    await world.givenBinding("app", "db", { namespace });
    await world.givenInstance("elsewhere");
    await stick(world, broker, "instance", "elsewhere");
    await stick(world, broker, "binding", "app", namespace);
    await world.api.delete("namespace", namespace);
    await world.untilSwept(namespace);
    await stick(world, broker, "instance", "cache", namespace);
    await world.until("instance", "db", hasReason("DeprovisionBlockedByExistingCredentials"), { namespace });

    const diagnosis = await world.svcat(`doctor -n ${namespace} --older-than 0s`);
    expect(diagnosis.stdout).toMatch(
      new RegExp(
        `namespace/${namespace}: terminating for .*svcat deprovision instance/cache instance/db -n ${namespace} --abandon --cascade\n`,
        "s",
      ),
    );
    const tooYoung = await world.svcat(`deprovision --abandon --stuck -n ${namespace} -y`);
    expect(tooYoung).toMatchObject({ code: 0, stdout: "", stderr: expect.stringContaining("Left to run") });

    for (const [answer, code] of [
      ["y", 3],
      ["3", 0],
    ] as const) {
      const terminal = world.terminal(
        `deprovision --abandon --stuck -n ${namespace} --older-than 0s --broker acme`,
      );
      await terminal.waitFor(/Context: +sandbox\nServer: +https:.*Type the number of objects, 3/s);
      terminal.type(`${answer}\r`);
      expect((await terminal.result).code).toBe(code);
    }
    await world.untilGone("namespace", namespace);
    expect((await ledgerRecords(world)).map(({ object }) => object.name)).toEqual(["app", "cache", "db"]);
    expect(await world.api.get("instance", "elsewhere")).toBeDefined();
  });

  test("under -y it names the cause, and does not search the cluster to vet a remedy", async ({ world }) => {
    const broker = await world.registerBroker();
    await world.givenInstance("db");
    await stick(world, broker, "instance", "db");
    const proxy = await world.proxy();
    const abandon = async (flag) => {
      const { code, stderr } = await world.svcat(
        `deprovision --abandon --stuck --older-than 0s ${flag}`,
        proxy,
      );
      expect([code, stderr]).toEqual([0, expect.stringContaining("PROBLEM: broker acme refuses or is down")]);
      const searched = proxy.requests.splice(0).some(({ path }) => path.endsWith("v1beta1/serviceinstances"));
      return { searched, advised: stderr.includes("Fix the broker") };
    };
    expect(await abandon("-y --dry-run")).toEqual({ searched: true, advised: true });
    expect(await abandon("-y")).toEqual({ searched: false, advised: false });
  });

  test("checks rights first, keeps to the selection, and carries on past a failure", async ({ world }) => {
    const broker = await world.registerBroker();
    const other = await world.newNamespace();
    const labels = { team: "shop" };
    await world.givenInstance("live", { labels });
    for (const [name, options] of Object.entries({
      a: { labels },
      b: { labels },
      c: { labels, namespace: other },
      unlabelled: {},
    })) {
      await world.givenInstance(name, options);
      await stick(world, broker, "instance", name, options.namespace);
    }
    const line = "deprovision --abandon --stuck -A -l team=shop --older-than 0s -y";
    const kubeconfig = await world.userWith([
      { resources: ["*"], verbs: ["get", "list"] },
      { resources: ["serviceinstances"], verbs: ["patch"], namespace: world.namespace },
    ]);
    expect(await world.svcat(line, { kubeconfig })).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringContaining(`patch serviceinstances.servicecatalog.k8s.io in namespace ${other}\n`),
    });
    expect(await world.svcat(`${line} --broker another`)).toEqual({
      code: 0,
      stdout: "",
      stderr: "Left alone, as not known to be of broker another: 3 stuck objects.\n",
    });
    expect(await world.api.list("instance", { allNamespaces: true })).toHaveLength(5);

    const proxy = await world.proxy();
    proxy.intercept(({ method, path }) =>
      method === "PATCH" && path.endsWith("/a") ? { status: 403 } : undefined,
    );
    const { code, stdout, stderr } = await world.svcat(line, proxy);
    expect([code, stdout.match(/^.* abandoned/gm)]).toEqual([
      1,
      [`instance/c in ${other} abandoned`, `instance/b in ${world.namespace} abandoned`],
    ]);
    expect(stderr).toMatch(/error: instance\/a in \S+ was not abandoned.*Abandoned 2 of 3 objects/s);
    expect((await world.api.list("instance")).map(({ metadata }) => metadata.name)).toEqual([
      "a",
      "live",
      "unlabelled",
    ]);
  });
});
