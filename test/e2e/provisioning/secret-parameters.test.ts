import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { MYSQL_BASIC_ID } from "../../../sandbox/broker/catalog.ts";
import { SVCAT } from "../../support/cli.ts";
import { catalogWith, givenSecret, setDefaults, succeeds } from "../../support/provisioning.ts";
import { applyRoles, developerIn, userIn } from "../../support/roles.ts";
import { test } from "../../support/world.ts";

const basic = "provision db --class acme-mysql --plan basic";
const create = {
  properties: {
    size: { type: "integer" },
    adminPassword: { type: "string", format: "password", minLength: 7 },
    replica: {
      type: "object",
      properties: {
        host: { type: "string" },
        port: { type: "integer" },
        token: { type: "string", writeOnly: true },
      },
      required: ["host", "token"],
    },
  },
  required: ["size", "adminPassword", "replica"],
};
const catalog = () =>
  catalogWith({ create, bind: { properties: { key: { type: "string", writeOnly: true } } } });
const inline = "-p size=1,adminPassword=hunter2,replica.host=east,replica.token=hunter3";
const parameters = { size: 1, adminPassword: "hunter2", replica: { host: "east", token: "hunter3" } };

/** Runs a command line, and checks its exit code and that it shows no secret. */
async function discreetly(world, line, code = 0) {
  const { stdout, stderr, ...result } = await world.svcat(line);
  expect(result.code, stderr).toBe(code);
  expect(stdout + stderr).not.toContain("hunter");
  return stdout + stderr;
}

async function guided(world, line, answers) {
  const terminal = world.terminal(line);
  await terminal.waitFor(/❯ acme-mysql\/basic/);
  terminal.type("\r");
  for (const [question, keys] of answers) {
    await terminal.waitFor(question);
    terminal.type(`${keys}\r`);
  }
  const result = await terminal.result;
  expect(result.raw).not.toContain("hunter");
  return { ...result, printed: /^ +svcat (provision db .*)$/m.exec(result.output)?.[1] };
}

async function stored(world) {
  const secrets = (await world.api.list("secret")).filter(({ data }) => data?.parameters);
  return Object.fromEntries(
    secrets.map(({ metadata, data }) => [metadata.name, JSON.parse(atob(data.parameters))]),
  );
}

async function ledgerText(world) {
  const directory = join(world.stateHome, "kubectl-svcat/ledger");
  const files = readdirSync(directory).map((name) => readFileSync(join(directory, name), "utf8"));
  return JSON.stringify([files, await world.api.list("configMap", { namespace: "svcat-ledger" })]);
}

test("the guided provision masks secrets and stores them in a Secret, which outlives the instance", async ({
  world,
}) => {
  const broker = await world.registerBroker({ catalog: catalog() });
  await setDefaults(world, { ofPlan: { replica: { port: 5 } } });
  await applyRoles(world);
  await userIn(world, "dev", developerIn(world.namespace));
  const answers = [
    ["size (", "1"],
    ["adminPassword (", "hunter"],
    ["must not have fewer than 7", "\x15hunter2, x "],
    ["replica.host (", "east"],
    ["replica.token (", "hunter3"],
  ];
  const secret = { adminPassword: "hunter2, x ", replica: { port: 5, host: "east", token: "hunter3" } };

  const preview = await guided(world, "provision db --dry-run=server", answers);
  expect(preview.output).toContain("secret/db-parameters created (server dry run)");
  expect(preview.output).toMatch(/adminPassword +<secret> +Secret db-parameters\[parameters\]/);
  expect(await stored(world)).toEqual({});

  const { code, output, printed } = await guided(world, "provision db --wait --as dev", answers);
  expect(code, output).toBe(0);
  expect(output).not.toContain("warning");
  expect((await broker.expectCalls("provision"))[0].body.parameters).toEqual({ size: 1, ...secret });
  expect(await stored(world)).toEqual({ "db-parameters": secret });
  expect(JSON.stringify(await world.api.get("instance", "db"))).not.toContain("hunter");
  expect(printed).toContain("--param size=1 --secret 'db-parameters[parameters]'");
  const again = await world.run("sh", ["-c", `node "$0" ${printed}`, SVCAT]);
  expect(again.stdout, again.stderr).toBe("instance/db unchanged\ninstance/db is ready\n");

  await succeeds(world, "deprovision db --abandon -y");
  await succeeds(world, "adopt db");
  expect((await broker.expectCalls("update"))[0].body.parameters).toEqual({ size: 1, ...secret });
  expect(await ledgerText(world)).not.toContain("hunter");
});

test("the guided provision moves inline secrets too, and never changes a Secret that is there", async ({
  world,
}) => {
  const broker = await world.registerBroker({ catalog: catalog() });
  await givenSecret(world, "db-parameters", { parameters: '{"of": "another"}' });
  const limited = await world.userWith([{ resources: ["*"], verbs: ["*"] }]);
  const refused = await guided(world, `provision db --kubeconfig ${limited}`, []);
  expect([refused.code, refused.output]).toEqual([1, expect.stringContaining("may not create Secrets")]);

  const { size: _, ...secret } = parameters;
  const expected = { "db-parameters": { of: "another" }, "db-parameters-2": secret };
  for (const result of ["created", "unchanged"]) {
    const { output, printed } = await guided(world, `provision db ${inline}`, []);
    expect(output).toContain(`instance/db ${result}`);
    expect(printed).toContain(`--params-json '{"size":1}' --secret 'db-parameters-2[parameters]' -n`);
    expect(await stored(world)).toEqual(expected);
  }
  expect((await broker.expectCalls("provision"))[0].body.parameters).toEqual(parameters);
  const other = await guided(world, `provision db ${inline.replace("hunter2", "hunter4")}`, []);
  expect([other.code, other.output]).toEqual([1, expect.stringContaining("already exists, and differs")]);
  expect(await stored(world)).toEqual(expected);
});

