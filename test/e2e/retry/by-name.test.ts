import { randomUUID } from "node:crypto";
import { expect } from "vitest";
import {
  deleteUntilGivenUp,
  developer,
  givenFailed,
  givenOrphan,
  killAfter,
  recorded,
  succeed,
} from "../../support/retention.ts";
import { hasReason, isFailed, isReady, test } from "../../support/world.ts";

const quickly = "--backoff 50ms";

/** Refuses the first calls for each object, then gives way. */
function failing(times, answer) {
  const refused = new Map();
  return ({ instanceId, bindingId }) => {
    const count = (refused.get(bindingId ?? instanceId) ?? 0) + 1;
    refused.set(bindingId ?? instanceId, count);
    return count <= times ? answer : "ok";
  };
}

test("a failed provision is tried again under its ID, up to the limit, and success ends the count", async ({
  world,
}) => {
  const broker = await world.registerBroker();
  broker.allow("provision");
  broker.answer({ provision: { status: 400, description: "no quota \u001b[31mleft" } });
  const { spec } = await givenFailed(world, "db");
  expect(await recorded(world, "retry instance/db --dry-run")).toMatchObject({
    code: 0,
    stdout: "instance/db retried (dry run)\n",
    writes: [],
  });

  const spent = await recorded(world, `retry instance/db --max-retries 2 ${quickly}`);
  expect(spent).toMatchObject({ code: 1, stdout: "" });
  expect(spent.stderr).toMatch(
    /attempt 1 of 2[\s\S]*attempt 1 failed: .*no quota[\s\S]*attempt 2 of 2[\s\S]*after 2 retries/,
  );
  expect(spent.stderr).not.toContain("\u001b");
  expect(spent.writes).toHaveLength(2);
  for (const { body } of spent.writes) expect(JSON.stringify(body)).toMatch(/updateRequests.*retry-state/);

  const late = await world.svcat("retry instance db --backoff 1h");
  expect(late).toMatchObject({ code: 4, stderr: expect.stringMatching(/next attempt is due in \d\dm/) });

  broker.answer({});
  expect((await succeed(world, "retry instance/db")).stdout).toBe("instance/db is ready\n");
  const ready = await world.api.get("instance", "db");
  expect(ready.spec.externalID).toBe(spec.externalID);
  expect(ready.metadata.annotations ?? {}).toEqual({});
  expect(await recorded(world, "retry instance/db")).toMatchObject({ code: 0, writes: [] });
  expect(await recorded(world, "retry instance/db --recreate")).toMatchObject({ code: 1, writes: [] });
});

test("provision --max-retries retries from the start, and waits while the controller retries by itself", async ({
  world,
}) => {
  const broker = await world.registerBroker();
  broker.allow("provision");
  const provision = (name, flags) => `provision ${name} --class acme-mysql --plan basic ${flags}`;
  broker.answer({ provision: 409 });
  const itself = world.start(provision("patient", "--wait --max-retries 0"));
  await itself.waitFor("retrying by itself");
  broker.answer({});
  expect(await itself.result).toMatchObject({
    code: 0,
    stdout: "instance/patient created\ninstance/patient is ready\n",
  });
  expect((await world.api.get("instance", "patient")).spec.updateRequests ?? 0).toBe(0);

  broker.answer({ provision: failing(2, 400) });
  const { stderr } = await succeed(world, provision("db", "--wait --max-retries 3 --backoff 200ms"));
  expect(stderr).toMatch(/provision failed: .*400[\s\S]*next attempt in \d+ms[\s\S]*attempt 1 of 3/);
  expect(await recorded(world, provision("hasty", "--max-retries 3"))).toMatchObject({ code: 2, writes: [] });
});

test("a failed update is sent again, and never recreated", async ({ world }) => {
  const broker = await world.registerBroker();
  await world.givenInstance("db");
  broker.answer({ update: 400 });
  await world.api.patch("instance", "db", { spec: { parameters: { backup: true } } });
  await world.until("instance", "db", isFailed);
  await broker.expectCalls("update");

  const refused = await recorded(world, "retry instance/db --recreate");
  expect(refused).toMatchObject({
    code: 1,
    writes: [],
    stderr: expect.stringContaining("it was provisioned"),
  });
  broker.answer({});
  await succeed(world, "set retry-policy instance/db --recreate");
  expect((await succeed(world, "retry instance/db")).stderr).toContain("retrying the update");
  await broker.expectCalls("update");
});

