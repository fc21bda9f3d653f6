import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { expect, onTestFinished, vi } from "vitest";
import { Interrupted } from "../../src/base/errors.ts";
import { coreKinds } from "../../src/k8s/objects.ts";
import { test } from "../support/world.ts";
import {
  at,
  kubeconfig,
  listen,
  listOf,
  ok,
  open,
  scriptedServer,
  status,
  widget,
  widgets,
} from "./support.ts";
import { httpTunnel, socksTunnel } from "./tunnels.ts";

const apiVersion = "client.authentication.k8s.io/v1";
const db = widget("db");
const reply = (fields) =>
  `echo '{"kind":"ExecCredential","apiVersion":"${apiVersion}","status":{${fields}}}'`;
const tokensOf = ({ requests }) =>
  requests.map(({ headers }) => headers.authorization.replace("Bearer ", ""));

function withUser(world, server, user) {
  const cluster = { server, "certificate-authority-data": btoa(world.sandbox.tls.cert) };
  return world.file("config", JSON.stringify(kubeconfig(cluster, user)));
}

function plugin(world, script) {
  const command = world.file("plugin", `#!/bin/sh\n${script}\n`);
  chmodSync(command, 0o755);
  return { exec: { apiVersion, command, interactiveMode: "IfAvailable" } };
}

/** Its tokens are t1, t2 and so on. */
function countingPlugin(world, fields = "") {
  const count = world.file("count", "0");
  return plugin(
    world,
    `read n < ${count}; n=$((n+1)); echo $n > ${count}\n${reply(`"token":"t'$n'"${fields}`)}`,
  );
}

test("requests share one run of a plugin, and one more when its token is refused", async ({ world }) => {
  const firstIsStale = (response, { headers }) =>
    (headers.authorization === "Bearer t1" ? status(401) : ok(db))(response);
  const server = await scriptedServer(
    [...Array(11).fill(firstIsStale), status(401), status(401)],
    world.sandbox.tls,
  );
  const { cluster, log } = await open({
    kubeconfig: withUser(world, server.url, countingPlugin(world)),
    v: 9,
  });
  await Promise.all(Array.from({ length: 5 }, () => cluster.create(widgets, db)));
  await cluster.get(at("db"));
  await expect(cluster.get(at("db"))).rejects.toThrow("did not accept your credentials");
  expect(tokensOf(server).sort()).toEqual([...Array(5).fill("t1"), ...Array(7).fill("t2"), "t3"]);
  expect(new Set(log.filter((line) => /Bearer/.test(line)))).toEqual(
    new Set(["  Authorization: Bearer <hidden>"]),
  );
});

test("a token that expires during a long watch is renewed before it is used", async ({ world }) => {
  const hour = 3_600_000;
  const user = countingPlugin(world, `,"expirationTimestamp":"${new Date(Date.now() + hour).toISOString()}"`);
  const anHourLater = (response) => ok("")(response, run.skip(hour));
  const event = ok(`${JSON.stringify({ type: "ADDED", object: db })}\n`);
  const server = await scriptedServer([listOf([]), anHourLater, event], world.sandbox.tls);
  const run = await open({ kubeconfig: withUser(world, server.url, user) });
  for await (const { type } of run.cluster.listWatch(widgets, {}, new AbortController().signal))
    if (type === "changed") break;
  expect(tokensOf(server)).toEqual(["t1", "t1", "t2"]);
});

test("a token file is read again after a minute, or when its token is refused", async ({ world }) => {
  const server = await scriptedServer([ok(db), ok(db), status(401), ok(db), ok(db)], world.sandbox.tls);
  const tokenFile = world.file("token", Buffer.from("\ufeffone\r\n", "utf16le"));
  const { cluster, skip } = await open({ kubeconfig: withUser(world, server.url, { tokenFile }) });
  await cluster.get(at("db"));
  writeFileSync(tokenFile, "two");
  await cluster.get(at("db"));
  await cluster.get(at("db"));
  writeFileSync(tokenFile, "three");
  skip(60_000);
  await cluster.get(at("db"));
  expect(tokensOf(server)).toEqual(["one", "one", "one", "two", "three"]);
});

