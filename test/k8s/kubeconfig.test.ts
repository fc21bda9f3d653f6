import { mkdirSync, readFileSync } from "node:fs";
import { delimiter } from "node:path";
import { dump, load } from "js-yaml";
import { describe, expect, test } from "vitest";
import { loadKubeconfig } from "../../src/k8s/config/kubeconfig.ts";
import { saveProviderConfig } from "../../src/k8s/config/persist.ts";
import { chooseProxy } from "../../src/k8s/transport/proxy.ts";
import { failureOf, kubeconfig, open, scratch } from "./support.ts";

// Nothing here sends a request: connecting only reads files.
const server = "https://127.0.0.1:6443";
const good = kubeconfig({ server }, { token: "hunter2" }, { namespace: "shop" });
const yaml = dump(good);
const using = (content, flags = {}) => open({ kubeconfig: scratch().write("config", content), ...flags });

test.each([
  ["a byte order mark and CRLF", `\ufeff${yaml.replaceAll("\n", "\r\n")}`],
  ["UTF-16", Buffer.from(`\ufeff${yaml}`, "utf16le")],
  ["comments and empty documents", `# mine\n---\n---\n${yaml}---\n`],
  ["JSON with tabs", JSON.stringify(good, null, "\t")],
  ["nulls", `${yaml}preferences:\nextensions: ~\n`],
  ["a merge key", `base: &base {namespace: shop}\n${yaml.replace("namespace: shop", "<<: *base")}`],
  ["a repeated key", `current-context: earlier\n${yaml}`],
])("reads a kubeconfig with %s", async (_, content) => {
  expect((await using(content)).cluster).toMatchObject({ contextName: "here", server, namespace: "shop" });
});

test("finds ~/.kube/config, and names contexts across files", async () => {
  const other = { contexts: [{ name: "away" }, { name: "here" }] };
  const { directory, path, write } = scratch({ good, other });
  const env = { KUBECONFIG: [path("good"), "", path("absent"), path("other")].join(delimiter) };
  const { config } = await loadKubeconfig(undefined, env);
  expect(config.getContexts().map(({ name }) => name)).toEqual(["here", "away"]);

  mkdirSync(path(".kube"));
  write(".kube/config", good);
  expect((await open({}, { env: { HOME: directory } })).cluster.server).toBe(server);
});

test("with no kubeconfig, says where it looked", async () => {
  const { directory, path } = scratch();
  const error = await failureOf(open({}, { env: { HOME: directory } }));
  expect(error.message).toBe("no kubeconfig was found, so there is no cluster to talk to");
  expect(error.details).toEqual([`Looked for ${path(".kube/config")}`]);
  await expect(open({ kubeconfig: path("absent") })).rejects.toThrow(/kubeconfig .*absent does not exist/);
});

test.each([
  ["", {}, /^no current context is set/],
  ["token: hunter2\n\tbroken: [", {}, /is not valid YAML at line 2$/],
  ["[".repeat(100_000), {}, /is not valid YAML/],
  ["kind: Secret\n", {}, /is not a kubeconfig$/],
  ["just words", {}, /is not a kubeconfig$/],
  [{ ...good, clusters: {} }, {}, /clusters must be a list$/],
  [{ ...good, users: [...good.users, ...good.users] }, {}, /two users are named "user"$/],
  [good, { context: "there" }, /has no context named "there"$/],
  [good, { user: "nobody" }, /has no user named "nobody"$/],
  [good, { server: "ftp://127.0.0.1" }, /^--server must be an address/],
  [good, { token: "a\r\nImpersonate-User: root" }, /not one line of printable ASCII$/],
  [good, { as: "a\r\nb: c" }, /holds a control character$/],
  [good, { asGroup: ["admins"] }, /need a user to impersonate$/],
  [good, { username: "me" }, /^both a token and a username/],
  [kubeconfig({}), {}, /^in cluster "cluster" of the kubeconfig .*, server is missing$/],
  [kubeconfig({ server }, {}, { cluster: "" }), {}, /^context "here" names no cluster/],
  [kubeconfig({ server }, {}, { namespace: 2024 }), {}, /namespace must be text/],
  [kubeconfig({ server }, { as: ["root"] }), {}, /as must be text/],
  [kubeconfig({ server, "certificate-authority-data": "DATA+OMITTED!" }), {}, /is not base64$/],
  [kubeconfig({ server }, { "client-certificate": "me.crt" }), {}, /without its key$/],
  [kubeconfig({ server }, { "auth-provider": { name: "gcp" } }), {}, /"gcp" is not supported/],
])("refuses a bad kubeconfig or flag, with a next step or usage (%#)", async (content, flags, message) => {
  const error = await failureOf(using(content, flags));
  expect(error.message).toMatch(message);
  expect(error.advice.length > 0 || error.exitCode === 2).toBe(true);
  expect(JSON.stringify([error.message, error.details])).not.toContain("hunter2");
});

