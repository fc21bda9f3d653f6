import { expect } from "vitest";
import { demoCatalog, MYSQL_BASIC_ID, MYSQL_ID, MYSQL_PREMIUM_ID } from "../../../sandbox/broker/catalog.ts";
import { test } from "../../support/world.ts";
import { annotate, DEFAULT, otherCatalog, quietly, refused, rowsOf } from "./support.ts";

test("lists the catalog of both scopes, with Go svcat's columns first and its JSON shapes", async ({
  world,
}) => {
  await world.registerBroker();
  await world.registerBroker({
    name: "local",
    scope: "namespace",
    catalog: otherCatalog("local", "my-mysql"),
  });
  await annotate(world, "clusterPlan", MYSQL_PREMIUM_ID, { [DEFAULT]: "true" });
  await world.api.patch("clusterPlan", MYSQL_BASIC_ID, { metadata: { labels: { tier: "dev" } } });

  expect(await quietly(world, "marketplace --scope cluster")).toBe(
    [
      "CLASS        PLANS     DESCRIPTION          TYPE      COST           DEFAULT   BROKER",
      "acme-mysql   basic     MySQL, run for you   mysql     free                     acme",
      "acme-mysql   premium                        mysql     99 USD/month   default   acme",
      "acme-redis   basic     An in-memory cache   (redis)   paid                     acme",
      "acme-redis   nobind                         (redis)   paid                     acme",
      "",
    ].join("\n"),
  );
  const offers = JSON.parse(await quietly(world, "mp -o json --type MySQL"));
  expect(offers.map(({ kind, spec, plans }) => [kind, spec.externalName, plans.length])).toEqual([
    ["ClusterServiceClass", "acme-mysql", 2],
    ["ServiceClass", "my-mysql", 2],
  ]);

  const classes = rowsOf(await quietly(world, "get classes -o wide"));
  expect(Object.keys(classes[0]).slice(0, 7).join(" ")).toBe(
    "NAME NAMESPACE BROKER DESCRIPTION TYPE SCOPE ORIGIN",
  );
  expect(classes).toMatchObject([
    { NAME: "acme-mysql", NAMESPACE: "", SCOPE: "cluster", ORIGIN: "broker", "KUBE-NAME": MYSQL_ID },
    { NAME: "acme-redis", "EXTERNAL-ID": "Acme_Redis:v1" },
    { NAME: "my-mysql", NAMESPACE: world.namespace, BROKER: "local", SCOPE: "namespace" },
  ]);
  const plans = rowsOf(await quietly(world, "get plans --default"));
  expect(Object.keys(plans[0]).slice(0, 4).join(" ")).toBe("NAME NAMESPACE CLASS DESCRIPTION");
  expect(plans).toMatchObject([{ NAME: "premium", CLASS: "acme-mysql", DEFAULT: "default" }]);

  const [many, one, byId, labelled, elsewhere, everywhere, ofType] = await Promise.all(
    [
      "get pl -c acme-redis -o json",
      "get plan acme-mysql/basic -o json",
      `get cl ${MYSQL_ID} -k -o json`,
      "get plans -l tier=dev -o name",
      "get classes -n default -o name",
      "get classes -n default -A -b local -o name",
      "get classes --type redis -o name",
    ].map((args) => quietly(world, args)),
  );
  expect(JSON.parse(many).map(({ spec }) => spec.externalName)).toEqual(["basic", "nobind"]);
  const stored = await world.api.get("clusterPlan", MYSQL_BASIC_ID);
  expect(JSON.parse(one)).toEqual({ ...stored, metadata: { ...stored.metadata, managedFields: undefined } });
  expect(JSON.parse(byId).spec.externalName).toBe("acme-mysql");
  expect(labelled).toBe("plan/acme-mysql/basic\n");
  expect(elsewhere).toBe("class/acme-mysql\nclass/acme-redis\n");
  expect(everywhere).toBe("class/my-mysql\n");
  expect(ofType).toBe("class/acme-redis\n");
});

test("get types says which plan each type gives, or why none", async ({ world }) => {
  const catalog = demoCatalog();
  catalog.services[0].tags.push("SuggestedPlan=premium");
  await world.registerBroker({ catalog });
  expect(rowsOf(await quietly(world, "get types"))).toEqual([
    {
      TYPE: "mysql",
      BROKERS: "acme",
      PLAN: "acme-mysql/premium",
      COST: "99 USD/month",
      REASON: "the suggested plan",
    },
    { TYPE: "redis", BROKERS: "acme", PLAN: "", COST: "", REASON: "2 plans and no default" },
  ]);
  expect(JSON.parse(await quietly(world, "get type MYSQL -o json"))).toMatchObject({
    resolvesTo: { class: "acme-mysql", plan: "premium" },
  });
  expect(await refused(world, "get type mysq")).toContain('Did you mean "mysql"?');
});

