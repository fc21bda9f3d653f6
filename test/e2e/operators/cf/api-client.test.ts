// The client for remote platforms, through the command that depends on it.

import { expect } from "vitest";
import { CloudFoundry } from "../../../../sandbox/operators/cf/cloud-foundry.ts";
import { givenCf, succeeds, test } from "../fixtures.ts";

const adopt = "adopt db --dry-run";

async function givenOrphan(world) {
  await givenCf(world, "db");
  await succeeds(world, "deprovision db --abandon -y");
}

async function startAnother(world, tls?) {
  const platform = await CloudFoundry.start(tls);
  world.onCleanUp(() => platform.stop());
  return platform;
}

const storeLogin = (world, stringData) => world.api.patch("secret", "dev-auth", { stringData });

test("rides out throttling, an outage and an expired token, and logs no credentials", async ({
  world,
  cf,
}) => {
  const { platform } = cf;
  await givenOrphan(world);
  await cf.pause();
  const troubles = [{ status: 429, headers: { "retry-after": "0" } }, { status: 503 }, "expire"];
  platform.intercept = ({ url }) => {
    const trouble = url.pathname === "/" ? undefined : troubles.shift();
    return trouble === "expire" ? platform.uaa.expireTokens() : trouble;
  };
  const logins = platform.uaa.issued.length;
  const { code, stdout, stderr } = await world.svcat(`${adopt} -v 9`);
  expect([code, troubles, platform.uaa.issued.length - logins]).toEqual([0, [], 2]);
  expect(stderr).toContain(`POST ${platform.uaa.url}/oauth/token 200`);
  const { password, issued } = platform.uaa;
  for (const secret of [password.slice(-36), btoa(password), ...issued])
    expect(stdout + stderr).not.toContain(secret);
});

test("says what is wrong with an answer, and sends nothing to another origin", async ({ world, cf }) => {
  const { platform } = cf;
  const other = await startAnother(world);
  await givenOrphan(world);
  await cf.pause();
  const { password } = platform.uaa;
  const failure = async (line = adopt) => {
    const { code, stderr } = await world.svcat(line);
    expect([code, stderr]).toEqual([1, expect.not.stringContaining(password)]);
    return stderr.replace(/\s+/g, " ");
  };
  for (const [answer, expected] of [
    [{ status: 307, headers: { location: `${other.url}/v3` } }, "Redirects are not followed"],
    [{ status: 404, body: "the router knows no such route" }, "HTTP 404"],
    [{ status: 401 }, "HTTP 401"],
    [{ status: 429, headers: { "retry-after": "3600" } }, "HTTP 429"],
    [{ status: 403, body: { errors: [{ detail: `not with ${password}` }] } }, "not with <hidden>"],
    [{ status: 200, body: "a login page" }, "does not answer as Cloud Foundry does"],
    [{ status: 200, body: "x".repeat(17 * 2 ** 20) }, "limit of 16 MiB"],
  ]) {
    platform.intercept = ({ url }) => (url.pathname === "/" ? undefined : answer);
    expect(await failure()).toContain(expected);
  }
  platform.intercept = () => new Promise(() => {});
  expect(await failure(`${adopt} --timeout 1s`)).toContain("did not answer");

  platform.intercept = undefined;
  await givenCf(world, "unseen", { wait: false });
  await succeeds(world, "deprovision unseen --abandon -y");
  for (const [origin, expected] of [
    [other.url, "was not followed"],
    [platform.url, "repeats a page"],
  ]) {
    const body = { resources: [], pagination: { next: { href: `${origin}/v3/service_instances?page=2` } } };
    platform.intercept = ({ url }) => (url.pathname === "/" ? undefined : { status: 200, body });
    expect(await failure("adopt unseen")).toContain(expected);
  }
  expect(other.requests).toEqual([]);

  platform.intercept = undefined;
  await storeLogin(world, { password: "wrong" });
  expect(await failure()).toMatch(/the login with HTTP 401.*the Secret \S+\/dev-auth/);
  await storeLogin(world, { url: `user:${password}@nowhere` });
  expect(await failure()).toContain("not an http or https URL");
});

test("verifies HTTPS, with NODE_EXTRA_CA_CERTS, and never logs in without it", async ({ world, cf }) => {
  await givenOrphan(world);
  await cf.pause();
  const secure = await startAnother(world, world.sandbox.tls);
  secure.services.add(cf.platform.named("instance/db"));
  await storeLogin(world, secure.login);
  expect(await world.svcat(adopt)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("NODE_EXTRA_CA_CERTS"),
  });
  expect(secure.requests).toEqual([]);
  const env = { NODE_EXTRA_CA_CERTS: world.file("ca.pem", world.sandbox.tls.cert) };
  expect(await world.svcat(adopt, { env })).toMatchObject({ code: 0 });

  secure.intercept = () => ({ status: 200, body: { links: { uaa: { href: cf.platform.uaa.url } } } });
  expect(await world.svcat(adopt, { env })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("has no HTTPS"),
  });
});
