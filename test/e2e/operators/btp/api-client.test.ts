// The client for Service Manager, through a command that depends on it.

import { createServer, request as httpRequest } from "node:http";
import { expect } from "vitest";
import { close, listen } from "../../../../sandbox/http.ts";
import { ACCESS_SECRET, OPERATOR_NAMESPACE } from "../../../../sandbox/operators/btp/client.ts";
import { ServiceManager } from "../../../../sandbox/service-manager/service-manager.ts";
import { givenBtp, succeeds, test } from "../fixtures.ts";
import { useSubaccount } from "./support.ts";

const purge = "purge orphan db --dry-run";

async function givenOrphan(world, btp) {
  await givenBtp(world, "db");
  await succeeds(world, "deprovision db --abandon -y");
  await btp.pause();
  return async (code, options?, more = "") => {
    const { stdout, stderr, ...result } = await world.svcat(`${purge}${more}`, options);
    expect(result.code, stderr).toBe(code);
    expect(stdout + stderr).not.toMatch(new RegExp(`${btp.platform.accessTo("").clientsecret}|\\.unsigned`));
    return stderr.replace(/\s+/g, " ");
  };
}

test("takes the operator's access Secret, rides out trouble, and shows no credentials", async ({
  world,
  btp,
}) => {
  const { platform } = btp;
  const run = await givenOrphan(world, btp);
  const management = await world.newNamespace();
  const data = { RELEASE_NAMESPACE: OPERATOR_NAMESPACE, MANAGEMENT_NAMESPACE: management };
  const metadata = { name: "sap-btp-operator-config", namespace: OPERATOR_NAMESPACE };
  await world.api.create("configMap", { metadata, data });
  expect(await run(0)).toContain(`the Secret ${OPERATOR_NAMESPACE}/${ACCESS_SECRET}`);
  for (const [namespace, name] of [
    [management, `${world.namespace}-${ACCESS_SECRET}`],
    [world.namespace, ACCESS_SECRET],
  ]) {
    await useSubaccount(world, btp, "main", { name, namespace });
    expect(await run(0)).toContain(`the Secret ${namespace}/${name}`);
  }

  platform.pageSize = 1;
  for (const name of ["a", "b", "c"])
    platform.create("binding", "main", { name, service_instance_id: platform.named("instance/db").id });
  const troubles = [{ status: 429, body: {} }, { status: 503, body: {} }, "expire"];
  platform.intercept = (_, path) => {
    const trouble = path === "/oauth/token" ? undefined : troubles.shift();
    return trouble === "expire" ? platform.expireTokens() : trouble;
  };
  expect(await run(0, undefined, " -v 9")).toContain("the binding a, the binding b and the binding c");
  expect(troubles).toEqual([]);

  const later = { "retry-after": "2999-01-01 00:00:00 +0000 UTC" };
  for (const [where, answer, expected] of [
    ["/oauth/token", { status: 401, body: { error: "invalid_client" } }, "the login with HTTP 401"],
    ["/oauth/token", { status: 200, body: {} }, "does not answer as the login server"],
    ["/v1/service_bindings", { status: 200, body: { items: "none" } }, "does not answer as Service Manager"],
    ["/v1/service_bindings", { status: 200, body: { items: [], token: "same" } }, "repeats a page"],
    ["/v1/service_instances", { status: 302, body: {}, headers: { location: "/v2" } }, "not followed"],
    ["/v1/service_instances", { status: 404, body: {} }, "HTTP 404"],
    ["/v1/service_instances", { status: 200, body: {} }, "something else than the instance"],
    ["/v1/service_instances", { status: 429, body: {}, headers: later }, "HTTP 429"],
  ]) {
    let asked = 0;
    platform.intercept = (_, path) => (path.startsWith(where) && ++asked ? answer : undefined);
    expect(await run(1)).toContain(expected);
    expect(asked, expected).toBeLessThanOrEqual(2);
  }
});

test("logs in with a certificate that is stored beside the address, and goes through a proxy", async ({
  world,
  btp,
}) => {
  const run = await givenOrphan(world, btp);
  const { tls } = world.sandbox;
  const secure = await new ServiceManager(tls).start();
  world.onCleanUp(() => secure.stop());
  secure.services.add(btp.platform.named("instance/db"));
  const certificate = { "tls.crt": tls.cert, "tls.key": tls.key };
  const store = (name, stringData, namespace?) =>
    world.api.create("secret", { metadata: { name, namespace }, stringData });
  await store(ACCESS_SECRET, { ...secure.accessTo("main"), clientsecret: "" });
  await store(`${ACCESS_SECRET}-tls`, certificate, OPERATOR_NAMESPACE);
  expect(await run(1)).toContain("no certificate in it or beside it");
  await store(`${ACCESS_SECRET}-tls`, certificate);
  expect(await run(1)).toContain("NODE_EXTRA_CA_CERTS");
  await run(0, { env: { NODE_EXTRA_CA_CERTS: world.file("ca.pem", tls.cert) } });

  const hosts = new Set();
  const proxy = createServer((request, response) => {
    const { host, pathname, search } = new URL(request.url);
    hosts.add(host);
    const { method, headers } = request;
    const forwarded = httpRequest(btp.platform.url + pathname + search, { method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    request.pipe(forwarded);
  });
  world.onCleanUp(() => close(proxy));
  const stringData = {
    ...btp.platform.accessTo("main"),
    sm_url: "http://sm.invalid",
    tokenurl: "http://login.invalid",
  };
  await world.api.patch("secret", ACCESS_SECRET, { stringData });
  await run(0, {
    env: { HTTP_PROXY: `http://127.0.0.1:${await listen(proxy)}`, NO_PROXY: "", no_proxy: "" },
  });
  expect([...hosts]).toEqual(["login.invalid", "sm.invalid"]);
});