test("an instance whose ID may have a service is neither retried nor recreated; a touch would destroy it", async ({
  world,
}) => {
  const broker = await world.registerBroker();
  const orphan = await givenOrphan(world, "old");
  broker.allow("provision");
  broker.answer({ provision: 400 });
  const cases = {
    marked: [{ annotations: { "kubectl-svcat/adopted": "true" } }, "it was adopted"],
    typed: [{ externalID: randomUUID() }, "given by hand"],
    recorded: [{ externalID: orphan.spec.externalID }, "in the ledger"],
  };
  await Promise.all(Object.entries(cases).map(([name, [options]]) => givenFailed(world, name, options)));
  // As after a restore from a backup, nothing on the object says where its ID came from.
  await world.api.patch("instance", "recorded", { metadata: { managedFields: [{}] } });
  broker.answer({ provision: 500 });

  for (const flags of ["", "--recreate"]) {
    const all = await recorded(world, `retry --all ${flags}`);
    expect(all).toMatchObject({ stdout: "", writes: [] });
    for (const [name, [, why]] of Object.entries(cases))
      expect(all.stderr).toMatch(new RegExp(`${name} may hold data.*${why}`));
  }
  expect(await recorded(world, "retry instance/recorded")).toMatchObject({ code: 1, writes: [] });
  await broker.expectCalls();

  broker.allow("deprovision");
  await world.api.patch("instance", "recorded", { spec: { updateRequests: 1 } });
  await expect.poll(() => broker.holds(orphan.spec.externalID)).toBe(false);
});

test("--recreate takes a fresh ID, and being killed after any write loses nothing", {
  tags: ["long"],
}, async ({ world }) => {
  const broker = await world.registerBroker();
  broker.allow("provision");
  const given = { parameters: { backup: true }, labels: { team: "shop" } };
  const fatal = {
    saved: ({ path }) => path.endsWith("/configmaps"),
    deleted: ({ method }) => method === "DELETE",
    created: ({ path }) => path.endsWith("/serviceinstances"),
  };
  broker.answer({ provision: 400 });
  const old = await Promise.all(
    [...Object.keys(fatal), "unattended"].map((name) => givenFailed(world, name, given)),
  );
  broker.answer({ provision: 409 });
  await world.givenInstance("looping", { ...given, wait: false });
  old.push(await world.until("instance", "looping", hasReason("ProvisionCallFailed")));
  const used = old.map(({ spec }) => spec.externalID);
  broker.answer({ provision: ({ instanceId }) => (used.includes(instanceId) ? 409 : "ok") });

  await Promise.all(
    Object.entries(fatal).map(async ([name, isFatal]) => {
      await killAfter(world, `retry instance/${name} --recreate`, isFatal);
      expect((await succeed(world, `retry instance/${name} --recreate`)).stdout).toBe(
        `instance/${name} is ready\n`,
      );
    }),
  );
  await broker.expectCalls();
  await killAfter(world, "retry instance/unattended --recreate", fatal.deleted);
  await world.untilGone("instance", "unattended");
  expect((await succeed(world, "retry --all")).stdout).toContain("instance/unattended created anew");
  // The controller may get a call in between, and then cleans up after it.
  broker.allow("deprovision");
  await succeed(world, "retry instance/looping --recreate");

  for (const { metadata } of old) {
    const fresh = await world.until("instance", metadata.name, isReady);
    expect(used).not.toContain(fresh.spec.externalID);
    expect(fresh).toMatchObject({
      metadata: { labels: given.labels },
      spec: { parameters: given.parameters },
    });
  }
  expect(
    (await world.api.list("configMap")).filter(({ metadata }) => metadata.name.startsWith("svcat-")),
  ).toEqual([]);
});

test("nothing is deleted without a copy, and a create that is refused can be finished later", async ({
  world,
}) => {
  const broker = await world.registerBroker();
  broker.allow("provision");
  broker.answer({ provision: 400 });
  const { metadata } = await givenFailed(world, "db");
  broker.answer({});

  const copyless = await world.svcat("retry instance/db --recreate", { kubeconfig: await developer(world) });
  expect(copyless).toMatchObject({ code: 1, stderr: expect.stringContaining("no copy of it could be kept") });
  expect((await world.api.get("instance", "db")).metadata.uid).toBe(metadata.uid);

  const proxy = await world.proxy();
  proxy.intercept(({ isWrite, path }) =>
    isWrite && path.endsWith("/serviceinstances") ? { status: 403 } : undefined,
  );
  const refused = await world.svcat("retry instance/db --recreate", { kubeconfig: proxy.kubeconfig });
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("is kept in the ConfigMap") });
  expect((await succeed(world, "retry instance/db")).stdout).toBe("instance/db is ready\n");
});

