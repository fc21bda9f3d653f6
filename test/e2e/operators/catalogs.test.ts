import { randomBytes } from "node:crypto";
import { dirname } from "node:path";
import { loadAll } from "js-yaml";
import { describe, expect } from "vitest";
import { BTP, CF, RABBITMQ } from "../../../sandbox/operators/crds.ts";
import { offering, priced } from "../../../sandbox/platform-catalog.ts";
import { condaTool } from "../../../sandbox/tools.ts";
import { expectFlatResolve } from "../../support/long-stream.ts";
import { blocksOf, paste, readersEnvironment } from "../../support/manual.ts";
import { applyRoles, developerIn, userIn } from "../../support/roles.ts";
import { isReady } from "../../support/world.ts";
import { rowsOf } from "../catalog/support.ts";
import {
  fails,
  given,
  givenClusterSpace,
  givenTenant,
  isRealWrite,
  isUp,
  refuses,
  startBtp,
  startCf,
  succeeds,
  svcat,
  test,
} from "./fixtures.ts";

const ACCESS = "sap-btp-service-operator";
const MANUAL = "docs/platform-catalogs.md";
const READER = { role: "svcat-catalog-reader", kind: "Role", namespace: "svcat-catalog" };

const published = (world) => world.api.list("configMap", { namespace: "svcat-catalog" });

/** The same cluster, as one on which Service Catalog was never installed. */
async function withoutServiceCatalog(world) {
  const proxy = await world.proxy();
  const { groups, ...list } = await world.api.request("GET", "/apis");
  const others = { ...list, groups: groups.filter(({ name }) => name !== "servicecatalog.k8s.io") };
  proxy.intercept(({ path }) => {
    if (path === "/apis") return { status: 200, body: others };
    return path.includes("servicecatalog") ? { status: 404, body: "404 page not found" } : undefined;
  });
  return proxy;
}

