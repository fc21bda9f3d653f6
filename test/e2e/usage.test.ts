import { expect } from "vitest";
import { demoCatalog } from "../../sandbox/broker/catalog.ts";
import { blocksOf, paste, readersEnvironment } from "../support/manual.ts";
import { applyRoles, developerIn, userIn } from "../support/roles.ts";
import { cells } from "../support/trouble.ts";
import { givenWorkload, using } from "../support/workloads.ts";
import { OUR_NAME, test, type World } from "../support/world.ts";

async function succeeds(world: World, args, options?) {
  const result = await world.svcat(args, options);
  expect(result, `${args}\n${result.stderr}`).toMatchObject({ code: 0 });
  return result;
}

const sectionOf = (text: string, title: string) =>
  cells(new RegExp(`^${title}:\\n((?:  .*\\n)*)`, "m").exec(text)[1].replace(/^ {2}/gm, ""));

test("describe, unbind, deprovision and abandon name the workloads that use a Secret", async ({ world }) => {
  const broker = await world.registerBroker();
  await world.givenInstance("db");
  await world.givenBinding("app", "db");
  await world.givenBinding("idle", "db");

  // The Deployment has moved on, but a pod of its last ReplicaSet has not.
  const web = await givenWorkload(world, "Deployment", "web", {});
  const old = await givenWorkload(world, "ReplicaSet", "web-1", using.env("app"), { owner: web });
  await givenWorkload(world, "Pod", "web-1-a", using.env("app"), { owner: old });
  await givenWorkload(world, "StatefulSet", "store", using.volume("app"), { spec: { replicas: 0 } });
  await givenWorkload(world, "DaemonSet", "agent", using.projection("app"));
  await givenWorkload(world, "CronJob", "backup", using.init("app"));
  await givenWorkload(world, "Pod", "debug", using.pull("app"));
  await givenWorkload(world, "ReplicaSet", "web-0", using.env("idle"), { owner: web, spec: { replicas: 0 } });
  const ended = await givenWorkload(world, "Pod", "ended", using.envFrom("idle"));
  await world.api.replace({ ...ended, status: { phase: "Succeeded" } }, "/status");
  await givenWorkload(world, "Pod", "stranger", using.env("idle"), { namespace: await world.newNamespace() });

  const expected = [
    ["NAME", "SECRET", "THROUGH", "PODS"],
    ["cronjob/backup", "app", "envFrom", "0"],
    ["daemonset/agent", "app", "volume", "0"],
    ["deployment/web", "app", "env", "1"],
    ["pod/debug", "app", "imagePullSecrets", "1"],
    ["statefulset/store", "app", "volume", "0"],
  ];
  for (const target of ["binding app", "instance db"])
    expect(sectionOf((await succeeds(world, `describe ${target}`)).stdout, "Workloads")).toEqual(expected);
  expect(sectionOf((await succeeds(world, "describe binding idle")).stdout, "Workloads")).toEqual([
    ["<none>"],
  ]);

  const used =
    'the Secret "app" of binding/app is used by cronjob/backup, daemonset/agent, deployment/web, pod/debug and statefulset/store\n';
  for (const line of ["unbind db", "deprovision db", "deprovision db --cascade", "unbind db --abandon"]) {
    const { stderr } = await succeeds(world, `${line} --dry-run`);
    expect(stderr, line).toContain(`warning: ${used}`);
    expect(stderr, line).not.toMatch(/"idle" of binding\/idle is used|not known/);
  }
  expect((await succeeds(world, "unbind db --abandon --keep-secret --dry-run")).stderr).toContain(
    `note: ${used}`,
  );

  const terminal = world.terminal("unbind --name app");
  await terminal.waitFor(/deployment\/web.*Go ahead\?/s);
  terminal.type("n\r");
  expect((await terminal.result).code).toBe(3);

  const blind = { kubeconfig: await world.userWith([{ resources: ["*"], verbs: ["*"] }]) };
  expect(sectionOf((await succeeds(world, "describe binding app", blind)).stdout, "Workloads")).toEqual([
    ["unknown: you may not list pods or other workloads"],
  ]);
  expect((await succeeds(world, "unbind --name idle --wait", blind)).stderr).toContain(
    "warning: it is not known who uses the credentials: you may not list pods or other workloads\n",
  );
  await broker.expectCalls("unbind");

  const proxy = await world.proxy();
  proxy.intercept(({ path }) => (path.endsWith("/pods") ? { status: 400 } : undefined));
  expect((await succeeds(world, "unbind --name app --abandon -y", proxy)).stderr).toContain(
    "not known who uses",
  );
});