test("a failed binding is created anew, unless its unbind would take something else with it", async ({
  world,
}) => {
  const broker = await world.registerBroker();
  const [, doomed] = await Promise.all([world.givenInstance("db"), world.givenInstance("doomed")]);
  await world.api.create("secret", { metadata: { name: "taken" }, stringData: { key: "precious" } });
  broker.allow("bind");
  broker.answer({ bind: 400 });
  const spec = {
    secretName: "creds",
    parameters: { role: "reader" },
    secretTransforms: [{ removeKey: { key: "tls" } }],
  };
  const [before] = await Promise.all(
    [
      ["app", "db", { spec }],
      ["taken", "db"],
      ["last", "doomed"],
    ].map(async ([name, instance, options]) => {
      await world.givenBinding(name, instance, { ...options, wait: false });
      return world.until("binding", name, isFailed);
    }),
  );
  await world.api.delete("instance", "doomed");
  broker.answer({});

  const [taken, last] = await Promise.all([
    recorded(world, "retry binding/taken"),
    recorded(world, "retry binding/last"),
  ]);
  expect(taken).toMatchObject({
    code: 1,
    writes: [],
    stderr: expect.stringContaining("would delete the Secret taken"),
  });
  expect(last).toMatchObject({
    code: 1,
    writes: [],
    stderr: expect.stringContaining("scheduled for deletion"),
  });

  await killAfter(world, "retry binding/app", ({ method }) => method === "DELETE");
  expect((await succeed(world, "retry binding/app")).stdout).toBe("binding/app is ready\n");
  const after = await world.api.get("binding", "app");
  expect(after.metadata.uid).not.toBe(before.metadata.uid);
  expect(after.spec).toEqual(before.spec);
  expect(await world.api.get("secret", "creds")).toBeDefined();
  await broker.expectCalls("unbind");

  // Deleting them by hand does both kinds of harm.
  broker.allow("unbind", "deprovision");
  await Promise.all(["taken", "last"].map((name) => world.api.delete("binding", name)));
  await Promise.all([world.untilGone("secret", "taken"), world.untilGone("instance", "doomed")]);
  expect(broker.holds(doomed.spec.externalID)).toBe(false);
});

test("a deletion that the controller gave up on runs again", async ({ world }) => {
  const broker = await world.registerBroker();
  const [, { spec }] = await Promise.all([world.givenInstance("kept"), world.givenInstance("db")]);
  await world.givenBinding("app", "kept");
  broker.allow("deprovision", "unbind");
  broker.answer({ deprovision: 500, unbind: 500 });
  await Promise.all([
    deleteUntilGivenUp(world, "instance", "db"),
    deleteUntilGivenUp(world, "binding", "app"),
  ]);
  broker.answer({});

  const all = await succeed(world, "retry --all");
  expect(all.stdout).toMatch(/^binding\/app retried/);
  expect(all.stderr).toContain("the deletion of instance/db is started again only by name");
  await world.untilGone("binding", "app");
  expect(broker.holds(spec.externalID)).toBe(true);
  expect((await succeed(world, "retry instance/db")).stdout).toBe("instance/db deleted\n");
  expect(broker.holds(spec.externalID)).toBe(false);
});

test("--recreate copes with a controller that finishes the old deletion on the new object", async ({
  world,
}) => {
  const broker = await world.registerBroker();
  broker.allow("provision");
  broker.answer({ provision: 400 });
  const { status } = await givenFailed(world, "db");
  await givenFailed(world, "cache");
  broker.answer({});
  const proxy = await world.proxy();
  const damages = { db: { ...status, observedGeneration: status.observedGeneration + 1 }, cache: {} };
  proxy.intercept(async ({ method, path, body }, forward) => {
    const name = method === "POST" && path.endsWith("/serviceinstances") ? body.metadata.name : undefined;
    if (!damages[name]) return;
    await world.controller.pause();
    await forward();
    if (name === "db") await world.api.patchStatus("instance", name, damages[name]);
    await world.api.patch("instance", name, { metadata: { finalizers: null } });
    await world.controller.settled();
    delete damages[name];
    world.controller.resume();
  });

  const again = await succeed(world, "retry instance/db --recreate --backoff 10ms", proxy);
  expect(again.stderr).toContain("as a new object (attempt 2)");
  expect(again.stderr).not.toContain("warning");
  expect((await world.api.get("instance", "db")).metadata.finalizers).toHaveLength(1);

  const { stderr } = await succeed(world, "retry instance/cache --recreate", proxy);
  expect(stderr).toMatch(/lost its finalizer.*set deletion-policy instance\/cache -n \S+ delete/s);
  expect(broker.services.byId.size).toBe(2);
});
