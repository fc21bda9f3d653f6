import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { MYSQL_BASIC_ID, MYSQL_PREMIUM_ID } from "../../../sandbox/broker/catalog.ts";
import { parameterChecksum } from "../../../src/operators/shared/parameters/checksum.ts";
import {
  developer,
  finalizersOf,
  givenOrphan,
  inStep,
  killAfter,
  openRecords,
  recorded,
  succeed,
} from "../../support/retention.ts";
import { isReady, REAL_CONTROLLER, test } from "../../support/world.ts";

const byHand = "--external-id kept-1 --class acme-mysql --plan basic";

test("adoption into another namespace keeps the service", async ({ world }) => {
  const broker = await world.registerBroker();
  const [from, to] = [world.namespace, await world.newNamespace()];
  const parameters = { storageGB: 5, pin: "<é&\u2028>", nested: { b: [1.5, null], a: true } };
  const before = await world.givenInstance("orders", { parameters, labels: { team: "shop" } });
  await world.givenBinding("orders", "orders");
  expect(await parameterChecksum(parameters)).toBe(before.status.externalProperties.parameterChecksum);

  await succeed(world, "set deletion-policy instance/orders retain");
  await succeed(world, "deprovision orders --cascade --wait");
  await succeed(world, `adopt orders --from-namespace ${from} -n ${to}`);
  await succeed(world, `bind orders --wait -n ${to}`);

  const [, update] = await broker.expectCalls("unbind", "update", "bind");
  expect(update.instanceId).toBe(before.spec.externalID);
  expect(update.body.context.namespace).toBe(to);
  expect(Object.keys(update.body)).not.toContain("parameters");
  expect(Object.keys(update.body)).not.toContain("plan_id");
  const after = await world.api.get("instance", "orders", { namespace: to });
  expect(after.spec).toMatchObject({ parameters, clusterServicePlanExternalName: "basic" });
  expect(after.spec.parametersFrom).toBeUndefined();
  expect(after.metadata).toMatchObject({
    labels: { team: "shop" },
    annotations: { "kubectl-svcat/adopted": "true", "kubectl-svcat/deletion-policy": "retain" },
  });
  expect(finalizersOf(after)).toEqual([]);
  expect((await openRecords(world)).map(({ uid }) => uid)).toEqual([after.metadata.uid]);

  // A script can run twice, and in the end the service can be deleted for good.
  expect((await succeed(world, `adopt orders --from-namespace ${from} -n ${to}`)).stdout).toBe(
    "instance/orders is adopted already\n",
  );
  await succeed(world, `set deletion-policy instance/orders delete -n ${to}`);
  await succeed(world, `deprovision orders --cascade --wait -n ${to}`);
  await broker.expectCalls("unbind", "deprovision");
  expect(await openRecords(world)).toEqual([]);
});

test("a broker that answers 500 gets no DELETE, though creating the instance by hand sends one", async ({
  world,
}) => {
  const broker = await world.registerBroker();
  const { spec, metadata } = await givenOrphan(world);
  const kubeconfig = await developer(world);
  broker.answer({ provision: 500, update: 500 });

  const provisioned = await world.svcat("adopt db", { kubeconfig });
  expect(provisioned).toMatchObject({ code: 1, stdout: "" });
  expect(provisioned.stderr).toContain("the broker gets a provision");
  expect(provisioned.stderr).toContain("the broker answered 500");
  expect(await world.api.get("instance", "db")).toBeUndefined();
  await broker.expectCalls("provision");

  const updating = world.start("adopt db");
  await updating.waitFor("the broker answered 500");
  updating.kill("SIGINT");
  expect((await updating.result).code).toBe(130);
  await world.api.delete("instance", "db");
  await broker.expectCalls("update");
  expect((await openRecords(world)).map(({ uid }) => uid)).toEqual([metadata.uid]);
  expect((await succeed(world, "get orphans")).stdout).toContain("db");
  expect(broker.holds(spec.externalID)).toBe(true);

  broker.allow("provision", "deprovision");
  await world.givenInstance("naive", { externalID: spec.externalID, wait: false });
  await expect.poll(() => broker.holds(spec.externalID)).toBe(false);
});

