import { expect } from "vitest";
import { demoCatalog, MYSQL_BASIC_ID, MYSQL_ID, MYSQL_PREMIUM_ID } from "../../../sandbox/broker/catalog.ts";
import { SVCAT } from "../../support/cli.ts";
import {
  catalogWith,
  fails,
  givenSecret,
  markDefault,
  otherCatalog,
  setDefaults,
  succeeds,
} from "../../support/provisioning.ts";
import { isReady, REAL_CONTROLLER, test } from "../../support/world.ts";

const basic = "provision db --class acme-mysql --plan basic";

test("a type gets the default plan and merged defaults, and a rerun holds after they change", async ({
  world,
}) => {
  const broker = await world.registerBroker();
  await fails(world, "provision db --type mysql", 1, ["2 plans and no default", "acme-mysql/premium"]);
  await markDefault(world);
  await setDefaults(world, {
    ofClass: { location: "eastus", storageGB: 5, tags: { team: "dba", tier: "low" } },
    ofPlan: { storageGB: 10, tags: { tier: "mid" } },
  });
  const line = `provision db --type MySQL -p backup=true --params-json '{"tags": {"app": "shop"}}'`;

  const preview = await succeeds(world, `${line} --dry-run`);
  expect(preview.stdout.split("\n").map((row) => row.split(/ {2,}/))).toEqual([
    ["instance/db created (dry run)"],
    ["PARAMETER", "VALUE", "FROM"],
    ["location", '"eastus"', "class acme-mysql"],
    ["storageGB", "10", "plan acme-mysql/basic"],
    ["tags.team", '"dba"', "class acme-mysql"],
    ["tags.tier", '"mid"', "plan acme-mysql/basic"],
    ["tags.app", '"shop"', "--params-json"],
    ["backup", "true", "--param"],
    [""],
  ]);
  const checked = JSON.parse((await succeeds(world, `${line} --dry-run=server -o json`)).stdout);
  expect(checked.spec.externalID).toBeDefined();
  expect(await world.api.list("instance")).toEqual([]);

  const first = await succeeds(world, `${line} --wait`);
  expect(first.stdout).toBe("instance/db created\ninstance/db is ready\n");
  expect(first.stderr).toContain(
    "Using plan acme-mysql/basic (broker acme): it is the default plan of type mysql.",
  );
  const [call] = await broker.expectCalls("provision");
  expect(call.body.parameters).toEqual({
    location: "eastus",
    storageGB: 10,
    backup: true,
    tags: { team: "dba", tier: "mid", app: "shop" },
  });
  const { metadata, spec } = await world.api.get("instance", "db");
  expect(metadata.annotations["kubectl-svcat/service-type"]).toBe("mysql");
  expect(spec).toMatchObject({
    clusterServiceClassExternalName: "acme-mysql",
    clusterServicePlanExternalName: "basic",
  });

  await markDefault(world, MYSQL_BASIC_ID, null);
  await markDefault(world, MYSQL_PREMIUM_ID);
  await setDefaults(world, { ofClass: { location: "westus", pin: "1" }, ofPlan: {} });
  expect((await succeeds(world, `${line} --wait`)).stdout).toBe(
    "instance/db unchanged\ninstance/db is ready\n",
  );
  await fails(world, "provision db --class acme-mysql --plan premium -p storageGB=20", 1, [
    "instance/db already exists, and differs",
    'plan: has "basic", asked for "premium"',
    "parameters.storageGB: has 10, asked for 20",
    "parameters.backup: has true, asked for nothing",
  ]);
});

test("parameters reach the broker typed and exact, from flags, stdin and Secrets", async ({ world }) => {
  const properties = {
    size: { type: "integer" },
    pin: { type: "string" },
    zones: { type: "array", items: { type: "integer" } },
    password: { type: "string", minLength: 6 },
  };
  const broker = await world.registerBroker({
    catalog: catalogWith({ create: { properties, required: ["password"] } }),
  });
  await setDefaults(world, { ofPlan: { password: "changeme" } });
  await givenSecret(world, "admin", { one: '{"password": "hunter2"}', two: '{"user": "root"}' });
  const stdin =
    "nothing: null\nbig: 9007199254740992\nsmall: 1e-7\nnested: {gone: null, list: [null, 0.1]}\n";
  const line = [
    ...basic.split(" "),
    "-p",
    'size=3, pin=007,"note=a,b"',
    "-p",
    "zones=1",
    "--params-file",
    "-",
    "--secret",
    "admin[one],admin[two]",
  ];

  const preview = await succeeds(world, [...line, "--dry-run"], { stdin });
  expect(preview.stdout).toMatch(/^password +<secret> +Secret admin\[one\]$/m);
  const result = await succeeds(world, [...line, "--wait", "-o", "json"], { stdin });
  expect(isReady(JSON.parse(result.stdout))).toBe(true);
  expect(JSON.stringify([preview, result])).not.toContain("hunter2");
  const [call] = await broker.expectCalls("provision");
  expect(call.body.parameters).toEqual({
    ...{ size: 3, pin: "007", note: "a,b", zones: [1], password: "hunter2", user: "root" },
    ...{ nothing: null, big: 2 ** 53, small: 1e-7, nested: { gone: null, list: [null, 0.1] } },
  });
  expect((await succeeds(world, line, { stdin })).stdout).toBe("instance/db unchanged\n");
});