test("an interrupt ends a plugin that hangs", async ({ world }) => {
  const pidFile = world.file("pid", "");
  const user = plugin(world, `echo $$ > ${pidFile}; exec /bin/sleep 600`);
  const { cluster, interrupt } = await open({ kubeconfig: withUser(world, world.api.access.server, user) });
  const version = cluster.serverVersion();
  await expect.poll(() => readFileSync(pidFile, "utf8")).toMatch(/\n/);
  interrupt();
  await expect(version).rejects.toBeInstanceOf(Interrupted);
  const isAlive = () =>
    Promise.resolve()
      .then(() => process.kill(Number(readFileSync(pidFile, "utf8")), 0))
      .catch(() => false);
  await expect.poll(isAlive).toBe(false);
});

test("a plugin talks to the user at the terminal", async ({ world }) => {
  const user = plugin(world, `printf 'Paste the code: ' >&2; read code\n${reply(`"token":"'$code'"`)}`);
  const terminal = world.terminal("version", { kubeconfig: withUser(world, world.api.access.server, user) });
  await terminal.waitFor("Paste the code: ");
  terminal.type(`${world.api.access.token}\r`);
  expect(await terminal.result).toMatchObject({
    code: 0,
    output: expect.stringMatching(/Server Version: v1\./),
  });
});

test("kubectl's flags reach the server", async ({ world }) => {
  const proxy = await world.proxy();
  const { token } = world.api.access;
  const authority = world.file("ca.crt", world.sandbox.tls.cert);
  const flags = `--server ${proxy.url} --certificate-authority ${authority} --tls-server-name localhost --token ${token}`;
  const { code, stderr } = await world.svcat(
    `version ${flags} --as bob --as-uid 7 --as-group a --as-group b -v 7`,
    { kubeconfig: "/nonexistent" },
  );
  expect(code, stderr).toBe(0);
  expect(proxy.requests[0].headers).toMatchObject({
    authorization: `Bearer ${token}`,
    "impersonate-user": "bob",
    "impersonate-uid": "7",
    "impersonate-group": "a, b",
  });
  expect(stderr).toContain(`GET ${proxy.url}/version 200 in `);
  expect(stderr).not.toContain(token);
});

test("in a pod, the service account stands in for a kubeconfig", async ({ world }) => {
  const { server, token, certificate } = world.api.access;
  for (const [name, content] of Object.entries({
    "ca.crt": certificate,
    namespace: `${world.namespace}\n`,
    token,
  }))
    world.file(`var/run/secrets/kubernetes.io/serviceaccount/${name}`, content);
  const { hostname, port } = new URL(server);
  vi.stubEnv("KUBERNETES_SERVICE_HOST", hostname).stubEnv("KUBERNETES_SERVICE_PORT", port);
  onTestFinished(() => void vi.unstubAllEnvs());
  const env = { KUBERNETES_SERVICE_HOST: hostname, KUBERNETES_SERVICE_PORT: port };
  const inPod = async (flags) => (await open(flags, { env, podRoot: world.directory })).cluster;

  const cluster = await inPod({});
  expect(cluster).toMatchObject({ server, contextName: undefined, namespace: world.namespace });
  expect(await cluster.can({ verb: "delete", kind: coreKinds.secret })).toBe(true);
  expect(await (await inPod({ as: "bob" })).can({ verb: "delete", kind: coreKinds.secret })).toBe(false);
  expect((await inPod({ kubeconfig: withUser(world, "https://127.0.0.1:1", {}) })).server).toBe(
    "https://127.0.0.1:1",
  );
  await expect(inPod({ context: "prod" })).rejects.toThrow('no context named "prod"');
});

test("the built program goes through a proxy, and exits when one never answers", async ({ world }) => {
  const { server, certificate, token } = world.api.access;
  const version = (proxy, flags = "") => {
    const cluster = { server, "certificate-authority-data": btoa(certificate), "proxy-url": proxy };
    const path = world.file("proxied", JSON.stringify(kubeconfig(cluster, { token })));
    return world.svcat(`version ${flags}`, { kubeconfig: path });
  };
  for (const start of [httpTunnel, socksTunnel]) {
    const { url, asked } = await start(Number(new URL(server).port));
    expect(await version(url)).toMatchObject({ code: 0, stderr: "" });
    expect(asked).toHaveLength(1);
  }
  const mute = await listen(createServer());
  for (const scheme of ["http", "socks5"]) {
    const { code, stderr } = await version(`${scheme}://127.0.0.1:${mute}`, "--request-timeout 200ms");
    expect([code, stderr]).toEqual([1, expect.stringMatching(/could not connect .* proxy .* within 200ms/)]);
  }
});