test("a name that two brokers share is refused, and a plan is found inside its class", async ({ world }) => {
  const services = Array.from({ length: 12 }, (_, at) => ({
    id: `class-${at}`,
    name: at === 0 ? "acme-mysql" : `service-${at}`,
    description: "One of many",
    bindable: true,
    plans: [{ id: `plan-${at}`, name: "default", description: "The only one" }],
  }));
  await world.registerBroker();
  await world.registerBroker({ name: "other", catalog: { services } });

  expect(await refused(world, "describe class acme-mysql")).toMatch(
    /2 classes answer.*broker acme.*broker other.*--broker/s,
  );
  expect(await quietly(world, "describe class acme-mysql --broker other")).toMatch(
    /Chosen plan: +default \(the only plan\)/,
  );
  expect(await refused(world, "get plan default")).toMatch(/12 plans answer to "default".*--class/s);
  expect(JSON.parse(await quietly(world, "get plan default -c service-7 -o json")).metadata.name).toBe(
    "plan-7",
  );
  expect(await refused(world, "get class redis")).toContain('Did you mean "acme-redis"?');
  expect(await refused(world, "get plan acme-redis/basik")).toContain('Did you mean "basic"?');
  expect(await refused(world, "get plan basic --broker acne")).toContain('Did you mean "acme"?');
  // A listing whose filter matches nothing is empty, with the same hint as a warning.
  expect(await refused(world, "get plans --broker acne", 0)).toContain('Did you mean "acme"?');
});

test("describe plan shows defaults, instances and parameters; a withdrawn plan is hidden", async ({
  world,
}) => {
  const broker = await world.registerBroker();
  await world.givenInstance("db");
  await world.givenInstance("big", { plan: "premium" });
  await world.api.patch("clusterClass", MYSQL_ID, {
    spec: { defaultProvisionParameters: { location: "eastus" } },
  });

  const shown = await quietly(world, "describe plan acme-mysql/basic");
  expect(shown).toContain("Default provision parameters of the class:\n  location: eastus\n");
  expect(shown).toMatch(new RegExp(`Instances:\n.*\n  db +${world.namespace} +Ready\n\n`));
  expect(shown).toMatch(/location +string +eastus, westus\n/);
  expect(shown).toMatch(/storageGB +integer +>= 5\n/);
  expect(await quietly(world, "describe plan basic -c acme-mysql --show-schemas=false")).not.toContain(
    "storageGB",
  );

  broker.setCatalog(({ services: [mysql] }) => {
    mysql.plans.pop();
    mysql.description = "Red\u001b[31m";
  });
  await world.relist();
  const market = await quietly(world, "marketplace");
  expect(market).not.toContain("premium");
  expect(market).toContain("Red");
  expect(market).not.toContain("\u001b");
  expect(await quietly(world, "get plans")).not.toContain("premium");
  expect(rowsOf(await quietly(world, "get plans -c acme-mysql --show-inactive"))).toMatchObject([
    { NAME: "basic", STATUS: "Active" },
    { NAME: "premium", STATUS: "Withdrawn" },
  ]);
  expect(await refused(world, "set default-plan acme-mysql/premium")).toContain("was withdrawn");
});

test("reads only one class's plans, and finds those that have no labels", async ({ world }) => {
  await world.registerBroker();
  const { apiVersion, kind, spec } = await world.api.get("clusterPlan", MYSQL_BASIC_ID);
  await world.sandbox.etcd.put([
    { apiVersion, kind, metadata: { name: "bare" }, spec: { ...spec, externalName: "bare" } },
  ]);
  const proxy = await world.proxy();
  const names = await quietly(world, "get plans --class acme-mysql -o name", proxy);
  expect(names).toBe("plan/acme-mysql/bare\nplan/acme-mysql/basic\nplan/acme-mysql/premium\n");
  const planLists = proxy.requests.filter(({ path }) => path.endsWith("plans"));
  expect(planLists.map(({ query }) => query.has("labelSelector"))).toEqual([true, true]);
  expect(proxy.requests).toHaveLength(6);
});

test("shows what a user may see, and warns about the rest", async ({ world }) => {
  await world.registerBroker();
  const [reader, classesOnly, nobody] = await Promise.all([
    world.userWith([{ resources: ["clusterserviceclasses", "clusterserviceplans"], verbs: ["list"] }]),
    world.userWith([{ resources: ["clusterserviceclasses", "serviceclasses"], verbs: ["list"] }]),
    world.userWith([]),
  ]);
  expect(await world.svcat("describe plan premium", { kubeconfig: reader })).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("99 USD/month"),
    stderr: expect.stringMatching(/may not list namespace .* classes.*may not list instances/s),
  });
  expect(await world.svcat("marketplace -o name", { kubeconfig: classesOnly })).toMatchObject({
    code: 0,
    stdout: "class/acme-mysql\nclass/acme-redis\n",
    stderr: expect.stringContaining("may not list the cluster-wide plans"),
  });
  expect(await refused(world, "marketplace", 1, { kubeconfig: nobody })).toContain("may not read");
  expect(await refused(world, "get plans", 1, { kubeconfig: classesOnly })).toContain("may not");
});

test("an operator that is absent says so", async ({ world }) => {
  for (const args of ["marketplace", "get plans --type mysql", "set default-plan a/b"])
    expect(await refused(world, `${args} --operator btp`)).toContain(
      "sap-btp-service-operator is not installed",
    );

  const proxy = await world.proxy();
  // A cluster with no operator, as an admin and as a user with few rights see it.
  for (const status of [404, 403]) {
    proxy.intercept(({ path }) =>
      path === "/apis"
        ? { status: 200, body: { kind: "APIGroupList", groups: [] } }
        : { status, body: status === 404 ? "404 page not found" : undefined },
    );
    expect(await refused(world, "marketplace", 1, proxy)).toContain("Service Catalog is not installed");
  }
});