test("bad parameters are refused with their cause, and nothing is created", async ({ world }) => {
  const broker = await world.registerBroker();
  await givenSecret(world, "admin", { bad: '{"location": "hunter2"}', text: "hunter2" });
  const cases = [
    [
      "-p location=mars,storageGB=1,backup=maybe",
      1,
      [
        'location must be one of "eastus", "westus" ("mars" from --param)',
        "storageGB must be >= 5",
        "backup must be a boolean",
      ],
    ],
    ["-p storageGB=9007199254740993", 2, "would not reach the broker exactly"],
    [`--params-json '{"a": 1,}'`, 2, "--params-json is not valid JSON"],
    [`--params-json '{"a": "\\u0085"}'`, 1, "U+0085"],
    [`--params-file ${world.file("twice.yaml", "a: 1\na: 2\n")}`, 1, 'has the key "a" twice (line 2)'],
    ["-s admin[bad]", 1, 'location must be one of "eastus", "westus" (from Secret admin[bad])'],
    ["-s admin[text]", 1, "Secret admin[text] does not hold a JSON object"],
    ["-s admin[bad] -p location=eastus", 1, "given by both --param and Secret admin[bad]"],
    ["-p storageGB=1,locaton=eastus", 1, ["does not list the parameter locaton", 'Did you mean "location"?']],
    ["--params-file -", 1, "the standard input is empty"],
  ] as const;
  for (const [flags, code, said] of cases) {
    expect((await fails(world, `${basic} ${flags}`, code, said)).stderr).not.toContain("hunter2");
  }
  await fails(world, "provision My_DB --type mysql", 2, "not a valid instance name");
  await fails(world, "provision db", 2, "no service was named");
  expect(await world.api.list("instance")).toEqual([]);

  await succeeds(world, `${basic} -p location=mars,storageGB=1 --validate=false`);
  expect((await broker.expectCalls("provision"))[0].body.parameters).toEqual({
    location: "mars",
    storageGB: 1,
  });

  await setDefaults(world, { ofClass: JSON.parse(`${'{"a":'.repeat(65)}1${"}".repeat(65)}`) });
  await fails(world, "provision deep --plan acme-mysql/basic", 1, "deeper than the limit of 64 levels");
});

test("a Secret that comes later gives a warning, and the broker gets its parameters then", async ({
  world,
}) => {
  const broker = await world.registerBroker();
  expect((await succeeds(world, `${basic} -s later[key]`)).stderr).toMatch(/warning: .* has no Secret later/);
  await givenSecret(world, "later", { key: '{"location": "westus"}' });
  expect((await broker.expectCalls("provision"))[0].body.parameters).toEqual({ location: "westus" });
});

test("a schema that refers elsewhere gives a warning, and is not fetched", async ({ world }) => {
  const elsewhere = await world.proxy();
  const create = {
    properties: { size: { type: "integer" }, more: { $ref: `${elsewhere.url}/schema.json` } },
  };
  const broker = await world.registerBroker({ catalog: catalogWith({ create }) });
  const { stderr } = await succeeds(world, `${basic} -p size=3,more=x`, {
    env: { NODE_TLS_REJECT_UNAUTHORIZED: "0" },
  });
  expect(stderr).toContain("the parameter more is left for the broker to check, since the schema refers to");
  expect((await broker.expectCalls("provision"))[0].body.parameters).toEqual({ size: 3, more: "x" });
  expect(elsewhere.requests).toEqual([]);
});