test("a refused adoption can be run again, also by a user who may not write status", async ({ world }) => {
  const broker = await world.registerBroker();
  broker.seed("kept-1");
  broker.answer({ update: { status: 400, description: "no updates here" } });
  const refused = await world.svcat(`adopt db ${byHand}`);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("no updates here") });
  expect(await world.api.get("instance", "db")).toBeUndefined();
  await broker.expectCalls("update");

  const kubeconfig = await developer(world);
  broker.answer({ provision: 409 });
  expect(await world.svcat(`adopt db ${byHand}`, { kubeconfig })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("409"),
  });
  await broker.expectCalls("provision");

  broker.answer({});
  const adopted = await succeed(world, `adopt db ${byHand}`, { kubeconfig });
  expect(adopted.stdout).toBe("instance/db adopted\n");
  await broker.expectCalls("provision");
  await world.api.delete("instance", "db");
  await broker.expectCalls();
  expect((await succeed(world, "get orphans")).stdout).toContain("db");
});

test("killed after each write, an adoption leaves nothing that can delete the service, and a rerun finishes", {
  tags: ["long"],
}, async ({ world }) => {
  const broker = await world.registerBroker();
  broker.allow("update", "provision");
  const { spec, metadata } = await givenOrphan(world);
  const sends = (text) => (write) => JSON.stringify(write.body).includes(text);
  const onInstance = [
    sends("kubectl-svcat-hold-adopt"),
    sends("/metadata/finalizers"),
    sends("/status/provisionStatus"),
    sends("/spec/parametersFrom"),
  ];

  // Whatever state is left, someone may delete the object.
  await Promise.all(
    onInstance.map(async (isFatal, index) => {
      broker.seed(`kept-${index}`);
      await killAfter(world, `adopt left-${index} ${byHand.replace("kept-1", `kept-${index}`)}`, isFatal);
      await world.api.delete("instance", `left-${index}`);
      await world.untilGone("instance", `left-${index}`);
    }),
  );
  await broker.expectCalls();

  for (const isFatal of [...onInstance, ({ path }) => path.endsWith("/configmaps")]) {
    await killAfter(world, "adopt db", isFatal);
    expect((await openRecords(world)).map(({ uid }) => uid)).toContain(metadata.uid);
  }
  await succeed(world, "adopt db");
  const adopted = await world.until("instance", "db", isReady);
  expect((await openRecords(world)).map(({ uid }) => uid)).toEqual([adopted.metadata.uid]);
  expect(broker.holds(spec.externalID)).toBe(true);
});

test("what stands in the way is explained before anything is created", async ({ world }) => {
  const broker = await world.registerBroker();
  const other = await world.newNamespace();
  await world.api.create("secret", { metadata: { name: "tuning" }, stringData: { json: '{"backup":true}' } });
  const [live] = await Promise.all([
    world.givenInstance("live"),
    givenOrphan(world, "db", {
      spec: { parametersFrom: [{ secretKeyRef: { name: "tuning", key: "json" } }] },
    }),
    givenOrphan(world, "big", { plan: "premium" }),
  ]);
  broker.setCatalog((catalog) => catalog.services[0].plans.pop());
  await world.relist();

  const expectRefusals = (cases) =>
    Promise.all(
      cases.map(async ([args, code, text]) => {
        expect(await recorded(world, `adopt ${args}`), args).toMatchObject({
          code,
          stdout: "",
          writes: [],
          stderr: expect.stringContaining(text),
        });
      }),
    );
  await expectRefusals([
    [
      `twin -n ${other} ${byHand.replace("kept-1", live.spec.externalID)}`,
      1,
      `instance live in namespace ${world.namespace} already has the ID`,
    ],
    ["db --name live", 1, "already an instance named live"],
    [`db --from-namespace ${world.namespace} -n ${other}`, 1, "Secret tuning"],
    [`db -n ${other}`, 1, `--from-namespace ${world.namespace}`],
    ["big", 1, "plan acme-mysql/premium was withdrawn"],
    ["x --external-id kept-1 --class acme-mysql", 2, "both --class and --plan"],
  ]);
  expect(await recorded(world, "adopt db --dry-run")).toMatchObject({
    code: 0,
    stdout: "instance/db adopted (dry run)\n",
    writes: [],
  });

  await succeed(world, "adopt big --plan basic");
  const [update] = await broker.expectCalls("update");
  expect(update.body).toMatchObject({
    plan_id: MYSQL_BASIC_ID,
    previous_values: { plan_id: MYSQL_PREMIUM_ID },
  });

  await world.api.delete("clusterBroker", "acme");
  await expect.poll(() => world.api.list("clusterClass")).toEqual([]);
  await expectRefusals([["db", 1, `register acme --url ${broker.url}`]]);
});

