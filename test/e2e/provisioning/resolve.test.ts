import { chmodSync } from "node:fs";
import { dirname } from "node:path";
import { loadAll } from "js-yaml";
import { expect } from "vitest";
import { MYSQL_BASIC_ID, MYSQL_ID, MYSQL_PREMIUM_ID } from "../../../sandbox/broker/catalog.ts";
import { condaTool } from "../../../sandbox/tools.ts";
import { ROOT, SVCAT } from "../../support/cli.ts";
import { fails, markDefault, otherCatalog, setDefaults, succeeds } from "../../support/provisioning.ts";
import { isReady, test } from "../../support/world.ts";

const manifest = (kind, name, spec, metadata = "") =>
  `apiVersion: servicecatalog.k8s.io/v1beta1\nkind: Service${kind}\nmetadata: {name: ${name}${metadata}}\nspec: ${spec}\n`;
const objectsOf = (text) => loadAll(text);

test("manifests are completed, and everything else passes through byte for byte", async ({ world }) => {
  const broker = await world.registerBroker();
  await markDefault(world);
  await setDefaults(world, { ofClass: { location: "eastus", password: "default" } });
  const annotations = {
    "kubectl-svcat/aliases": "sql",
    "kubectl-svcat/default-bind-parameters": '{"role": "reader"}',
  };
  await world.api.patch("clusterClass", MYSQL_ID, { metadata: { annotations } });

  const before = [
    "# about ServiceInstance of servicecatalog.k8s.io\r\napiVersion: v1\r\nkind:   ConfigMap\r\nmetadata: {name: odd}",
    "data:\n  text: |\n    ---\n    kind: ServiceInstance\n    apiVersion: servicecatalog.k8s.io/v1beta1\n---\n---",
    `apiVersion: v1\nkind: Secret\nmetadata: {name: admin}\nstringData: {json: '{"password": "hunter2"}'}\n--- # next\n`,
  ].join("\n");
  const after = `---\n${manifest("Instance", "cache", "{clusterServiceClassExternalName:  acme-redis, clusterServicePlanExternalName: basic}")}`;
  const stdin = [
    before + manifest("Binding", "app", "{instanceRef: {name: db}}"),
    manifest(
      "Instance",
      "db",
      "{serviceType: mysql, parameters: {backup: yes}, parametersFrom: [{secretKeyRef: {name: admin, key: json}}]}",
    ),
    manifest("Instance", "aliased", "{clusterServiceClassExternalName: sql}") + after,
  ].join("---\n");
  const { stdout, stderr } = await succeeds(world, "resolve", { stdin });
  expect(stdout.startsWith(before)).toBe(true);
  expect(stdout.endsWith(after)).toBe(true);
  expect(stderr).toMatch(new RegExp(`^Resolving for context \\S+, namespace ${world.namespace}\\.`));
  const [app, db, aliased] = objectsOf(stdout.slice(before.length));
  const names = { clusterServiceClassExternalName: "acme-mysql", clusterServicePlanExternalName: "basic" };
  expect(app.spec.parameters).toEqual({ role: "reader" });
  expect(db.spec).toEqual({
    ...names,
    parameters: { location: "eastus", backup: true },
    parametersFrom: expect.anything(),
  });
  expect(aliased.spec).toEqual({ ...names, parameters: { location: "eastus", password: "default" } });

  broker.allow("provision", "bind");
  // kubectl 1.21 loses the document after a separator that has a comment.
  expect((await world.kubectl("apply -f -", { stdin: stdout.replace(" # next", "") })).stderr).toBe("");
  await world.until("binding", "app", isReady);
  await world.api.patch("clusterClass", MYSQL_ID, { metadata: { annotations: null } });
  await setDefaults(world, { ofClass: { location: "westus" } });
  expect((await succeeds(world, ["resolve", "-f", world.file("all.yaml", stdin)])).stdout).toBe(stdout);
});