test("an inline secret gives a warning and is hidden, until an update moves it to a Secret", async ({
  world,
}) => {
  const broker = await world.registerBroker({ catalog: catalog() });
  expect(await discreetly(world, `${basic} ${inline.replace("hunter2", "hunter")}`, 1)).toContain(
    "adminPassword must not have fewer than 7 characters (from --param)",
  );
  expect(await discreetly(world, `${basic} -p replica=hunter2`, 1)).toContain("replica must be an object");
  await discreetly(world, `${basic} -p adminPassword=hunter2,hunter3,`, 2);
  expect(await discreetly(world, `${basic} ${inline} --dry-run`)).toMatch(
    /replica.host +"east" .*\nreplica.token +<secret> /,
  );
  expect((await succeeds(world, `${basic} ${inline} --dry-run --show-secrets`)).stdout).toContain("hunter3");
  expect(await discreetly(world, `${basic} ${inline} --wait`)).toMatch(
    /warning: the parameters adminPassword, replica.token are secret.*\n.*--secret/,
  );
  expect((await broker.expectCalls("provision"))[0].body.parameters).toEqual(parameters);

  expect(await discreetly(world, "describe instance db")).toMatch(/host: east\n +token: <secret>/);
  expect((await succeeds(world, "describe instance db --show-secrets")).stdout).toContain("token: hunter3");
  expect(JSON.parse((await succeeds(world, "get instance db -o json")).stdout).spec.parameters).toEqual(
    parameters,
  );
  expect(await discreetly(world, `${basic} -p size=1,adminPassword=hunter4`, 1)).toContain(
    "parameters.adminPassword: has <secret>, asked for <secret>",
  );
  expect(await discreetly(world, "update instance db -p adminPassword=hunter4 --dry-run")).toMatch(
    /adminPassword +<secret> +<secret>\n[\s\S]*--secret/,
  );
  expect(
    await discreetly(world, "update instance db --unset-param replica.token --validate=false --dry-run"),
  ).toMatch(/replica.token +<secret> +nothing/);

  expect(await discreetly(world, "bind db -p key=hunter5 --wait")).toContain("the parameter key is secret");
  await broker.expectCalls("bind");
  expect(await discreetly(world, "describe binding db")).toContain("key: <secret>");
  expect(await discreetly(world, "bind db -p key=hunter6", 1)).toContain("has <secret>, asked for <secret>");

  const { size, ...secret } = { ...parameters, adminPassword: "hunter7" };
  await givenSecret(world, "admin", { json: JSON.stringify(secret) });
  expect(await discreetly(world, "update instance db -s admin[json] --wait")).not.toContain("warning");
  expect((await broker.expectCalls("update"))[0].body.parameters).toEqual({ size, ...secret });
  expect(JSON.stringify(await world.api.get("instance", "db"))).not.toMatch(/hunter|secret-parameters/);
  expect(await discreetly(world, "update instance db -s admin[json]")).toBe("instance/db unchanged\n");
});

test("the ledger holds no inline secret, and adopting leaves the broker's parameters alone", async ({
  world,
}) => {
  const broker = await world.registerBroker({ catalog: catalog() });
  // Made without this tool, so only the plan's schema says what is secret.
  await world.givenInstance("db", { parameters });
  await world.givenBinding("app", "db", { spec: { parameters: { key: "hunter5" } } });
  await discreetly(world, "describe instance db");
  await discreetly(world, "deprovision db --abandon --cascade -y");
  expect(await ledgerText(world)).not.toContain("hunter");
  expect(await discreetly(world, "describe orphan instance/db")).toMatch(
    /Not recorded: .*adminPassword, replica/,
  );

  expect(await discreetly(world, "adopt db")).toContain("lacks the secret parameters adminPassword, replica");
  expect((await broker.expectCalls("update"))[0].body).not.toHaveProperty("parameters");
  expect((await world.api.get("instance", "db")).spec.parameters).toEqual({ size: 1 });

  // Set with this tool, a secret stays one when the schema is gone.
  await discreetly(world, "update instance db -p adminPassword=hunter4 --wait");
  await broker.expectCalls("update");
  await world.api.patch("clusterPlan", MYSQL_BASIC_ID, { spec: { instanceCreateParameterSchema: null } });
  expect(await discreetly(world, "describe instance db")).toContain("adminPassword: <secret>");
  await discreetly(world, "deprovision db --abandon -y");
  expect(await ledgerText(world)).not.toContain("hunter");
});

test("a secret among the default parameters gives a warning, and is hidden", async ({ world }) => {
  await world.registerBroker({ catalog: catalog() });
  const set = `set class acme-mysql --provision-params '{"adminPassword": "hunter2"}'`;
  expect(await discreetly(world, set)).toContain("hold the secret adminPassword");
  await discreetly(world, set.replace("hunter2", "hunter4"));
  await discreetly(world, "create class copy --from acme-mysql --scope cluster");
  await discreetly(
    world,
    `create class copy --from acme-mysql --scope cluster --provision-params '{"size": 1}'`,
    1,
  );
  for (const line of ["describe class acme-mysql", "describe plan acme-mysql/basic"]) {
    expect(await discreetly(world, line)).toContain("adminPassword: <secret>");
    expect((await succeeds(world, `${line} --show-secrets`)).stdout).toContain("adminPassword: hunter4");
  }
  expect(await discreetly(world, `${basic} -p size=1,replica.host=a,replica.token=b --dry-run`)).toMatch(
    /adminPassword +<secret> +class acme-mysql/,
  );
});