describe.each([
  { id: "btp", kinds: BTP, broker: ACCESS, mysql: "hyperscaler-mysql", begin: startBtp },
  { id: "cf", kinds: CF, broker: "dev", mysql: "p-mysql", begin: startCf },
])("$id", ({ id, kinds, broker, mysql, begin }) => {
  const start = async (world) => {
    const { platform } = await begin(world);
    const sent = (name) => {
      const { fields, plan, parameters } = platform.named(name);
      return { plan: fields?.service_plan_id ?? plan, parameters: fields?.parameters ?? parameters };
    };
    return { platform, sent };
  };
  const on = (line) => `${line} --operator ${id}`;

  test("a service is found, and provisioned by its type with the defaults of the cluster and the team", async ({
    world,
  }) => {
    const { platform, sent } = await start(world);
    platform.pageSize = 2;
    const ok = (line) => succeeds(world, on(line));
    expect(rowsOf(await ok("marketplace mysql ded"))).toMatchObject([
      { CLASS: mysql, PLANS: "dedicated", COST: "120 EUR/month", BROKER: broker },
    ]);
    expect(rowsOf(await ok("get brokers"))).toMatchObject([
      { NAME: broker, URL: platform.url, STATUS: "NotPublished" },
    ]);
    expect(await ok(`describe plan ${mysql}/shared`)).toMatch(
      /Provision parameters.*storageGB +integer.*Bind parameters/s,
    );
    expect(JSON.parse(await ok("get plan postgres/large -o json")).spec).toMatchObject({
      externalName: "large",
      costs: [{ amount: 250, currency: "EUR" }],
    });
    const completed = await world.svcat(`__complete provision --operator ${id} --class ${mysql} --plan ""`, {
      env: { SVCAT_COMPLETION_TIMEOUT: "30s" },
    });
    expect(completed.stdout).toMatch(/^dedicated.*\nshared/);

    expect(await refuses(world, on("provision x --class postgers --plan small"))).toContain(
      'Did you mean "postgres"',
    );
    expect(await refuses(world, on("provision x --type mysql"))).toContain("2 plans and no default");
    expect(await refuses(world, on(`provision x --plan ${mysql}/shared -p storageGB=1`))).toContain(
      "storageGB",
    );
    expect(await refuses(world, on(`set plan ${mysql}/shared --provision-params 'storageGB: 1'`))).toContain(
      "do not fit",
    );
    expect(await refuses(world, on(`set class ${mysql} --secret-transform 'removeKey: {key: a}'`))).toContain(
      "applies none",
    );

    const set = (line, flag, values) =>
      succeeds(world, [...on(line).split(" "), flag, JSON.stringify(values)]);
    await set(`set class ${mysql} --scope cluster --alias sql`, "--bind-params", { role: "reader" });
    await set("set plan sql/shared --scope cluster --default", "--provision-params", {
      storageGB: 10,
      backup: true,
    });
    const provision = "provision db --type mysql -p storageGB=20 -p adminPassword=hunter2 --wait";
    expect(await svcat(world, on(provision))).toMatchObject({
      code: 0,
      stderr: expect.stringContaining(`Using plan ${mysql}/shared`),
    });
    const asked = {
      plan: `${mysql}-shared`,
      parameters: { storageGB: 20, backup: true, adminPassword: "hunter2" },
    };
    expect(sent("instance/db")).toEqual(asked);
    expect(await refuses(world, on("bind db -p role=root"))).toContain("role");
    await ok("bind db --name app --wait");
    expect(sent("binding/app").parameters).toEqual({ role: "reader" });

    expect(await ok("set default-plan sql/dedicated --scope namespace")).toContain(
      `in namespace ${world.namespace}`,
    );
    await set("set class sql --scope namespace", "--provision-params", { backup: false });
    await ok("provision big --class sql --wait");
    expect(sent("instance/big")).toEqual({ plan: `${mysql}-dedicated`, parameters: { backup: false } });
    expect(await ok(provision)).toContain("instance/db unchanged");
    expect(await ok("bind db --name app")).toContain("unchanged");
    expect(await refuses(world, on("provision db --plan sql/dedicated"))).toContain('plan: has "shared"');
    expect(await refuses(world, on("update instance db -p storageGB=2"))).toContain("storageGB");
    await ok("update instance db -p storageGB=30 --wait");
    expect(sent("instance/db").parameters.storageGB).toBe(30);
    expect(await ok("describe instance db")).not.toContain("hunter2");
    expect(await ok("describe plan sql/dedicated")).toMatch(/Default: +in namespace.*Instances:.*\bbig /s);
    expect(rowsOf(await ok("get instances -o wide"))).toMatchObject([
      { NAME: "big", COST: "120 EUR/month" },
      { NAME: "db", TYPE: "mysql" },
    ]);

    const file = world.file("defaults.yaml", await ok("get defaults"));
    expect(await ok(`set defaults -f ${file} --prune`)).not.toContain("configured");
    const cluster = world.file("cluster.yaml", await ok("get defaults --scope cluster"));
    expect(await ok(`set defaults -f ${cluster} --prune`)).not.toContain("configured");
    expect(await ok(`set defaults -f ${cluster} --prune --scope all`)).toContain("default: true -> false");
    expect(rowsOf(await ok("get type mysql"))).toMatchObject([{ PLAN: `${mysql}/shared` }]);

    await ok("deprovision big --abandon -y");
    expect(await ok("get orphans")).toContain("120 EUR/month");
    expect(platform.calls.delete).toEqual([]);
  });

  test("a snapshot serves those who may not read the credentials, and outlasts the platform", {
    tags: ["long"],
  }, async ({ world }) => {
    const { platform, sent } = await start(world);
    const isCf = id === "cf";
    if (isCf) {
      await givenClusterSpace(world, "shared", { guid: "space-guid" });
      await world.api.delete(CF.space, "dev");
      await world.untilGone(CF.space, "dev");
    }
    const sync = on(`sync broker ${isCf ? "shared" : broker}`);
    await applyRoles(world);
    const run = await userIn(world, "dev", [...developerIn(world.namespace), READER]);
    const developer = (line) => run(on(line));
    expect(await developer("marketplace")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("not published"),
    });
    const blind = `provision blind --plan ${mysql}/shared -p storageGB=7 --wait`;
    expect(await developer(blind)).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("nothing is checked"),
    });
    expect(sent("instance/blind").parameters).toEqual({ storageGB: "7" });

    expect(await succeeds(world, `${sync} --dry-run`)).toContain("published (dry run)");
    expect(await published(world)).toEqual([]);
    expect(await succeeds(world, sync)).toMatch(/published\n {2}\d classes and \d+ plans\n$/);
    expect(await succeeds(world, sync)).toMatch(/unchanged\n$/);
    expect((await developer(blind)).stdout).toContain("unchanged");
    expect((await developer("set default-plan postgres/small --scope namespace")).code).toBe(0);
    expect((await developer("set default-plan postgres/large --scope namespace")).stdout).toMatch(
      /large is now.*small is no longer/s,
    );
    expect((await developer("set default-plan postgres/small")).code).toBe(1);
    await succeeds(world, on("set default-plan postgres/small"));

    const [postgres] = platform.catalog;
    postgres.plans = [
      { ...postgres.plans[1], name: "big", ...priced(270) },
      ...offering("postgres", { medium: 90 }).plans,
    ];
    expect((await developer("provision x --plan postgres/medium")).stderr).toMatch(
      /no plan named "medium".*was published/s,
    );
    await succeeds(world, on("provision x --plan postgres/medium --dry-run"));
    const changed = await svcat(world, sync);
    expect(changed.stdout.split("\n").slice(1)).toEqual([
      "  plan postgres/small removed",
      "  plan postgres/big changed: name large -> big; cost 250 EUR/month -> 270 EUR/month",
      "  plan postgres/medium added: 90 EUR/month",
      "",
    ]);
    expect(changed.stderr).toContain("postgres/small was a default plan");
    expect((await developer("provision db --class postgres --wait")).code).toBe(0);
    expect(sent("instance/db").plan).toBe("postgres-large");

    const spec = isCf
      ? { clusterSpaceName: "shared", servicePlanGuid: "postgres-medium" }
      : { serviceOfferingName: "postgres", servicePlanName: "medium", servicePlanID: "postgres-medium" };
    await given(world, kinds.instance, "by-id", spec);
    expect(rowsOf((await developer("get instance by-id -o wide")).stdout)).toMatchObject([
      { CLASS: "postgres", PLAN: "medium", COST: "90 EUR/month" },
    ]);

    const before = await published(world);
    const { password, clientsecret = password } = isCf ? platform.login : platform.accessTo("main");
    expect(JSON.stringify(before)).not.toContain(clientsecret);
    postgres.plans.push({ id: "nameless" });
    expect(await fails(world, sync)).toMatch(
      /^error: the catalog of broker \S+ cannot be read: .* listed a plan with no/,
    );
    platform.isDown = true;
    expect(await fails(world, `${sync} --request-timeout 300ms`)).toContain("cannot be read");
    expect(await published(world)).toEqual(before);
    expect(await svcat(world, on("marketplace"), { ahead: 50 * 3600_000 })).toMatchObject({
      stdout: expect.stringContaining("medium"),
      stderr: expect.stringMatching(/^warning: the catalog of broker \S+ was published 2d/),
    });
    platform.isDown = false;
  });
});

