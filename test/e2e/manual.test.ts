// The manual's examples, read from the pages and run in a real shell through the real kubectl.
// Those of operators.md run in operators/, moving an instance in retention/, and the CronJob in retry/.
// @module-tag long

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { condaTool } from "../../sandbox/tools.ts";
import { ROOT, startInTerminal } from "../support/cli.ts";
import { blocksOf, paste, readersEnvironment } from "../support/manual.ts";
import { stick } from "../support/trouble.ts";
import { hasReason, isFailed, isReady, test, type World } from "../support/world.ts";

async function withDefaultPlan(world: World) {
  const broker = await world.registerBroker();
  await world.svcat("set default-plan acme-mysql/basic");
  return broker;
}

test("README.md", async ({ world }) => {
  const broker = await withDefaultPlan(world);
  const env = readersEnvironment(world);
  const [transcript] = blocksOf("README.md", "console");
  for (const [, command, shown] of transcript.matchAll(/^\$ (.*)\n((?:(?!\$ ).*\n)*)/gm)) {
    if (command.includes("doctor")) await stick(world, broker, "instance", "db");
    const printed = await paste(world, command, env, command.includes("doctor") ? 1 : 0);
    const steady = (text) =>
      text
        .replaceAll(world.namespace, "default")
        .replace(/127\.0\.0\.1:\d+|\b\d+s\b/g, "")
        .replace(/ +/g, " ");
    for (const line of shown.split("\n")) expect(steady(printed), command).toContain(steady(line));
  }
  await broker.expectCalls("provision");
});

test("catalog.md", async ({ world }) => {
  const broker = await world.startBroker();
  const env = readersEnvironment(world);
  for (const block of blocksOf("docs/catalog.md"))
    await paste(world, block.replace("https://broker.example.com", broker.url), env);
  await world.until("instance", "db", isReady);
  await broker.expectCalls("provision");
  const [defaults] = blocksOf("docs/catalog.md", "yaml");
  expect((await world.svcat("set defaults -f -", { stdin: defaults })).code).toBe(0);
  expect((await world.svcat("get plans --default -o name")).stdout).toContain("safe");
});

test("provisioning.md and output.md", async ({ world }) => {
  const broker = await withDefaultPlan(world);
  const env = readersEnvironment(world);
  for (const block of [...blocksOf("docs/provisioning.md"), ...blocksOf("docs/output.md")])
    await paste(world, block, env);
  expect(readFileSync(join(world.directory, ".env"), "utf8")).toContain("password='hunter2'");

  await world.api.create("secret", { metadata: { name: "extra" }, stringData: { region: "west" } });
  const transforms = world.file("transforms.yaml", blocksOf("docs/provisioning.md", "yaml")[0]);
  expect((await world.svcat(`bind db --name shaped --secret-transform @${transforms} --wait`)).code).toBe(0);
  const { data } = await world.api.get("secret", "shaped");
  expect([Object.keys(data).sort(), atob(data.address)]).toEqual([
    ["address", "database", "driver", "host", "password", "port", "region"],
    "db.example.test:3306",
  ]);
  await broker.expectCalls("provision", "bind", "update", "bind");
});

test("retries.md", async ({ world }) => {
  const broker = await withDefaultPlan(world);
  broker.answer({ provision: 400 });
  await world.givenInstance("db", { wait: false });
  await world.until("instance", "db", isFailed);
  await broker.expectCalls("provision");
  broker.answer({});
  const env = readersEnvironment(world);
  for (const block of blocksOf("docs/retries.md")) await paste(world, block, env);
  await broker.expectCalls("provision");
});

test("keeping-data.md and ledger.md: retaining, adopting and purging", async ({ world }) => {
  const broker = await world.registerBroker();
  const env = { ...readersEnvironment(world), KUBECONFIG: world.kubeconfigFor({}, "shop") };
  const namespace = await world.newNamespace("shop");
  await world.givenInstance("db", { namespace });
  const [retain, adopt, , , purge] = blocksOf("docs/keeping-data.md");
  await paste(world, retain, env);
  await world.api.delete("instance", "db", { namespace });
  expect(await paste(world, blocksOf("docs/ledger.md")[0], env)).toMatch(/db +shop .*retained.*curl/s);
  await paste(world, adopt, env);
  await broker.expectCalls("update");
  await world.api.delete("instance", "db", { namespace });
  await paste(world, `${purge.trim()} -y`, env);
  await broker.expectCalls("deprovision");
});