test("a name that two brokers share is settled by --broker, and then needs Kubernetes names", async ({
  world,
}) => {
  await world.registerBroker();
  const zeta = await world.registerBroker({ name: "zeta", catalog: otherCatalog("acme-mysql") });
  await fails(world, "provision db --class acme-mysql", 1, ["broker acme", "broker zeta", "--broker"]);
  expect(await world.api.list("instance")).toEqual([]);
  await succeeds(world, "provision db --class acme-mysql --broker zeta --wait");
  await zeta.expectCalls("provision");
  expect((await world.api.get("instance", "db")).spec).toMatchObject({
    clusterServiceClassName: "other",
    clusterServicePlanName: "other-plan",
  });
  await fails(
    world,
    "provision db --class acme-mysql --broker acme",
    1,
    'broker: has "zeta", asked for "acme"',
  );
});

test("namespaced classes, Kubernetes names and an ID given by hand", async ({ world }) => {
  const broker = await world.registerBroker({ scope: "namespace" });
  await fails(world, `${basic} --scope cluster`, 1, "no class named");
  const { stderr } = await succeeds(
    world,
    `provision db -k --class ${MYSQL_ID} --plan ${MYSQL_BASIC_ID} --external-id my-id --wait`,
  );
  expect(stderr).toContain("the controller deletes that service");
  expect((await broker.expectCalls("provision"))[0].instanceId).toBe("my-id");
  const { metadata, spec } = await world.api.get("instance", "db");
  expect(metadata.annotations["kubectl-svcat/adopted"]).toBe("true");
  expect(spec).toMatchObject({ serviceClassExternalName: "acme-mysql", servicePlanExternalName: "basic" });
  await fails(world, `${basic} --external-id other`, 1, 'externalID: has "my-id", asked for "other"');
});

test("after a rename and a withdrawal, new instances are refused and old command lines still hold", async ({
  world,
}) => {
  const broker = await world.registerBroker();
  await world.givenInstance("db");
  broker.setCatalog(({ services: [mysql] }) => {
    mysql.name = "cloud-acme-mysql";
    mysql.plans.shift();
  });
  await world.relist();
  await fails(world, "provision new --class acme-mysql --plan premium", 1, "cloud-acme-mysql");
  await fails(world, "provision new --class cloud-acme-mysql --plan basic", 1, "was withdrawn");
  expect((await succeeds(world, basic)).stdout).toBe("instance/db unchanged\n");
  expect((await succeeds(world, "provision db --plan cloud-acme-mysql/basic")).stdout).toBe(
    "instance/db unchanged\n",
  );

  await succeeds(world, "update instance db -p storageGB=30 --wait");
  expect((await broker.expectCalls("update"))[0].body.parameters).toEqual({ storageGB: 30 });
});

test("a user who may not read the catalog provisions by class and plan, and binds", async ({ world }) => {
  const broker = await world.registerBroker();
  const kubeconfig = await world.userWith([
    {
      resources: ["serviceinstances", "servicebindings"],
      verbs: ["get", "list", "watch", "create"],
      namespace: world.namespace,
    },
  ]);
  await fails(world, "provision db --type mysql", 1, "--class and --plan", { kubeconfig });
  const { stderr } = await succeeds(world, `${basic} -p storageGB=7 --wait`, { kubeconfig });
  expect(stderr).toContain("each --param is sent as text");
  expect((await broker.expectCalls("provision"))[0].body.parameters).toEqual({ storageGB: "7" });
  expect((await succeeds(world, `${basic} -p storageGB=7`, { kubeconfig })).stdout).toBe(
    "instance/db unchanged\n",
  );
  expect((await succeeds(world, "bind db --wait", { kubeconfig })).stderr).toContain(
    "you may not read Secrets",
  );
  await broker.expectCalls("bind");
});

test("the requests are as few among twelve classes with a plan of one name, and fetch that class's plans alone", async ({
  world,
}) => {
  const services = Array.from({ length: 12 }, (_, n) => ({
    ...{ id: `class-${n}`, name: `service-${n}`, description: "One of many", bindable: true },
    plans: [{ id: `plan-${n}`, name: "default", description: "Its plan" }],
  }));
  const broker = await world.registerBroker({
    catalog: { services: [...demoCatalog().services, ...services] },
  });
  const { kubeconfig, requests } = await world.proxy();
  await succeeds(world, "provision db --class service-7 --plan default", { kubeconfig });
  expect((await broker.expectCalls("provision"))[0].body.plan_id).toBe("plan-7");
  expect(requests.map(({ method, path }) => `${method} ${path.split("/").at(-1)}`).sort()).toEqual([
    "GET apis",
    "GET clusterserviceclasses",
    "GET clusterserviceplans",
    "GET clusterserviceplans",
    "GET configmaps",
    "GET db",
    "GET serviceclasses",
    "GET svcat-defaults",
    // A server that is too old to say who the user is gets asked in two versions.
    ...Array(REAL_CONTROLLER ? 2 : 1).fill("POST selfsubjectreviews"),
    "POST serviceinstances",
  ]);
  const lists = requests.filter(({ path }) => path.endsWith("plans"));
  const fetched = await Promise.all(lists.map(({ url }) => world.api.request("GET", url)));
  expect(fetched.flatMap(({ items }) => items).map(({ metadata }) => metadata.name)).toEqual(["plan-7"]);
});

