// What client-node does where src/k8s corrects it. When an upgrade fails one of these, that correction can go.
// same-as-kubectl.test.ts shows the corrected behaviour.

import { readFileSync } from "node:fs";
import { get as httpGet } from "node:http";
import { get } from "node:https";
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { expect, onTestFinished, test, vi } from "vitest";
import { makeCertificate } from "../../sandbox/cluster/control-plane.ts";
import { kubeconfig, ok, open, scratch, scriptedServer } from "./support.ts";
import { httpTunnel } from "./tunnels.ts";

const server = "https://api.svcat.test";
const tls = makeCertificate();

function loaded(content) {
  const config = new KubeConfig();
  config.loadFromString(JSON.stringify(content));
  return config;
}

async function applied(cluster, user = {}, context = {}) {
  const options = {};
  await loaded(kubeconfig(cluster, user, context)).applyToHTTPSOptions(options);
  return options;
}

function stubEnv(variables) {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

const fetched = (request) =>
  new Promise((resolve, reject) =>
    request.on("error", reject).on("response", (response) => resolve(response.toArray())),
  );

test("mergeFirstWins: the last file's context wins, and a name in two files throws", () => {
  const config = loaded(kubeconfig({ server }));
  config.mergeConfig(loaded({ "current-context": "later" }));
  expect(config.getCurrentContext()).toBe("later");
  expect(() => config.mergeConfig(loaded(kubeconfig({ server })))).toThrow("Duplicate cluster");
});

test("contextOf, userOf and Section: its parser refuses a bare namespace, drops tokenFile, and checks no type", async () => {
  expect(() => loaded({ contexts: [{ name: "a", context: { namespace: "b" } }] })).toThrow(
    "cluster is missing",
  );
  expect((await applied({ server }, { tokenFile: scratch().write("token", "t") })).headers).toEqual({});
  expect(loaded(kubeconfig({ server }, {}, { namespace: [] })).getContexts()[0].namespace).toEqual([]);
});

test("impersonationHeaders and cleanToken: groups are dropped, and a token keeps its newline", async () => {
  const { headers } = await applied(
    { server },
    { token: "t\n", as: "bob", "as-groups": ["a"], "as-uid": "7" },
  );
  expect(headers).toEqual({ Authorization: "Bearer t\n", "Impersonate-User": "bob" });
});

test("pemData: a file is passed on as its bytes", async () => {
  const bytes = Buffer.from(`\ufeff${tls.cert}`, "utf16le");
  expect((await applied({ server, "certificate-authority": scratch().write("ca", bytes) })).ca).toEqual(
    bytes,
  );
});

test("inClusterConfig: port 8080 turns TLS off", async () => {
  const env = { KUBERNETES_SERVICE_HOST: "api.svcat.test", KUBERNETES_SERVICE_PORT: "8080" };
  stubEnv(env);
  const { directory, write } = scratch();
  write("var/run/secrets/kubernetes.io/serviceaccount/token", "t");
  const config = new KubeConfig();
  config.loadFromCluster(directory);
  expect(config.getCurrentCluster().server).toBe("http://api.svcat.test:8080");
  expect((await open({}, { env, podRoot: directory })).cluster.server).toBe("https://api.svcat.test:8080");
});

test("openTransport: no keep-alive, no http:// server, and no authority without a user", async () => {
  const cluster = { server, "certificate-authority-data": btoa(tls.cert) };
  expect((await applied(cluster)).agent.keepAlive).toBe(false);
  expect((await applied(cluster, {}, { user: "" })).ca).toBeUndefined();
  await expect(applied({ server: "http://api.svcat.test" })).rejects.toThrow("HTTP protocol is not allowed");
});

test("chooseProxy and useSocks: HTTPS_PROXY is ignored, and SOCKS names are resolved locally", async () => {
  stubEnv({ HTTPS_PROXY: "http://proxy.svcat.test" });
  expect((await applied({ server })).agent.proxy).toBeUndefined();
  expect((await applied({ server, "proxy-url": "socks5://proxy.svcat.test" })).agent.shouldLookup).toBe(true);
});

test("correctTunnel and forwarded: an https proxy is not held to the authority, and plain HTTP is tunnelled", async () => {
  const { port } = await scriptedServer([ok({})]);
  const secure = await httpTunnel(port, { tls });
  const proxy = secure.url.replace("127.0.0.1", "localhost");
  const trusting = await applied({
    server,
    "certificate-authority-data": btoa(tls.cert),
    "proxy-url": proxy,
  });
  await expect(fetched(get(server, trusting))).rejects.toThrow(/self.signed certificate/);

  const plain = await httpTunnel(port);
  await fetched(
    httpGet(
      "http://api.svcat.test",
      await applied({ server: "http://api.svcat.test", "proxy-url": plain.url }),
    ),
  );
  expect(plain.asked).toEqual(["api.svcat.test:80"]);
});

test("runExecPlugin: a plugin is told nothing, and runs for every request", async () => {
  const { write } = scratch();
  const runs = write("runs", "");
  const command = write(
    "plugin",
    `#!/bin/sh\necho "[$KUBERNETES_EXEC_INFO]" >> ${runs}\necho '{"status":{"token":"t"}}'`,
    0o755,
  );
  const config = loaded(kubeconfig({ server }, { exec: { command } }));
  await config.applyToHTTPSOptions({});
  await config.applyToHTTPSOptions({});
  expect(readFileSync(runs, "utf8")).toBe("[]\n[]\n");
});