test("a manifest that cannot be resolved is named, and nothing is written", async ({ world }) => {
  await world.registerBroker();
  const good = manifest(
    "Instance",
    "ok",
    "{clusterServiceClassExternalName: acme-mysql, clusterServicePlanExternalName: basic}",
  );
  const cases = [
    [
      manifest("Instance", "db", "{serviceType: mysql}"),
      1,
      "instance/db: type mysql has 2 plans and no default",
    ],
    [
      good.replace("basic}", "basic, parameters: {storageGB: 1}}"),
      1,
      "storageGB must be >= 5 (1 from the manifest)",
    ],
    [manifest("Instance", "db", "{parameters: {id: 12345678901234567891}}"), 1, "exactly (line 9)"],
    [`# Source: shop/db.yaml\n${good}`, 2, "give --context and --namespace"],
    [`#${"x".repeat(32 * 2 ** 20)}`, 1, "larger than the limit of 32 MiB"],
  ] as const;
  for (const [text, code, said] of cases)
    await fails(world, "resolve", code, said, { stdin: `${good}---\n${text}` });
});

test("a named plan changes a live instance, except one of a namespaced class", async ({ world }) => {
  await world.registerBroker();
  await world.givenInstance("db", { parameters: { pin: "1" } });
  const premium = (name) =>
    manifest("Instance", name, "{serviceType: mysql, clusterServicePlanExternalName: premium}");
  const [db] = objectsOf((await succeeds(world, "resolve", { stdin: premium("db") })).stdout);
  expect(db.spec).toEqual({
    clusterServiceClassExternalName: "acme-mysql",
    clusterServicePlanExternalName: "premium",
  });

  await world.registerBroker({ name: "team", scope: "namespace" });
  await world.givenInstance("local", { scope: "namespace" });
  await fails(world, "resolve", 1, "update instance local --plan premium", { stdin: premium("local") });
});

test("retained is told from requested, and a retained instance does not get its finalizer back", async ({
  world,
}) => {
  await world.registerBroker();
  await world.givenInstance("db");
  const metadata =
    ", annotations: {kubectl-svcat/deletion-policy: retain}, finalizers: [kubernetes-incubator/service-catalog]";
  const stdin = manifest("Instance", "db", "{clusterServiceClassExternalName: acme-mysql}", metadata);
  expect((await succeeds(world, "resolve", { stdin })).stderr).toContain(
    "instance/db: retain requested, NOT in force",
  );

  await world.api.patch("instance", "db", { metadata: { finalizers: ["example.com/other"] } });
  const { stdout, stderr } = await succeeds(world, "resolve", { stdin });
  expect(stderr).toContain("instance/db is retained");
  expect(stderr).not.toContain("NOT in force");
  expect((await world.kubectl("apply -f -", { stdin: stdout })).code).toBe(0);
  expect((await world.api.get("instance", "db")).metadata.finalizers).toEqual(["example.com/other"]);
});

test("a change to a binding, which the cluster would ignore, draws a warning", async ({ world }) => {
  const broker = await world.registerBroker();
  await world.givenInstance("db");
  const binding = (spec) =>
    manifest(
      "Binding",
      "app",
      `{instanceRef: {name: db}, secretTransforms: [{addKey: {key: a, stringValue: b}}], ${spec}}`,
    );
  const { stdout } = await succeeds(world, "resolve", { stdin: binding("parameters: {role: reader}") });
  expect((await world.kubectl("apply -f -", { stdin: stdout })).code).toBe(0);
  await world.until("binding", "app", isReady);
  await broker.expectCalls("bind");

  const warningsOf = async (spec) => (await succeeds(world, "resolve", { stdin: binding(spec) })).stderr;
  expect(await warningsOf("parameters: {role: reader}")).not.toContain("warning");
  expect(await warningsOf("parameters: {role: admin}, secretName: other")).toContain(
    "warning: binding/app keeps its secretName and parameters: a binding cannot be changed",
  );
});

test("a chart that is installed again is told of the orphan that its last install left", async ({
  world,
}) => {
  const broker = await world.registerBroker();
  await markDefault(world);
  const { externalID } = (await world.givenInstance("db")).spec;
  await world.givenBinding("app", "db");
  await succeeds(world, "set deletion-policy instance/db retain");
  await world.api.delete("instance", "db");

  const stdin = manifest("Instance", "db", "{serviceType: mysql}");
  const { stderr } = await succeeds(world, "resolve", { stdin });
  expect(stderr).toMatch(
    /warning: instance\/db: it has the name of an orphan, retained .*\n +svcat adopt db/s,
  );
  expect(stderr).toContain("warning: binding/app was made for that orphan");
  await fails(world, "resolve", 1, "would take over the service of the retained orphan instance/db", {
    stdin: manifest("Instance", "other", `{serviceType: mysql, externalID: ${externalID}}`),
  });

  await succeeds(world, "adopt db");
  await broker.expectCalls("update");
  expect((await succeeds(world, "resolve", { stdin })).stderr).not.toContain("warning");
});