test("of two adoptions of one service at once, no more than one succeeds", async ({ world }) => {
  const broker = await world.registerBroker({ scope: "namespace" });
  broker.allow("update", "provision");
  await givenOrphan(world, "db", { scope: "namespace" });

  // Both have looked for another holder before either creates its object.
  const kubeconfig = await inStep(world, ({ path }) => path.endsWith("/serviceinstances"));
  const results = await Promise.all(
    ["one", "two"].map((name) => world.svcat(`adopt db --name ${name}`, { kubeconfig })),
  );
  const winners = results.filter(({ code }) => code === 0);
  expect(winners.length).toBeLessThan(2);
  expect(await world.api.list("instance")).toHaveLength(winners.length);
  if (winners.length === 0) await succeed(world, "adopt db");
  expect((await world.api.list("instance")).map(isReady)).toEqual([true]);
});

test("a record from another cluster is adopted, as it last was, onto a copy of its withdrawn plan", async ({
  world,
}) => {
  const broker = await world.registerBroker();
  const [{ metadata }] = await Promise.all([
    world.givenInstance("db"),
    world.givenInstance("stays", { plan: "premium" }),
  ]);
  await succeed(world, "set deletion-policy instance/db retain");
  await world.api.patch("instance", "db", { spec: { clusterServicePlanExternalName: "premium" } });
  await world.until("instance", "db", isReady);
  await broker.expectCalls("update");
  await succeed(world, "deprovision db");
  broker.setCatalog((catalog) => catalog.services[0].plans.pop());
  await world.relist();

  // Only this machine's copy is left, as when the kubeconfig now leads elsewhere.
  await world.api.delete("configMap", `record-${metadata.uid}`, { namespace: "svcat-ledger" });
  const path = join(world.stateHome, "kubectl-svcat/ledger", `${metadata.uid}.json`);
  const record = JSON.parse(readFileSync(path, "utf8"));
  writeFileSync(
    path,
    JSON.stringify({ ...record, cluster: { server: "https://old.example.test", id: "old" } }),
  );
  expect(await recorded(world, "purge orphan db -y")).toMatchObject({
    code: 1,
    writes: [],
    stderr: expect.stringContaining("another cluster"),
  });

  const { stderr } = await world.svcat("adopt db");
  await succeed(world, /svcat (create plan .*)/.exec(stderr)[1]);
  const adopted = await succeed(world, "adopt db");
  expect(adopted.stderr).toContain("the ledger of https://old.example.test still lists this service");
  const [update] = await broker.expectCalls("update");
  expect(update.body.previous_values.plan_id).toBe(MYSQL_PREMIUM_ID);
  expect(update.body.plan_id).toBeUndefined();
});

test.skipIf(REAL_CONTROLLER)(
  "under the guard, a developer can neither retain nor adopt, and harms nothing",
  async ({ world }) => {
    const broker = await world.registerBroker();
    const [kubeconfig] = await Promise.all([
      developer(world),
      givenOrphan(world),
      world.givenInstance("live"),
    ]);
    await world.kubectl("apply -f -", { stdin: (await succeed(world, "manifests guard")).stdout });
    const retain = async (flags = "") =>
      (await world.svcat(`set deletion-policy live retain ${flags}`, { kubeconfig })).stderr;
    await expect.poll(() => retain("--dry-run=server"), { interval: 500 }).toContain("abandon");

    expect(await retain()).toContain("abandon");
    expect(readdirSync(join(world.stateHome, "kubectl-svcat/ledger"))).toHaveLength(1);
    expect(await world.svcat("adopt db", { kubeconfig })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("abandon"),
    });
    expect((await world.svcat("doctor instance/db")).stdout).toContain("adopt");
    await broker.expectCalls();
    await succeed(world, "adopt db");
    await broker.expectCalls("update");
  },
);
