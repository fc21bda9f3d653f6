// What a pipeline does: make things twice, remove them by label, and read the result as JSON.

import { expect } from "vitest";
import { blocksOf, paste, readersEnvironment } from "../support/manual.ts";
import { deleteUntilGivenUp } from "../support/retention.ts";
import { applyRoles, developerIn, userIn } from "../support/roles.ts";
import { givenWorkload, using } from "../support/workloads.ts";
import { OUR_NAME, test, type World } from "../support/world.ts";

async function exits(code: number, world: World, args) {
  const result = await world.svcat(args);
  expect(result, `${args}\n${result.stderr}`).toMatchObject({ code });
  return result;
}

const names = async (world: World, kind, namespace?) =>
  (await world.api.list(kind, { namespace })).map(({ metadata }) => metadata.name);

/** The exit code is the document's own. */
async function resultsOf(code: number, world: World, line: string) {
  const { exitCode, results, errors } = JSON.parse((await exits(code, world, `${line} -o json`)).stdout);
  expect(exitCode).toBe(code);
  return { errors, results: results.map(({ name, result }) => `${name} ${result}`) };
}

test("ci.md: a preview environment converges, and goes by its label", { tags: ["long"] }, async ({
  world,
}) => {
  const broker = await world.registerBroker();
  expect((await resultsOf(0, world, "set default-plan acme-mysql/basic")).results).toEqual([
    "plan/acme-mysql/basic marked",
  ]);
  expect(
    (await resultsOf(0, world, "set class acme-mysql --provision-params 'location: eastus'")).results,
  ).toEqual(["class/acme-mysql configured"]);
  expect((await resultsOf(1, world, "set plan nothing --type x")).errors).toHaveLength(1);
  await world.givenInstance("shared");
  const env = readersEnvironment(world);
  const [make, remove, read] = blocksOf("docs/ci.md");

  expect(await paste(world, make, env)).toMatch(/instance\/db-42 created.*binding\/db-42 created/s);
  await broker.expectCalls("provision", "bind");
  const provision = "provision db-42 --type mysql --label preview=42 --update --wait";
  expect((await exits(0, world, `${provision} -p storageGB=10`)).stdout).toContain("unchanged");
  expect((await exits(0, world, "bind db-42 --label preview=42 --wait --max-retries 1")).stdout).toContain(
    "unchanged",
  );
  expect((await exits(0, world, "describe instance db-42")).stdout).toMatch(
    new RegExp(`^Created by: +${OUR_NAME}\\nCreated with: +kubectl-svcat$`, "m"),
  );

  const changed = `${provision} --plan premium --params-json '{"backup":true}' --label commit=abc`;
  expect((await exits(0, world, `${changed} --dry-run`)).stdout).toMatch(
    /plan +"basic" +"premium".*storageGB +10 +nothing.*labels.commit/s,
  );
  await broker.expectCalls();
  expect((await exits(0, world, changed)).stdout).toContain("instance/db-42 updated");
  const [update] = await broker.expectCalls("update");
  expect(update.body.parameters).toEqual({ location: "eastus", backup: true });
  expect((await exits(0, world, changed)).stdout).toContain("unchanged");
  expect((await exits(0, world, "bind db-42 --label commit=abc")).stdout).toBe("binding/db-42 updated\n");
  expect((await exits(0, world, "get instances -l commit=abc -o name")).stdout).toBe("instance/db-42\n");

  for (const [line, difference] of [
    ["provision db-42 --class acme-redis --update --label more=1", "class: has"],
    ["provision db-42 --type mysql --update -p pin=1 --external-id other", "externalID: has"],
    ["provision shared --type mysql --label preview=42", "labels.preview: has nothing"],
  ]) {
    const { results, errors } = await resultsOf(1, world, line);
    expect([results, errors[0].details], line).toEqual([[], [expect.stringContaining(difference)]]);
  }
  for (const label of ["preview=", "preview", "a b=c"])
    await exits(2, world, ["bind", "shared", "--label", label]);
  await exits(2, world, "bind shared --max-retries 1");
  await broker.expectCalls();

  let binds = 0;
  broker.answer({ bind: () => (binds++ === 0 ? 400 : "ok") });
  broker.allow("bind", "unbind");
  await applyRoles(world);
  const developer = await userIn(world, "dev", developerIn(world.namespace));
  expect(
    await developer("bind shared --label preview=42 --wait --max-retries 2 --backoff 1ms"),
  ).toMatchObject({
    code: 0,
    stdout: "binding/shared created\nbinding/shared is ready\n",
  });
  expect(binds).toBe(2);
  expect(await developer("deprovision -l preview=42 --cascade --dry-run=server")).toMatchObject({
    code: 0,
    stderr: expect.stringContaining(
      "THIS DELETES 1 SERVICE WITH ALL DATA AND REVOKES THE CREDENTIALS OF 1 BINDING.",
    ),
  });

  await paste(world, remove, env);
  await broker.expectCalls("deprovision");
  expect([await names(world, "instance"), await names(world, "binding")]).toEqual([["shared"], ["shared"]]);
  expect((await resultsOf(0, world, "unbind -l preview=42 --wait -y")).results).toEqual([
    "binding/shared deleted",
  ]);
  expect(await paste(world, read, env)).toContain('"exitCode": 0');
  expect((await exits(0, world, "deprovision -l preview=42 -y")).stderr).toContain("No instances match");
});