test("on BTP, a name leads to the right subaccount, data center and twin", { tags: ["long"] }, async ({
  world,
  btp: { platform },
}) => {
  const ok = (line) => succeeds(world, `${line} --operator btp`);
  const secret = (name, subaccount) =>
    world.api.create("secret", {
      metadata: { name, namespace: "sap-btp-operator" },
      stringData: platform.accessTo(subaccount),
    });
  await Promise.all([secret(`${world.namespace}-${ACCESS}`, "team"), secret("finance", "finance")]);
  expect(await refuses(world, "provision x --plan logs/lite --operator btp")).toContain("logs-next");
  await Promise.all([
    ok("provision twin --class logs-next --wait"),
    ok("provision far --class postgres@eu20 --wait"),
    ok("provision books --plan postgres/small --broker finance --wait"),
  ]);
  expect(["twin", "far", "books"].map((name) => platform.named(`instance/${name}`))).toMatchObject([
    { subaccount: "team", fields: { service_plan_id: "logs-next-lite" } },
    { subaccount: "team", fields: { service_plan_id: "postgres-eu20-small" } },
    { subaccount: "finance", fields: { service_plan_id: "postgres-small" } },
  ]);
  expect(rowsOf(await ok("get class redis-cache"))).toMatchObject([
    { BROKER: `${world.namespace}-${ACCESS}` },
  ]);
  const flagged =
    "provision x --plan postgres/small --access-secret finance --data-center eu20 --plan-id postgres-eu20-small";
  expect(await svcat(world, `${flagged} --dry-run -o jsonpath={.spec}`)).toMatchObject({
    stdout: expect.stringMatching(/(?=.*"finance")(?=.*"eu20")(?=.*"postgres-eu20-small")/),
    stderr: expect.stringContaining("35 EUR/month"),
  });
  expect(await refuses(world, "update instance books --plan larg")).toContain('Did you mean "large"');

  // A default that leads to other credentials does not change what exact names mean.
  await ok("set default-plan postgres/large --broker finance");
  expect(await ok("provision x --type postgresql --dry-run -o yaml")).toContain(
    "btpAccessCredentialsSecret: finance",
  );
  expect(await ok("provision x --plan postgres/large --dry-run -o yaml")).not.toContain("finance");
});

