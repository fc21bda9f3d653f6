import { describe, expect } from "vitest";
import { BTP, CF, RABBITMQ } from "../../../sandbox/operators/crds.ts";
import { fails, given, givenBtp, givenCf, givenTopology, LATER, succeeds, svcat, test } from "./fixtures.ts";

const lastTransitionTime = "2020-01-01T00:00:00Z";
const condition = (type, status, reason, message = "") => ({
  type,
  status,
  reason,
  message,
  lastTransitionTime,
});

/** Writes the status that the real operator would, and returns what doctor makes of it. */
async function diagnosisOf(world, kind, target, conditions, status = {}) {
  const name = target.split("/")[1];
  const { generation: observedGeneration } = (await world.api.get(kind, name)).metadata;
  const stamped = conditions.map((each) => ({ ...each, observedGeneration }));
  await world.api.patchStatus(kind, name, { status: { ...status, observedGeneration, conditions: stamped } });
  const { code, stdout, stderr } = await svcat(world, `doctor ${target}`, LATER);
  expect([code, stderr], stdout).toEqual([1, ""]);
  return stdout.replace(/\s+/g, " ");
}

describe("each error of an operator has its cause and its remedy", () => {
  test("SAP BTP", async ({ world, btp }) => {
    await givenBtp(world, "db");
    await btp.pause();
    const up = [condition("Ready", "True", "Provisioned"), condition("Succeeded", "True", "Created")];
    const failing = (reason, message) => [up[0], condition("Succeeded", "False", reason, message)];
    // biome-ignore format: a table
    for (const [conditions, expected] of [
      [failing("Failed", "secret not found"), /cannot get at Service Manager.*Secret sap-btp-service-operator/],
      [failing("UpdateFailed", "oauth2: cannot fetch token"), /does not accept the operator's login.*access Secret.*retry/],
      [failing("UpdateFailed", "dial tcp: no such host"), /cannot reach Service Manager/],
      [failing("UpdateFailed", "x509: certificate has expired"), /does not trust the certificate/],
      [failing("UpdateFailed", "couldn't find the service plan 'big'"), /no such offering or plan.*entitled/],
      [failing("UpdateFailed", "Quota is not sufficient"), /quota.*entitlement/],
      [failing("UpdateFailed", "instance with same name exists"), /spec.externalName/],
      [failing("UpdateFailed", "conflict: duplicate entry for parameter"), /given twice/],
      [failing("UpdateFailed", "no"), /plan and parameters may not be in force.*retry/],
      [failing("UpdateInProgress", "being updated"), /too busy.*Send it again/],
      [[...up, condition("Shared", "True", "UnShareFailed", "no")], /refuses to stop sharing it/],
      [[...up, condition("CredRotationInProgress", "True", "Preparing", "no")], /rotation of its credentials fails/],
    ]) {
      expect(await diagnosisOf(world, BTP.instance, "instance/db", conditions)).toMatch(expected);
    }

    await world.api.delete(BTP.instance, "db");
    const bound = failing("DeleteFailed", "could not delete instance due to 1 existing bindings");
    expect(await diagnosisOf(world, BTP.instance, "instance/db", bound)).toMatch(
      /binding that exists only in Service Manager .*btp delete services\/binding.*all its data/,
    );
  });

  test("Cloud Foundry", async ({ world, cf }) => {
    await givenCf(world, "db");
    await cf.pause();
    // biome-ignore format: a table
    for (const [message, expected] of [
      ["failed to build the client from secret dev-auth", /cannot log in to Cloud Foundry.*username and password/],
      ["dial tcp: connection refused", /cannot reach Cloud Foundry/],
      ["failed to get Secret containing space credentials", /cannot read the space's Secret/],
      ["CF-NotAuthorized", /SpaceDeveloper/],
      ["found no service plan with name: big", /no such offering or plan/],
      ["secret key not found, secret name: p, key: k", /parameters cannot be read/],
      ["unexpected error; instance not found in cloud foundry although it should exist", /cannot find it again/],
      ["retry", /cf service db.*"create failed".*set retry-policy instance\/db .*--recreate/],
    ]) {
      const conditions = [condition("Ready", "Unknown", "Error", message)];
      expect(await diagnosisOf(world, CF.instance, "instance/db", conditions, { retryCounter: 1 })).toMatch(expected);
    }

    await world.api.patch(CF.instance, "db", [
      { op: "add", path: "/metadata/finalizers/-", value: "example.com/backup" },
    ]);
    await world.api.delete(CF.instance, "db");
    expect(
      await diagnosisOf(world, CF.instance, "instance/db", [
        condition("Ready", "Unknown", "DeletionBlocked"),
      ]),
    ).toContain("waits for another controller's finalizer: example.com/backup");
  });

  test("RabbitMQ", async ({ world, rabbitmq }) => {
    await rabbitmq.platform.ask("PUT", ["users", "u"], { password: "secret", tags: [] });
    await givenTopology(world, RABBITMQ.permission, "p", { vhost: "/", user: "u", permissions: {} });
    await rabbitmq.pause();
    const diagnosisFor = (message) =>
      diagnosisOf(world, RABBITMQ.permission, "permission/p", [
        condition("Ready", "False", "FailedCreateOrUpdate", message),
      ]);
    // biome-ignore format: a table
    for (const [message, expected] of [
      ["dial tcp: connection refused", /cannot reach RabbitMQ's management API/],
      ["no status.binding set", /RabbitmqCluster has not been set up/],
      ["unable to login to Vault", /VAULT_ADDR/],
      ['Secret "uri" not found', /Secret that the operator needs for it is missing.*topology-operator=true/],
      ["could not find key 'uri' in secret s", /lacks a key/],
      ["failed create Permission, missing User", /Create that User/],
      ["Error: API responded with a 401 Unauthorized", /does not accept the operator's login/],
      ["RabbitMQ management API request failed with status code 404", /Declare its vhost first/],
      ["RabbitMQ management API request failed with status code 400", /refuses its settings/],
    ]) {
      expect(await diagnosisFor(message)).toMatch(expected);
    }

    await world.api.delete(RABBITMQ.permission, "p");
    const message = "Secret mq-default-user not found";
    expect(await diagnosisFor(message)).toContain(`Reported: ${message}`);
    expect(await svcat(world, "doctor")).toMatchObject({ code: 1, stdout: expect.stringContaining(message) });
    expect(await succeeds(world, "describe permission p")).toContain(message);
  });
});

test("a ready object whose Secret is gone is a problem on every operator, and retry mends it", async ({
  world,
  btp,
  cf,
  rabbitmq,
}) => {
  await Promise.all([
    givenBtp(world, "on-btp"),
    givenCf(world, "on-cf"),
    givenTopology(world, RABBITMQ.user, "u", {}),
  ]);
  await given(world, BTP.binding, "a", { serviceInstanceName: "on-btp" });
  await given(world, CF.binding, "b", { serviceInstanceName: "on-cf" });

  for (const [standIn, target, secret] of [
    [btp, "binding/a", "a"],
    [cf, "binding/b", "b"],
    [rabbitmq, "user/u", "u-user-credentials"],
  ]) {
    await standIn.pause();
    await world.api.delete("secret", secret);
    const problem = `its Secret "${secret}" does not exist`;
    expect(await svcat(world, "doctor")).toMatchObject({ code: 1, stdout: expect.stringContaining(problem) });
    expect(await fails(world, `wait ${target}`)).toMatch(new RegExp(`${problem}.*svcat retry ${target}`));
    standIn.resume();
    expect(await succeeds(world, `retry ${target} --backoff 200ms`)).toBe(`${target} is ready\n`);
    expect(await world.api.get("secret", secret)).toBeDefined();
  }
});