test("deprovision --all asks in red, and carries on past a failure", async ({ world }) => {
  const broker = await world.registerBroker();
  const other = await world.newNamespace();
  const annotations = { "kubectl-svcat/deletion-policy": "retain" };
  await Promise.all([
    ...["a-doomed", "plain", "kept"].map((name) => world.givenInstance(name)),
    world.givenInstance("asked", { annotations }),
    world.givenInstance("elsewhere", { namespace: other }),
  ]);
  await exits(0, world, "set deletion-policy instance/kept retain");
  for (const flags of [
    ["-l", ""],
    ["-l", "env!="],
    ["--all", "plain"],
    ["--all", "-l", "a=b"],
    ["--all", "--abandon"],
    ["-l", "a=b", "--abandon"],
    ["-A"],
  ])
    await exits(2, world, ["deprovision", "-y", ...flags]);
  expect((await resultsOf(3, world, "deprovision --all")).errors[0].message).toContain("no terminal");

  const terminal = world.terminal("deprovision --all");
  await terminal.waitFor(/instance\/kept .*retained.*Type the number of objects, 3/s);
  terminal.type("y\r");
  const { code, raw } = await terminal.result;
  expect([code, raw]).toEqual([
    3,
    expect.stringMatching(/\[31m(.\[1m)?THIS DELETES 2 SERVICES WITH ALL DATA/),
  ]);

  broker.answer({ deprovision: 500 });
  await deleteUntilGivenUp(world, "instance", "a-doomed");
  broker.answer({ deprovision: "async" });
  broker.allow("deprovision");
  const { results, errors } = await resultsOf(1, world, "deprovision --all --wait -y");
  expect(results).toEqual([
    "instance/a-doomed scheduled",
    "instance/kept retained",
    "instance/plain deleted",
  ]);
  expect(errors).toMatchObject([
    {
      message: expect.stringContaining("instance/asked asks to be retained"),
      advice: [{ command: expect.stringContaining("set deletion-policy") }, {}],
    },
    { message: expect.stringContaining("the deletion of instance/a-doomed failed") },
  ]);
  expect([broker.services.byId.size, await names(world, "instance", other)]).toEqual([4, ["elsewhere"]]);
  expect(await resultsOf(4, world, "wait plain asked --for deleted --timeout 1ms")).toMatchObject({
    results: ["instance/plain absent"],
    errors: [{ message: expect.stringContaining("timed out") }],
  });
});

test("purge orphan --all and --broker skip what was retained or is in use", async ({ world }) => {
  const broker = await world.registerBroker();
  const other = await world.newNamespace();
  await Promise.all([
    ...["junk", "kept", "used"].map((name) => world.givenInstance(name)),
    world.givenInstance("junk", { namespace: other }),
    givenWorkload(world, "Deployment", "web", using.env("used")),
  ]);
  await world.givenBinding("used", "used");
  await exits(0, world, "set deletion-policy instance/kept retain");
  await exits(0, world, "deprovision kept");
  await exits(0, world, "deprovision junk used --abandon --cascade --keep-secret -y");
  await exits(0, world, `deprovision junk -n ${other} --abandon -y`);

  for (const flags of [[], ["--broker", ""], ["--all", "junk"], ["-A"]])
    await exits(2, world, ["purge", "orphan", "-y", ...flags]);
  for (const line of [
    "purge orphan --all",
    "purge orphan --broker acme",
    "deprovision --all",
    "deprovision -l a=b",
    "unbind -l a=b",
    "rotate --all",
  ])
    expect((await exits(2, world, [...line.split(" "), "-y", "-n", ""])).stderr).toContain(
      "--namespace is empty",
    );
  await exits(3, world, "purge orphan --all");
  expect((await exits(0, world, "purge orphan --broker other -A -y")).stderr).toContain(
    "No orphans of broker other",
  );
  expect(
    (await exits(0, world, "purge orphan --broker acme -A --dry-run")).stdout.split("\n").sort(),
  ).toEqual(["", `orphan/junk in ${other} purged (dry run)`, "orphan/junk purged (dry run)"]);
  await broker.expectCalls();

  const { stdout, stderr } = await exits(0, world, "purge orphan --all -y");
  expect(stdout).toBe("orphan/junk purged\n");
  expect(stderr).toContain("Skipped unless named, as retained: orphan/kept.");
  expect(stderr).toMatch(/as workloads use the credentials: orphan\/\S*used and orphan\/\S*used\./);
  await broker.expectCalls("deprovision");
  expect(broker.services.byId.size).toBe(3);
});

test("update broker moves it to a new address and login, and keeps its instances", async ({ world }) => {
  const old = await world.registerBroker({
    auth: { username: "a", password: "old" },
    spec: { relistBehavior: "Manual" },
  });
  const { spec: instance } = await world.givenInstance("db");
  const moved = await world.startBroker({ auth: { token: "new" } });
  moved.seed(instance.externalID);
  const update = `update broker acme --url ${moved.url} --bearer-secret token`;
  const spec = async () => (await world.api.get("clusterBroker", "acme")).spec;

  expect((await exits(1, world, update)).stderr).toContain(`no Secret token in namespace ${world.namespace}`);
  await world.api.create("secret", { metadata: { name: "token" }, stringData: { token: "wrong" } });
  for (const flags of ["", "--clear url", "--url ftp://x", "--skip-tls --ca x"])
    await exits(2, world, `update broker acme ${flags}`);
  expect((await exits(0, world, `${update} --dry-run=server`)).stdout).toContain(
    `--url: is ${old.url}, would be ${moved.url}`,
  );
  expect((await spec()).url).toBe(old.url);

  expect((await exits(1, world, `${update} --wait`)).stderr).toContain("401");
  await world.api.patch("secret", "token", { stringData: { token: "new" } });
  expect((await exits(0, world, `${update} --wait`)).stdout).toBe(
    "broker/acme sync requested\nbroker/acme is ready\n",
  );
  expect(await spec()).toMatchObject({ url: moved.url, relistBehavior: "Manual" });
  expect((await spec()).authInfo).toEqual({
    bearer: { secretRef: { name: "token", namespace: world.namespace } },
  });
  expect((await exits(0, world, `update broker acme --url ${moved.url}`)).stdout).toBe(
    "broker/acme unchanged\n",
  );
  await exits(0, world, "deprovision db --wait");
  await moved.expectCalls("deprovision");

  await exits(0, world, "update broker acme --plan-restrictions spec.free=true --relist-duration 1h");
  expect(await spec()).toMatchObject({
    catalogRestrictions: { servicePlan: ["spec.free=true"] },
    relistBehavior: "Duration",
  });
  await exits(0, world, "update broker acme --clear auth,plan-restrictions");
  expect(Object.keys(await spec())).not.toEqual(
    expect.arrayContaining([expect.stringMatching(/authInfo|Restrictions/)]),
  );
});