test("5,000 plans take several ConfigMaps, and no reader sees half of an update", { tags: ["long"] }, async ({
  world,
  btp: { platform },
}) => {
  const catalogOf = (edition) =>
    Array.from({ length: 500 }, (_, index) => {
      const plan = (tier) => [
        `${edition}-${tier}`,
        { ...priced(tier), description: randomBytes(240).toString("base64") },
      ];
      return offering(
        `service-${index}`,
        Object.fromEntries(Array.from({ length: 10 }, (_, tier) => plan(tier))),
      );
    });
  const sync = `sync broker ${ACCESS} --operator btp`;
  const editions = async () => {
    const names = (await succeeds(world, "get plans -o name --operator btp")).trimEnd().split("\n");
    expect(names).toHaveLength(5000);
    return [...new Set(names.map((name) => name.split("/")[2].split("-")[0]))].join();
  };
  Object.assign(platform, { catalog: catalogOf("old"), pageSize: 1000 });
  await succeeds(world, sync);
  const { length } = await published(world);
  expect(length).toBeGreaterThan(1);

  // Another run finishes just before this one would switch, and removes the parts that this one wrote.
  platform.catalog = catalogOf("new");
  const proxy = await world.proxy();
  const seen = [];
  proxy.intercept(async (request) => {
    if (!isRealWrite(request)) return;
    seen.push(`${request.method} ${await editions()}`);
    if (request.method !== "PATCH" || platform.catalog[0].plans[0].name.startsWith("newest")) return;
    platform.catalog = catalogOf("newest");
    await succeeds(world, sync);
  });
  await succeeds(world, sync, proxy);
  expect([...new Set(seen)]).toEqual(["POST old", "PATCH old"]);
  expect(await editions()).toBe("newest");
  const pieces = await published(world);
  expect(pieces).toHaveLength(length);

  await world.api.delete("configMap", pieces.at(-1).metadata.name, { namespace: "svcat-catalog" });
  expect(await fails(world, "marketplace --operator btp")).toContain("is damaged");
});

test("on RabbitMQ, a queue gets the default type and arguments of its namespace", async ({
  world,
  rabbitmq: { platform },
}) => {
  const ok = (line) => succeeds(world, `${line} --operator rabbitmq`);
  const atBroker = async (name) => (await platform.ask("GET", ["queues", "/", name])).body;
  expect(await ok("get plans -o name")).toBe(
    "plan/queue/classic\nplan/queue/quorum\nplan/queue/stream\nplan/vhost/standard\n",
  );
  expect(await ok("describe broker rabbit")).toContain("BuiltIn");
  await ok("provision plain --rabbitmq-cluster rabbit --wait");
  expect((await world.api.get(RABBITMQ.queue, "plain")).spec.type).toBeUndefined();

  await ok("set default-plan queue/quorum --scope cluster");
  const parameters = JSON.stringify({ arguments: { "x-max-length": 100 } });
  await succeeds(world, [
    ..."set class queue --alias jobs --operator rabbitmq --provision-params".split(" "),
    parameters,
  ]);
  await ok("provision orders --class jobs --wait");
  expect(await atBroker("orders")).toMatchObject({
    arguments: { "x-max-length": 100, "x-queue-type": "quorum" },
  });
  await ok("provision shop --type vhost --wait");
  expect(await platform.contents()).toContain("vhost/shop");

  await ok("set default-plan queue/stream");
  for (const line of ["orders --type queue", "plain --class queue", "shop --class vhost"])
    expect(await ok(`provision ${line}`)).toContain("unchanged");
  expect(await refuses(world, "provision orders --plan stream --operator rabbitmq")).toContain(
    'plan: has "quorum"',
  );

  const { namespace } = await givenTenant(world);
  await ok(`provision guest --type queue --wait -n ${namespace}`);
  expect((await atBroker("guest")).arguments).toEqual({ "x-queue-type": "quorum" });
});