test("a long stream takes a few lists, and works for a user who may only get", { tags: ["long"] }, async ({
  world,
}) => {
  await world.registerBroker();
  await markDefault(world);
  await world.givenInstance("db-1499", { plan: "premium" });
  await world.api.create("secret", { metadata: { name: "admin" }, stringData: { json: '{"a": 1}' } });
  const pair = (_, index) => [
    manifest(
      "Instance",
      `db-${index}`,
      "{serviceType: mysql, parametersFrom: [{secretKeyRef: {name: admin, key: json}}]}",
    ),
    manifest("Binding", `app-${index}`, `{instanceRef: {name: db-${index}}}`),
  ];
  const documents = Array.from({ length: 1500 }, pair).flat();
  const proxy = await world.proxy();
  const all = await succeeds(world, "resolve", {
    stdin: documents.join("---\n"),
    kubeconfig: proxy.kubeconfig,
  });
  const premium = ({ stdout }) =>
    objectsOf(stdout).flatMap(({ metadata, spec }) =>
      spec.clusterServicePlanExternalName === "premium" ? metadata.name : [],
    );
  expect(premium(all)).toEqual(["db-1499"]);
  expect(proxy.requests.length).toBeLessThan(70);

  const kubeconfig = await world.userWith([
    { resources: ["serviceinstances", "servicebindings"], verbs: ["get"] },
    {
      resources: ["clusterserviceclasses", "clusterserviceplans", "serviceclasses", "serviceplans"],
      verbs: ["list"],
    },
  ]);
  const stdin = documents.slice(-60).join("---\n");
  expect(premium(await succeeds(world, "resolve", { stdin, kubeconfig }))).toEqual(["db-1499"]);
});