test.each([
  ["YAML", dump],
  ["JSON", JSON.stringify],
])("renewed tokens are saved in %s for one user, though another has the same ones", async (_, format) => {
  const user = (name, config) => ({ name, user: { "auth-provider": { name: "oidc", config } } });
  const twin = user("twin", { "refresh-token": "old" });
  const path = scratch().write(
    "config",
    format({ ...good, users: [twin, user("me", { "refresh-token": "old" })] }),
  );
  const renewed = { "id-token": "$&", "refresh-token": "new" };
  await saveProviderConfig(path, "me", renewed);
  const saved = readFileSync(path, "utf8");
  expect(load(saved)).toEqual({ ...good, users: [twin, user("me", renewed)] });
  expect(saved.startsWith("{")).toBe(format !== dump);
});

describe("choosing a proxy", () => {
  const chosen = (target, env, configured) => chooseProxy(new URL(target), configured, env)?.href;
  const proxy = "http://proxy.test:3128/";

  test.each([
    ["https://api.corp.test", "", true],
    ["https://api.corp.test", "*", false],
    ["https://api.corp.test", "other.test, CORP.test", false],
    ["https://api.corp.test", ".corp.test", false],
    ["https://api.corp.test", "*.corp.test", false],
    ["https://corp.test", ".corp.test", true],
    ["https://notcorp.test", "corp.test", true],
    ["https://api.corp.test", "corp.test:443", false],
    ["https://api.corp.test:6443", "corp.test:443", true],
    ["https://192.0.2.7:6443", "192.0.2.0/24", false],
    ["https://192.0.2.7:6443", "192.0.2.7:6443", false],
    ["https://192.0.2.7:6443", "192.0.2.128/25,2.7,192.0.2.0/99,::/0", true],
    ["https://[2001:db8::1]:6443", "2001:db8::/32", false],
    ["https://[2001:db8::1]:6443", "2001:db8:0::1", false],
    ["https://[2001:db8::1]:6443", "[2001:db8::1]:6443", false],
    ["https://localhost:6443", "", false],
    ["https://127.0.0.2:6443", "", false],
    ["https://[::1]:6443", "", false],
  ])("%s with NO_PROXY=%s goes through it: %s", (target, NO_PROXY, proxied) => {
    expect(chosen(target, { HTTPS_PROXY: proxy, NO_PROXY })).toBe(proxied ? proxy : undefined);
  });

  test("follows the scheme, prefers upper case, and lets the kubeconfig win", () => {
    expect(chosen("https://a.test", { HTTP_PROXY: proxy })).toBeUndefined();
    expect(chosen("http://a.test", { http_proxy: "proxy.test:3128" })).toBe(proxy);
    expect(chosen("https://a.test", { https_proxy: "other.test", HTTPS_PROXY: proxy })).toBe(proxy);
    expect(chosen("https://localhost", { NO_PROXY: "*" }, proxy)).toBe(proxy);
    expect(() => chosen("https://a.test", { HTTPS_PROXY: "ftp://me:hunter2@proxy.test" })).toThrow(
      /^HTTPS_PROXY is not an http, https or socks5 address$/,
    );
  });
});