test("a create that is cut off, before or after it lands, makes one instance", async ({ world }) => {
  const broker = await world.registerBroker();
  const proxy = await world.proxy();
  let writes = 0;
  proxy.intercept(async ({ isWrite }, forward) => {
    if (!isWrite) return;
    if (++writes === 2) await forward();
    return "reset";
  });
  const { stdout } = await succeeds(world, `${basic} --wait`, { kubeconfig: proxy.kubeconfig });
  expect(stdout).toBe("instance/db created\ninstance/db is ready\n");
  expect(writes).toBe(2);
  await broker.expectCalls("provision");
});

test("--wait fails with the broker's words, a rerun says so, and touch tries again", async ({ world }) => {
  const broker = await world.registerBroker();
  broker.answer({ provision: { status: 400, description: "quota exceeded" } });
  expect(await world.svcat(`${basic} --wait`)).toMatchObject({
    code: 1,
    stdout: "instance/db created\n",
    stderr: expect.stringContaining("quota exceeded"),
  });
  await broker.expectCalls("provision");
  expect((await succeeds(world, basic)).stderr).toContain("instance/db has failed");

  broker.answer({});
  expect((await succeeds(world, "touch instance db --wait")).stdout).toBe(
    "instance/db touched\ninstance/db is ready\n",
  );
  await broker.expectCalls("provision");

  await world.givenBinding("app", "db");
  await world.api.delete("instance", "db");
  await fails(world, basic, 1, "instance/db is scheduled for deletion");
  await fails(world, "bind db", 1, "takes no new bindings");
  await fails(world, "update instance db -p pin=1", 1, "scheduled for deletion");
});

test("while provision and orphan mitigation alternate, the first error stays on show and the wait ends", async ({
  world,
}) => {
  const broker = await world.registerBroker();
  broker.answer({ provision: { status: 500, description: "disk array on fire" } });
  broker.allow("provision", "deprovision");
  const { code, stderr } = await world.svcat(`${basic} --wait --timeout 2s`);
  expect(code).toBe(4);
  expect(stderr.slice(stderr.indexOf("error:"))).toContain("disk array on fire");
});

test("on a terminal it offers the plans, asks for what is required, and prints a command that does the same", async ({
  world,
}) => {
  const properties = {
    size: { type: "integer", minimum: 5, description: "Disk size" },
    note: { type: "string" },
  };
  const create = { properties, required: ["size", "note", "location"] };
  const broker = await world.registerBroker({ catalog: catalogWith({ create }) });
  await setDefaults(world, { ofClass: { location: "eastus" } });

  const terminal = world.terminal("provision db --wait --timeout 90s");
  await terminal.waitFor("acme-mysql/premium (99 USD/month, broker acme)");
  terminal.type("mysql share");
  await terminal.waitFor(/mysql share\n.*acme-mysql\/basic.*\n\s*\n/);
  terminal.type("\r");
  await terminal.waitFor("size (Disk size; an integer):");
  terminal.type("3\r");
  await terminal.waitFor("size must be >= 5");
  terminal.type("0\r");
  await terminal.waitFor("note (a string):");
  terminal.type('it\'s $HOME, "quoted"\r');
  const { code, output } = await terminal.result;
  expect(code, output).toBe(0);
  const [call] = await broker.expectCalls("provision");
  expect(call.body.parameters).toEqual({ location: "eastus", size: 30, note: 'it\'s $HOME, "quoted"' });

  const printed = /^ +svcat (provision db .*)$/m.exec(output)?.[1];
  expect(printed).toContain("--wait --timeout=1m30s");
  const again = await world.run("sh", ["-c", `node "$0" ${printed}`, SVCAT]);
  expect(again.stdout, again.stderr).toBe("instance/db unchanged\ninstance/db is ready\n");

  const interrupted = world.terminal("provision other");
  await interrupted.waitFor("acme-redis/basic");
  interrupted.type("\x03");
  expect((await interrupted.result).code).toBe(130);
  expect(await world.api.get("instance", "other")).toBeUndefined();
});