test("keeping-data.md: adopting by ID", async ({ world }) => {
  const block = blocksOf("docs/keeping-data.md").find((each) => each.includes("--external-id"));
  const plans = [{ id: "small", name: "small", description: "Small" }];
  const broker = await world.registerBroker({
    catalog: { services: [{ id: "mysql", name: "mysql", description: "MySQL", bindable: true, plans }] },
  });
  broker.seed(/--external-id (\S+)/.exec(block)[1], { serviceId: "mysql", planId: "small" });
  await paste(world, block, readersEnvironment(world));
  await broker.expectCalls("update");
});

test("rotation.md, and moving in keeping-data.md", async ({ world }) => {
  const broker = await world.registerBroker();
  broker.services.issuesOwnPasswords = true;
  const [namespace] = await Promise.all(["staging", "shop"].map((name) => world.newNamespace(name)));
  await world.givenInstance("orders", { namespace });
  await world.givenBinding("app", "orders", { namespace });
  const env = { ...readersEnvironment(world), KUBECONFIG: world.kubeconfigFor({}, "shop") };
  const move = blocksOf("docs/keeping-data.md").find((each) => each.includes("--to-namespace"));
  for (const block of [move, ...blocksOf("docs/rotation.md")]) await paste(world, `${block.trim()} -y`, env);
  await broker.expectCalls("update", "bind", "unbind");
});

test("access.md and runbook.md", async ({ world }) => {
  const broker = await world.registerBroker();
  const namespace = await world.newNamespace("shop");
  await world.givenInstance("db", { namespace });
  await world.givenBinding("app", "db", { namespace });
  await stick(world, broker, "binding", "app", namespace);
  await world.api.delete("namespace", namespace);
  await world.untilSwept(namespace);
  await world.until("instance", "db", hasReason("DeprovisionBlockedByExistingCredentials"), { namespace });
  const later = world.file("later.cjs", "const { now } = Date; Date.now = () => now() + 41 * 60_000;");
  const env = { ...readersEnvironment(world), NODE_OPTIONS: `--require ${later}` };
  const [doctor, abandon, morning] = blocksOf("docs/runbook.md");

  const chain = blocksOf("docs/runbook.md", "text")[0].split("\n").slice(0, 4).join("\n");
  expect(await paste(world, doctor, env, 1)).toContain(chain);
  const terminal = startInTerminal("bash", ["-ec", abandon], {
    kubeconfig: world.kubeconfig,
    env: { ...env, HOME: world.directory, XDG_STATE_HOME: world.stateHome },
  });
  await terminal.waitFor("Type the number of objects, 2");
  terminal.type("2\r");
  expect((await terminal.result).code).toBe(0);
  expect(await paste(world, morning, env)).toMatch(/broker acme is gone.*curl -g -X DELETE/s);

  await world.untilGone("namespace", namespace);
  await world.newNamespace(namespace);
  const { minor } = await world.api.request("GET", "/version");
  const hasPolicies = Number.parseInt(minor, 10) >= 30;
  for (const block of blocksOf("docs/access.md"))
    if (hasPolicies || !block.includes("guard")) await paste(world, block, env);
});

test.for([
  [4, "4.2.0", 1],
  [3, "3.19.0", 2],
])("helm.md with Helm %i", async ([major, version, index], { world }) => {
  const broker = await withDefaultPlan(world);
  const env = readersEnvironment(world, { helm: await condaTool("helm", `kubernetes-helm=${version}`) });
  const blocks = blocksOf("docs/helm.md");
  const [manifest] = blocksOf("docs/helm.md", "yaml");
  world.file("chart/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0\n");
  world.file("chart/templates/db.yaml", manifest);
  const namespace = await world.newNamespace("shop");
  await world.kubectl("config rename-context sandbox prod");

  await paste(world, blocks[index].replace("$(npm root -g)/kubectl-svcat", ROOT), env);
  await world.until("instance", "db", isReady, { namespace });
  await broker.expectCalls("provision");
  if (major === 3) return;
  world.file("app.yaml", manifest);
  await paste(world, blocks[0], env);
  expect((await broker.expectCalls("provision"))[0].body.parameters).toEqual({ storageGB: 10 });
});