for (const version of ["3.19.0", "4.2.0"]) {
  test(`Helm ${version}: one chart installs against two brokers, and an upgrade changes nothing`, {
    tags: ["long"],
  }, async ({ world, skip }) => {
    const isHelm4 = version.startsWith("4");
    skip(isHelm4 && process.platform !== "linux", "the plugin's errors reach Helm's pipe only on Linux");
    const program = await condaTool("helm", `kubernetes-helm=${version}`);
    const executable = world.file(
      "bin/kubectl-svcat",
      `#!/bin/sh\nexec "${process.execPath}" "${SVCAT}" "$@"\n`,
    );
    chmodSync(executable, 0o755);
    // Through a real pipe, as in CI: Node would give Helm a socket, which the plugin cannot reopen.
    const piped = '"$@" 2>&1 | cat >&2; exit $PIPESTATUS';
    const env = { PATH: `${dirname(executable)}:/usr/bin:/bin`, HELM_PLUGINS: isHelm4 ? ROOT : undefined };
    const helm = (args, more = {}) =>
      world.run("bash", ["-c", piped, "bash", program, ...args], { env: { ...env, ...more } });
    const context = (await world.kubectl("config current-context")).stdout.trim();
    const chart = dirname(world.file("shop/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0\n"));
    world.file("shop/values.yaml", "size: 10\n");
    world.file(
      "shop/templates/db.yaml",
      manifest("Instance", "db", "\n  serviceType: mysql\n  parameters:\n    storageGB: {{ .Values.size }}"),
    );
    world.file("shop/templates/app.yaml", manifest("Binding", "app", "{instanceRef: {name: db}}"));
    const renderer = isHelm4
      ? ["--post-renderer=svcat"]
      : ["--post-renderer=kubectl-svcat", "--post-renderer-args=resolve"];
    const upgrade = (namespace, ...more) =>
      helm([
        ...["upgrade", "--install", "shop", chart, "-n", namespace, ...renderer, ...more],
        ...[`--post-renderer-args=--context=${context}`, `--post-renderer-args=--namespace=${namespace}`],
      ]);
    const upgrades = async (namespace, ...more) => {
      const { code, stderr } = await upgrade(namespace, ...more);
      expect(code, stderr).toBe(0);
    };

    const other = await world.newNamespace();
    const zeta = await world.registerBroker({
      name: "zeta",
      scope: "namespace",
      namespace: other,
      catalog: otherCatalog(),
    });
    await upgrades(other);
    expect((await zeta.expectCalls("provision", "bind"))[0].body.plan_id).toBe("other-plan");

    const acme = await world.registerBroker();
    await markDefault(world);
    await setDefaults(world, { ofClass: { location: "eastus" } });
    const untold = await helm(["install", "shop", chart, "-n", world.namespace, ...renderer]);
    expect(untold.stderr).toContain("give --context and --namespace");
    await upgrades(world.namespace);
    const [call] = await acme.expectCalls("provision", "bind");
    expect(call.body).toMatchObject({
      plan_id: MYSQL_BASIC_ID,
      parameters: { location: "eastus", storageGB: 10 },
    });
    const installed = await world.until("instance", "db", isReady);

    await markDefault(world, MYSQL_BASIC_ID, null);
    await markDefault(world, MYSQL_PREMIUM_ID);
    await setDefaults(world, { ofClass: { location: "westus", backup: true } });
    acme.setCatalog(({ services: [mysql] }) => {
      mysql.name = "acme-sql";
    });
    await world.relist();
    await upgrades(world.namespace);

    // Resolved for any other place, the instance would move to that place's default plan.
    const told = (...flags) => flags.map((flag) => `--post-renderer-args=${flag}`);
    const elsewhere = (await world.proxy()).kubeconfig;
    const mismatches = [
      [
        ["-n", world.namespace, ...told(`--context=${context}`, `-n=${other}`)],
        {},
        `namespace ${world.namespace}, not ${other}`,
      ],
      [told(`--context=${context}`, `-n=${other}`), {}, `namespace ${world.namespace}, not ${other}`],
      [
        told(`--context=${context}`, `-n=${world.namespace}`),
        { HELM_NAMESPACE: other },
        `namespace ${other}, not`,
      ],
      [
        told(`--kubeconfig=${elsewhere}`, `-n=${world.namespace}`),
        {},
        `cluster ${world.api.access.server}, not`,
      ],
    ];
    for (const [flags, variables, said] of mismatches) {
      const { code, stderr } = await helm(["upgrade", "shop", chart, ...renderer, ...flags], variables);
      expect([code, stderr]).toEqual([1, expect.stringContaining(`Helm is installing into the ${said}`)]);
    }
    await acme.expectCalls();
    const { metadata, spec } = await world.api.get("instance", "db");
    expect([spec, metadata.generation, metadata.annotations]).toEqual([
      installed.spec,
      installed.metadata.generation,
      installed.metadata.annotations,
    ]);

    await upgrades(world.namespace, "--set", "size=20");
    expect((await acme.expectCalls("update"))[0].body.parameters).toEqual({
      location: "eastus",
      storageGB: 20,
    });
    await world.until("instance", "db", isReady);

    // What `update instance` says of the next upgrade.
    expect((await succeeds(world, "update instance db -p storageGB=30 --wait")).stderr).toContain(
      "Helm release shop",
    );
    await acme.expectCalls("update");
    const next = await upgrade(world.namespace, "--set", "size=20");
    expect(next.stderr.includes("conflict"), next.stderr).toBe(isHelm4);
    expect((await world.api.get("instance", "db")).spec.parameters.storageGB).toBe(30);
    await upgrades(world.namespace, "--set", "size=30");
  });
}

test("Helm 4 finds the plugin with nothing installed, so Helm 3's plugins go on loading", async ({
  world,
}) => {
  const [helm3, helm4] = await Promise.all(
    ["3.19.0", "4.2.0"].map((version) => condaTool("helm", `kubernetes-helm=${version}`)),
  );
  const shared = dirname(
    dirname(
      world.file(
        ".local/share/helm/plugins/hello/plugin.yaml",
        "name: hello\nversion: 1.0.0\ncommand: echo hello\n",
      ),
    ),
  );
  const listed = await world.run(helm4, "plugin list", { env: { HELM_PLUGINS: `${ROOT}:${shared}` } });
  expect(listed).toMatchObject({ code: 0, stdout: expect.stringMatching(/svcat.*hello/s) });
  expect(await world.run(helm3, "hello")).toEqual({ code: 0, stdout: "hello\n", stderr: "" });
});