test("usage totals live and orphaned services, and finds the unused", { tags: ["long"] }, async ({
  world,
}) => {
  await applyRoles(world);
  const catalog = demoCatalog();
  const metadata = {
    costs: [
      { amount: { eur: 0.5 }, unit: "HOURLY" },
      { amount: { eur: 1 }, unit: "per GB" },
    ],
  };
  catalog.services[0].plans.push({
    id: "hourly",
    name: "=hourly",
    description: "By the hour",
    free: false,
    metadata,
  });
  catalog.services[1].plans[0].free = false;
  const broker = await world.registerBroker({ catalog });
  const [shop, web] = [await world.newNamespace("shop"), await world.newNamespace("web")];
  const given = (name, namespace, plan, team?, more = {}) =>
    world.givenInstance(name, { namespace, plan, labels: team && { team }, ...more });
  await Promise.all([
    given("orders", shop, "premium", "sales"),
    given("legacy", shop, "premium", "sales"),
    given("spare", shop, "basic"),
    given("search", web, "=hourly", "site"),
    given("cache", web, "basic", "site", { class: "acme-redis" }),
  ]);
  await Promise.all([
    world.givenBinding("orders", "orders", { namespace: shop }),
    world.givenBinding("legacy", "legacy", { namespace: shop }),
    world.givenBinding("search", "search", { namespace: web }),
    givenWorkload(world, "Deployment", "till", using.envFrom("orders"), { namespace: shop }),
    givenWorkload(world, "CronJob", "export", using.envFrom("legacy"), { namespace: shop }),
  ]);
  await succeeds(world, "set deletion-policy instance/orders retain -n shop");
  await succeeds(world, "deprovision legacy -n shop --abandon --cascade --keep-secret -y");

  const all = await succeeds(world, "usage -A");
  const [table, total] = all.stdout.split("\n\n");
  expect([all.stderr, ...cells(table).map((row) => row.slice(0, -1))]).toEqual([
    "",
    ["NAME", "NAMESPACE", "CLASS", "PLAN", "STATUS", "COST/MONTH", "BINDINGS", "USED-BY"],
    ["orphan/legacy", "shop", "acme-mysql", "premium", "abandoned", "99 USD", "0", "cronjob/export"],
    ["instance/orders", "shop", "acme-mysql", "premium", "Ready", "99 USD", "1", "deployment/till"],
    ["instance/spare", "shop", "acme-mysql", "basic", "Ready", "free", "0", "<none>"],
    ["instance/cache", "web", "acme-redis", "basic", "Ready", "unknown", "0", "<none>"],
    ["instance/search", "web", "acme-mysql", "=hourly", "Ready", "365 EUR+", "1", "<none>"],
  ]);
  expect(total).toBe(
    "Total: an estimated 365 EUR/month and 198 USD/month, plus 1 service with no monthly price and other charges on 1 service\n",
  );
  const names = async (flags, options?) => (await succeeds(world, `usage ${flags} -o name`, options)).stdout;
  expect(await names("-A --unused")).toBe("instance/spare\ninstance/cache\ninstance/search\n");
  expect(await names("-n web")).toBe("instance/cache\ninstance/search\n");

  await succeeds(world, ["set", "plan", "acme-redis/basic", "--cost", "120 usd/year"]);
  expect((await succeeds(world, "set plan acme-mysql/premium --cost 1USD")).stderr).toContain(
    "its own price",
  );
  expect((await world.svcat("set plan acme-redis/basic --cost 5")).code).toBe(2);
  expect((await world.svcat("set plan acme-redis/basic --cost 0USD --scope namespace")).stderr).toContain(
    "cannot set the cost",
  );
  expect((await succeeds(world, "get defaults")).stdout).toContain("cost: 120 usd/year");
  expect((await succeeds(world, "usage -A --by label:team -o csv")).stdout).toBe(
    [
      "team,services,orphans,unused,unpriced,partly_priced,monthly_EUR,monthly_USD",
      "site,2,0,2,0,1,365,10",
      "sales,2,1,0,0,0,,198",
      ",1,0,1,0,0,,\n",
    ].join("\n"),
  );
  expect((await succeeds(world, "usage -n web -o csv")).stdout).toMatch(
    /\nweb,instance\/search,service-catalog,Ready,acme-mysql,'=hourly,acme,\S+Z,1,,true,0,1,365,\n$/,
  );
  const usd = (amount) => ({ amount, currency: "USD", unit: "MONTHLY" });
  expect(JSON.parse((await succeeds(world, "usage -n shop --by plan -o json")).stdout)).toMatchObject({
    items: [
      { name: "acme-mysql/premium", services: 2, orphans: 1, monthlyTotals: [usd(198)] },
      { name: "acme-mysql/basic", services: 1, unused: 1, monthlyTotals: [] },
    ],
    monthlyTotals: [usd(198)],
  });
  expect((await succeeds(world, "usage -n shop -o yaml")).stdout).toMatch(/consumers:\n +- kind: CronJob\n/);
  expect((await succeeds(world, "usage -A --by namespace")).stdout).not.toContain("█");
  expect((await world.terminal("usage -A --by namespace").result).output).toMatch(
    /^web .* 365 +█{12} +10 +▋\nshop .* 0 +198 +█{12}\n/m,
  );
  for (const by of ["team", "label:", "label:a b"])
    expect((await world.svcat(["usage", "--by", by])).code).toBe(2);

  const priced = await succeeds(world, "get instances -n shop --broker acme --show-cost -o json");
  expect(JSON.parse(priced.stdout).items.map(({ cost }) => cost.monthly)).toEqual([[usd(99)], []]);
  expect((await succeeds(world, "get instances -A --broker other -o name")).stdout).toBe("");

  const reader = await userIn(world, "fin", [
    { role: "svcat-usage-reader" },
    { role: "svcat-ledger-reader", kind: "Role", namespace: "svcat-ledger" },
  ]);
  const asAdmin = await succeeds(world, "usage -A -o json");
  expect(await reader("usage -A -o json")).toEqual(asAdmin);
  const developer = await userIn(world, "dev", developerIn(web));
  expect((await developer("usage -n web --unused -o name")).stdout).toBe("instance/cache\ninstance/search\n");

  // With no binding there is nothing to use, whatever may be listed.
  const blind = { kubeconfig: await world.userWith([{ resources: ["*"], verbs: ["*"] }]) };
  const unsure = await succeeds(world, "usage -n web --unused -o name", blind);
  expect(unsure.stdout).toBe("instance/cache\n");
  expect(unsure.stderr).toMatch(/may not list pods.*not known to be unused: 1 service/s);

  await succeeds(world, "purge orphan legacy -n shop -y");
  await broker.expectCalls("deprovision");
  expect(await names("-n shop")).toBe("instance/orders\ninstance/spare\n");
  const [header, ...closed] = cells((await succeeds(world, "get orphans -A --closed")).stdout);
  expect([header, ...closed.sort()]).toEqual([
    ["NAME", "NAMESPACE", "CLASS", "PLAN", "CLOSED", "BY", "AT", "WAS"],
    ...["binding/legacy", "instance/legacy"].map((name) => [
      ...[name, "shop", "acme-mysql", "premium", "purged", OUR_NAME],
      ...[expect.stringMatching(/^\d{4}-.*:\d\dZ$/), `abandoned by ${OUR_NAME}`],
    ]),
  ]);
  expect((await succeeds(world, "get orphans instance/legacy --closed -n shop -o name")).stdout).toBe(
    "instance/legacy\n",
  );
  expect((await succeeds(world, "get orphans --closed -n web")).stderr).toContain("No closed records");

  await world.givenInstance("db");
  const env = readersEnvironment(world);
  for (const block of blocksOf("docs/usage.md")) await paste(world, block, env);
});

test("describe shows who created an object, and its last ten Events", async ({ world }) => {
  await world.registerBroker();
  const { apiVersion, kind, metadata } = await world.givenInstance("db");
  await world.givenBinding("app", "db");
  for (let number = 12; number > 0; number--) {
    await world.api.create("event", {
      metadata: { name: `event-${20 - number}` },
      involvedObject: {
        apiVersion,
        kind,
        name: "db",
        namespace: world.namespace,
        uid: number > 11 ? "former" : metadata.uid,
      },
      type: "Warning",
      reason: `Number${number}`,
      message: "disk\x1b[2J on fire",
      count: 3,
      lastTimestamp: new Date(Date.now() + number * 3600_000).toISOString(),
    });
  }
  const events = sectionOf((await succeeds(world, "describe instance db")).stdout, "Events");
  expect(events.map((row) => row[1])).toEqual([
    "REASON",
    ...[2, 3, 4, 5, 6, 7, 8, 9, 10, 11].map((n) => `Number${n}`),
  ]);
  expect(events[1]).toEqual(["Warning", "Number2", "0s (x3)", "disk\\x1b[2J on fire"]);
  expect((await succeeds(world, "describe binding app")).stdout).toMatch(/^Created by: +admin$/m);
});