describe("several catalogs", () => {
  test("resolve reads each once for a long stream", async ({ world, btp: _ }) => {
    await world.registerBroker();
    await succeeds(world, "set default-plan acme-mysql/basic");
    await succeeds(world, "set default-plan hyperscaler-mysql/shared --operator btp");
    await expectFlatResolve(world, "", "basic");
    await expectFlatResolve(world, "--operator btp", "shared");
  });

  test("Service Catalog is meant where it is installed, and otherwise all of them", async ({
    world,
    btp,
    cf: _,
  }) => {
    await world.registerBroker();
    const usual = await svcat(world, "marketplace mysql -o name");
    expect(usual).toMatchObject({
      stdout: "class/acme-mysql\n",
      stderr: expect.stringMatching(/--operator cf, btp.* or all/),
    });
    expect(
      rowsOf(await succeeds(world, "get brokers --operator all")).map(({ OPERATOR }) => OPERATOR),
    ).toEqual(["service-catalog", "cf", "btp"]);

    const alone = await withoutServiceCatalog(world);
    const operators = async () =>
      rowsOf(await succeeds(world, "get classes --type mysql", alone)).map(({ OPERATOR }) => OPERATOR);
    expect(await operators()).toEqual(["btp", "cf"]);
    expect(await fails(world, "set default-plan postgres/small", 1, alone)).toContain("with --operator");
    expect(await fails(world, "provision x --type mysql", 1, alone)).toContain(
      "--operator cf or --operator btp",
    );
    expect(await fails(world, "provision x --type mysq", 1, alone)).toContain('Did you mean "mysql"');
    await succeeds(world, "set default-plan p-mysql/shared", alone);
    const kindOf = (line) =>
      succeeds(world, `provision x ${line} --dry-run -o jsonpath={.apiVersion}`, alone);
    expect(await kindOf("--type mysql")).toContain("cf.cs.sap.com");
    expect(await kindOf("--plan postgres/small")).toContain("services.cloud.sap.com");
    const file = world.file("defaults.yaml", await succeeds(world, "get defaults", alone));
    expect(await succeeds(world, `set defaults -f ${file}`)).toContain("plan/p-mysql/shared unchanged");

    await world.api.patch("secret", "dev-auth", { stringData: { password: "wrong" } });
    expect(await svcat(world, "marketplace mysql -o name", alone)).toMatchObject({
      code: 0,
      stdout: "class/hyperscaler-mysql\n",
      stderr: expect.stringMatching(/^warning: the catalog of broker dev cannot be read: .*login/),
    });
    expect(btp.platform.calls.create).toEqual([]);
  });

  test("one chart installs on each, and an upgrade keeps its operator and plan", { tags: ["long"] }, async ({
    world,
    btp,
    cf,
  }) => {
    const broker = await world.registerBroker();
    const env = readersEnvironment(world);
    const program = await condaTool("helm", "kubernetes-helm=3.19.0");
    const chart = dirname(world.file("shop/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0\n"));
    const header = (kind) =>
      `apiVersion: servicecatalog.k8s.io/v1beta1\nkind: Service${kind}\nmetadata: {name: "{{ .Release.Name }}"}\n`;
    world.file("shop/values.yaml", "size: 10\n");
    world.file(
      "shop/templates/db.yaml",
      `${header("Instance")}spec: {serviceType: mysql, parameters: {storageGB: {{ .Values.size }} }}`,
    );
    world.file(
      "shop/templates/app.yaml",
      `${header("Binding")}spec: {instanceRef: {name: "{{ .Release.Name }}"}}`,
    );
    const upgrade = (release, flags, ...more) => {
      const told = ["resolve", "--context=sandbox", `--namespace=${world.namespace}`, ...flags];
      const renderer = [
        "--post-renderer=kubectl-svcat",
        ...told.map((flag) => `--post-renderer-args=${flag}`),
      ];
      return world.run(program, ["upgrade", "--install", release, chart, ...renderer, ...more], { env });
    };
    const mark = async (...plans) => {
      for (const [index, id] of ["service-catalog", "btp", "cf"].entries())
        await succeeds(world, `set default-plan ${plans[index]} --operator ${id}`);
    };
    const all = async (runs) => {
      for (const { code, stderr } of await Promise.all(runs)) expect(code, stderr).toBe(0);
    };

    await mark("acme-mysql/basic", "hyperscaler-mysql/shared", "p-mysql/dedicated");
    await succeeds(world, ["set", "class", "p-mysql", "--operator=cf", "--provision-params", "backup: true"]);
    await all([upgrade("sc", []), upgrade("btp", ["--operator=btp"]), upgrade("cf", ["--operator=cf"])]);
    await Promise.all([
      world.until("binding", "sc", isReady),
      world.until(BTP.binding, "btp", isUp),
      world.until(CF.binding, "cf", isUp),
    ]);
    await broker.expectCalls("provision", "bind");

    await mark("acme-mysql/premium", "hyperscaler-mysql/dedicated", "p-mysql/shared");
    await succeeds(world, "set class p-mysql --operator cf --clear provision-params");
    await all(["btp", "cf"].map((release) => upgrade(release, [], "--set", "size=20")));
    await succeeds(world, "wait instance/btp instance/cf");
    expect(btp.platform.named("instance/btp").fields).toMatchObject({
      service_plan_id: "hyperscaler-mysql-shared",
      parameters: { storageGB: 20 },
    });
    expect(cf.platform.named("instance/cf")).toMatchObject({
      plan: "p-mysql-dedicated",
      parameters: { storageGB: 20, backup: true },
    });

    const resolve = (name, spec, flags = "", options = {}) =>
      world.svcat(`resolve ${flags}`.trim(), {
        stdin: `${header("Instance").replace("{{ .Release.Name }}", name)}spec: ${spec}`,
        ...options,
      });
    const refusal = (text) => ({ code: 1, stdout: "", stderr: expect.stringContaining(text) });
    expect(await resolve("btp", "{serviceType: mysql}", "--operator cf")).toMatchObject(
      refusal("would delete that service"),
    );
    expect(await resolve("x", "{serviceType: mysql, externalID: a}", "--operator btp")).toMatchObject(
      refusal("spec.externalID"),
    );
    expect(await resolve("cf", "{serviceType: mysql, servicePlanExternalName: shared}")).toMatchObject(
      refusal("change its plan"),
    );
    expect(
      (await resolve("btp", "{serviceType: mysql, servicePlanExternalName: dedicated}")).stdout,
    ).toContain("servicePlanName: dedicated");
    expect((await resolve("x", "{serviceType: hana}")).stdout).toContain("serviceOfferingName: hana-cloud");
    const { kubeconfig } = await withoutServiceCatalog(world);
    expect((await resolve("x", "{serviceType: mysql}", "", { kubeconfig })).stdout).toContain(
      "serviceOfferingName: p-mysql",
    );
  });
});

test("the manual's examples run, and its CronJob has the rights that it needs", { tags: ["long"] }, async ({
  world,
  btp,
  rabbitmq: _,
}) => {
  await applyRoles(world);
  const [stdin] = blocksOf(MANUAL, "yaml");
  expect(
    await world.kubectl("apply -f -", { stdin, kubeconfig: world.kubeconfigFor({}, "svcat-catalog") }),
  ).toMatchObject({ code: 0 });
  const [{ args }] = loadAll(stdin).at(-1).spec.jobTemplate.spec.template.spec.containers;
  expect(
    await svcat(world, [...args, "--as", "system:serviceaccount:svcat-catalog:svcat-sync"]),
  ).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("published"),
    stderr: "",
  });
  const env = readersEnvironment(world);
  for (const block of blocksOf(MANUAL)) await paste(world, block, env);
  expect(btp.platform.named("instance/db").fields.service_plan_id).toBe("hyperscaler-mysql-shared");
});
