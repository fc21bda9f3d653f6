// The real kubectl and this program get the same files, flags and environment. The server says who each one is.

import { chmodSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dump, load } from "js-yaml";
import { describe, expect } from "vitest";
import { makeCertificate } from "../../sandbox/cluster/control-plane.ts";
import { kubernetesVersion } from "../../sandbox/cluster/programs.ts";
import { startProgram } from "../support/cli.ts";
import { test } from "../support/world.ts";
import { answer, kubeconfig, ok, open, scriptedServer } from "./support.ts";
import { httpTunnel, socksTunnel } from "./tunnels.ts";

const reviews = {
  group: "authentication.k8s.io",
  version: "v1",
  kind: "SelfSubjectReview",
  plural: "selfsubjectreviews",
  namespaced: false,
};
const v1 = "client.authentication.k8s.io/v1";
const alice = "system:serviceaccount:default:alice";
const certified = "svcat-sandbox";
const refused = undefined;

async function setUp(world) {
  const { server, certificate, token } = world.api.access;
  const accounts = world.api.in("default");
  await accounts.create("serviceAccount", { metadata: { name: "alice" } });
  const aliceToken = (
    await accounts.request("POST", `${accounts.path("serviceAccount", "alice")}/token`, { spec: {} })
  ).status.token;
  const cluster = { server, "certificate-authority-data": btoa(certificate) };
  let count = 0;
  /** In a folder of its own, so that a path relative to the working directory misses. */
  const file = (content) => world.file(`kube/config-${count++}`, dump(content, { skipInvalid: true }));

  async function same(what, expected, paths, { flags = {}, env = {}, between = () => {} } = {}) {
    const environment = { KUBECONFIG: [paths].flat().join(":"), PATH: "/usr/bin:/bin", ...env };
    const words = Object.entries(flags).flatMap(([name, values]) =>
      [values]
        .flat()
        .map((value) => `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}=${value}`),
    );
    const kubectl = await world.kubectl(["auth", "whoami", "-o", "json", ...words], { env: environment });
    const theirs = kubectl.code === 0 ? JSON.parse(kubectl.stdout).status.userInfo : refused;
    expect.soft(theirs?.username, `${what}: kubectl ${kubectl.stderr}`).toBe(expected);
    between();
    const ours = await open(flags, { env: environment })
      .then(({ cluster }) => cluster.create(reviews, {}))
      .then(
        ({ status }) => ({ userInfo: status.userInfo }),
        (error) => ({ error }),
      );
    expect.soft(ours.userInfo, `${what}: ${ours.error?.message}`).toEqual(theirs);
    if (ours.error)
      expect.soft(ours.error.exitCode, `${what}: a failure meant for the user`).toBeGreaterThan(0);
    return ours.error;
  }
  const withUser = (user) => file(kubeconfig(cluster, user));
  const withCluster = (fields) => file(kubeconfig(fields, { token }));
  return {
    same,
    file,
    withUser,
    withCluster,
    cluster,
    server,
    port: Number(new URL(server).port),
    token,
    aliceToken,
  };
}

describe.skipIf(Number(kubernetesVersion().split(".")[1]) < 28)(
  "the same cluster and identity as kubectl",
  () => {
    test("from merged files", async ({ world }) => {
      const { same, file, withUser, cluster, token, aliceToken } = await setUp(world);
      const admin = withUser({ token });
      const away = file({
        ...kubeconfig(cluster),
        "current-context": "away",
        users: [{ name: "alice", user: { token: aliceToken } }],
        contexts: [
          { name: "away", context: { cluster: "cluster", user: "alice" } },
          { name: "unused", context: {} },
        ],
      });
      await same("the first current-context", "admin", [admin, away]);
      await same("the first current-context, swapped", alice, [away, admin]);
      await same("the first of two namesakes, whole", "admin", [
        admin,
        withUser({ token: aliceToken, as: "bob" }),
      ]);
      await same("files missing, empty and repeated", "admin", [
        "/nonexistent",
        world.file("empty", ""),
        admin,
        admin,
      ]);
      await same("--kubeconfig alone", alice, admin, { flags: { kubeconfig: away } });
      await same("--context", alice, [admin, away], { flags: { context: "away" } });
      await same("--user", alice, [admin, away], { flags: { user: "alice" } });
      await same("an unknown --context", refused, admin, { flags: { context: "away" } });
      const mistyped = file({ contexts: [{ name: "unused", context: { namespace: 2024 } }] });
      await same("a mistyped entry that is not used", refused, [admin, mistyped]);
      await same("a context with no user", alice, file(kubeconfig(cluster, {}, { user: "" })), {
        flags: { token: aliceToken },
      });
    });

    test("from tokens, certificates and impersonation", async ({ world }) => {
      const { same, withUser, token, aliceToken } = await setUp(world);
      const tokenFile = world.file("kube/token", `${aliceToken}\n`);
      await same("tokenFile", alice, withUser({ tokenFile }));
      await same("a relative tokenFile", alice, withUser({ tokenFile: "token" }));
      await same("token and tokenFile", alice, withUser({ token, tokenFile }));
      await same("token and a missing tokenFile", "admin", withUser({ token, tokenFile: "absent" }));
      // kubectl 1.34 ignores the flag here. Acting as someone whom the user did not ask for is not worth copying.
      expect(await (await open({ kubeconfig: withUser({ tokenFile }), token })).cluster.whoAmI()).toBe(
        "admin",
      );
      await same("a wrong token", refused, withUser({ token: "wrong" }));

      const { cert, key } = world.sandbox.tls;
      const flags = {
        clientCertificate: world.file("kube/me.crt", cert),
        clientKey: world.file("kube/me.key", key),
      };
      await same(
        "certificate files",
        certified,
        withUser({ "client-certificate": "me.crt", "client-key": "me.key" }),
      );
      await same(
        "certificate data",
        certified,
        withUser({ "client-certificate-data": btoa(cert), "client-key-data": btoa(key) }),
      );
      await same("certificate flags and a token", certified, withUser({ token }), { flags });

      const extra = { "acme.test/Why 100%": ["on call", "né"] };
      const bob = withUser({
        token,
        as: "bøb",
        "as-uid": "7",
        "as-groups": ["a,b", "c"],
        "as-user-extra": extra,
      });
      await same("impersonation", "bøb", bob);
      await same("impersonation flags", "eve", bob, {
        flags: { as: "eve", asUid: "8", asGroup: ["d", "e"] },
      });
      await same("groups with no user", refused, withUser({ token, "as-groups": ["a"] }));
    });

    test("over TLS and proxies", { tags: ["long"] }, async ({ world }) => {
      const { same, withCluster, cluster, server, port } = await setUp(world);
      const authority = world.file("kube/ca.crt", world.sandbox.tls.cert);
      await same("a relative authority", "admin", withCluster({ server, "certificate-authority": "ca.crt" }));
      const stranger = makeCertificate();
      // On macOS, kubectl reads the keychain and ignores these variables.
      if (process.platform === "linux") {
        await same("the system's authorities", "admin", withCluster({ server }), {
          env: { SSL_CERT_FILE: authority },
        });
        await same("SSL_CERT_DIR beside SSL_CERT_FILE", "admin", withCluster({ server }), {
          env: {
            SSL_CERT_FILE: world.file("other.crt", stranger.cert),
            SSL_CERT_DIR: `/nonexistent:${world.directory}/kube`,
          },
        });
      }
      const damaged = stranger.cert.replace(/MII.{20}/, "AAA".padEnd(23, "A"));
      for (const [what, expected, bundle] of [
        ["a damaged certificate first", "admin", `${damaged}${world.sandbox.tls.cert}`],
        [
          "a certificate cut short first",
          "admin",
          `${stranger.cert.slice(0, 200)}\n${world.sandbox.tls.cert}`,
        ],
        ["a damaged certificate alone", refused, damaged],
      ]) {
        await same(what, expected, withCluster({ server, "certificate-authority-data": btoa(bundle) }), {
          env: { SSL_CERT_FILE: authority },
        });
      }
      await same("no verification", "admin", withCluster(cluster), {
        flags: { insecureSkipTlsVerify: true },
      });
      await same(
        "an authority and no verification",
        refused,
        withCluster({ ...cluster, "insecure-skip-tls-verify": true }),
      );
      const untrusted = await same("no authority", refused, withCluster({ server }));
      expect(untrusted.message).toMatch(/^the certificate of the API server at .* is not trusted: /);
      const misnamed = withCluster({ ...cluster, "tls-server-name": "other.test" });
      expect((await same("a wrong name", refused, misnamed)).message).toContain("is for another name");
      await same("--server drops that name", "admin", misnamed, { flags: { server } });

      const hidden = { ...cluster, server: "https://api.svcat.test:6443", "tls-server-name": "localhost" };
      const [http, socks, locked] = await Promise.all([
        httpTunnel(port),
        socksTunnel(port),
        httpTunnel(port, { password: "wrong" }),
      ]);
      await same("proxy-url", "admin", withCluster({ ...hidden, "proxy-url": http.url }), {
        env: { NO_PROXY: "*" },
      });
      await same("HTTPS_PROXY", "admin", withCluster(hidden), {
        env: { HTTPS_PROXY: http.url, NO_PROXY: "other.test" },
      });
      await same("SOCKS", "admin", withCluster({ ...hidden, "proxy-url": socks.url }));
      const [trusted, foreign] = await Promise.all(
        [world.sandbox.tls, stranger].map((tls) => httpTunnel(port, { tls })),
      );
      await same("an https proxy", "admin", withCluster({ ...hidden, "proxy-url": trusted.url }));
      await same(
        "an https proxy of another authority",
        refused,
        withCluster({ ...hidden, "proxy-url": foreign.url }),
      );
      expect(foreign.asked).toEqual([]);
      await same("loopback is never proxied", "admin", withCluster(cluster), {
        env: { HTTPS_PROXY: locked.url },
      });
      const barred = await same(
        "a wrong password",
        refused,
        withCluster({ ...hidden, "proxy-url": locked.url }),
      );
      expect(barred.message).toMatch(/\(through the proxy 127.0.0.1:\d+\): the proxy answered HTTP 407$/);
      expect(new Set([...http.asked, ...socks.asked])).toEqual(new Set(["api.svcat.test:6443"]));
      await same(
        "an IPv6 server",
        "admin",
        withCluster({ ...hidden, server: "https://[2001:db8::1]:6443", "proxy-url": http.url }),
      );
      expect(http.asked.slice(-2)).toEqual(Array(2).fill("[2001:db8::1]:6443"));
    });

    test("through kubectl proxy", async ({ world }) => {
      const { same, file, aliceToken } = await setUp(world);
      const proxy = startProgram(world.sandbox.programs.kubectl, "proxy --port=0 --api-prefix=/k8s/", {
        kubeconfig: world.kubeconfig,
      });
      world.onCleanUp(() => proxy.kill());
      await proxy.waitFor(/127.0.0.1:\d+\n/);
      const server = `${/127.0.0.1:\d+/.exec(proxy.output())}/k8s`;
      await same(
        "no token in the clear",
        "admin",
        file(kubeconfig({ server: `http://${server}/` }, { token: aliceToken })),
      );
      await same("flags alone", "bob", "/nonexistent", { flags: { server: `http://${server}`, as: "bob" } });
    });

    test("through a proxy to a server without TLS", async ({ world }) => {
      const { same, file } = await setUp(world);
      const review = ok(
        {
          apiVersion: "authentication.k8s.io/v1",
          kind: reviews.kind,
          metadata: {},
          status: { userInfo: { username: "proxied" } },
        },
        { "Content-Type": "application/json" },
      );
      const proxy = await scriptedServer([review, review]);
      const cluster = {
        server: "http://api.svcat.test:8001",
        "proxy-url": proxy.url.replace("//", "//me:p%40ss@"),
      };
      await same("forwarded, with no tunnel", "proxied", file(kubeconfig(cluster)));
      const [byKubectl, byUs] = proxy.requests.map(({ path, headers }) => [
        path,
        headers.host,
        headers["proxy-authorization"],
      ]);
      expect(byUs).toEqual(byKubectl);
    });

    test("from credential plugins", async ({ world }) => {
      const { same, file, withUser, cluster, token, aliceToken } = await setUp(world);
      const told = world.file("told", "");
      chmodSync(
        world.file(
          "kube/bin/plugin",
          `#!/bin/sh\necho "$KUBERNETES_EXEC_INFO" >> "$1"\nprintf %s "$REPLY_JSON"\n`,
        ),
        0o755,
      );
      const exec = (status, fields = {}, apiVersion = fields.apiVersion ?? v1) => ({
        apiVersion: v1,
        command: "./bin/plugin",
        args: [told],
        interactiveMode: "IfAvailable",
        env: [{ name: "REPLY_JSON", value: JSON.stringify({ kind: "ExecCredential", apiVersion, status }) }],
        ...fields,
      });
      const good = { token: aliceToken };
      const extensions = [{ name: "client.authentication.k8s.io/exec", extension: { audience: ["a", 1] } }];
      await same(
        "a token",
        alice,
        file(kubeconfig({ ...cluster, extensions }, { exec: exec(good, { provideClusterInfo: true }) })),
      );
      const [byKubectl, byUs] = readFileSync(told, "utf8")
        .trim()
        .split(/\n+/)
        .map((line) => JSON.parse(line));
      expect(byUs).toEqual(byKubectl);

      const { cert, key } = world.sandbox.tls;
      await same(
        "a certificate",
        certified,
        withUser({ exec: exec({ clientCertificateData: cert, clientKeyData: key }) }),
      );
      await same(
        "v1beta1",
        alice,
        withUser({ exec: exec(good, { apiVersion: `${v1}beta1`, interactiveMode: undefined }) }),
      );
      await same("on the PATH", alice, withUser({ exec: exec(good, { command: "plugin" }) }), {
        env: { PATH: `${world.directory}/kube/bin` },
      });
      const inYaml = dump({ kind: "ExecCredential", apiVersion: v1, status: good });
      await same(
        "YAML",
        alice,
        withUser({ exec: exec(good, { env: [{ name: "REPLY_JSON", value: inYaml }] }) }),
      );
      await same("another version", refused, withUser({ exec: exec(good, {}, `${v1}beta1`) }));
      await same("no credential", refused, withUser({ exec: exec({}) }));
      await same("a failure", refused, withUser({ exec: exec(good, { command: "false" }) }));
      const absent = await same(
        "not installed",
        refused,
        withUser({ exec: exec(good, { command: "svcat-absent", installHint: "brew it" }) }),
      );
      expect([absent.message, absent.details]).toEqual([
        "the credential plugin svcat-absent is not installed",
        ["brew it"],
      ]);

      writeFileSync(told, "");
      await same("no terminal", refused, withUser({ exec: exec(good, { interactiveMode: "Always" }) }));
      await same("a token beside it", "admin", withUser({ token, exec: exec(good) }));
      expect(readFileSync(told, "utf8")).toBe("");
    });

    test("from an OIDC provider", async ({ world }) => {
      const { same, withUser, aliceToken } = await setUp(world);
      const discovery = (response) => ok({ token_endpoint: `${issuer.url}/token` })(response);
      const renewal = ok(
        { access_token: "a", id_token: aliceToken, refresh_token: "second" },
        { "Content-Type": "application/json" },
      );
      const denial = answer(400, { error: "invalid_grant" }, { "Content-Type": "application/json" });
      const twice = (...steps) => [...steps, ...steps];
      const issuer = await scriptedServer(
        [...twice(discovery, denial, renewal), ...twice(discovery, denial, denial)],
        world.sandbox.tls,
      );
      const oidc = (idToken, id) => {
        const config = {
          "idp-issuer-url": issuer.url,
          "idp-certificate-authority-data": btoa(world.sandbox.tls.cert),
          "client-id": id,
          "client-secret": "s&cret",
          "id-token": idToken,
          "refresh-token": "first",
        };
        return withUser({ "auth-provider": { name: "oidc", config } });
      };
      await same("a live token", alice, oidc(aliceToken, "live"));

      const expired = `e30.${Buffer.from('{"exp":1}').toString("base64url")}.x`;
      const path = oidc(expired, "renewed");
      const before = `# mine\n${readFileSync(path)}`;
      let savedByKubectl = [];
      const between = () => {
        savedByKubectl = load(readFileSync(path, "utf8")).users;
        rmSync(path);
        writeFileSync(path, before, { mode: 0o600 });
      };
      await same("an expired token", alice, path, { between });
      const sent = issuer.requests.map(({ headers, body }) => [
        headers.authorization,
        Object.fromEntries(new URLSearchParams(body)),
      ]);
      expect(sent.slice(3)).toEqual(sent.slice(0, 3));
      const saved = readFileSync(path, "utf8");
      expect([load(saved).users, saved.split("\n")[0], statSync(path).mode & 0o777]).toEqual([
        savedByKubectl,
        "# mine",
        0o600,
      ]);

      expect((await same("a spent refresh token", refused, oidc(expired, "spent"))).message).toMatch(
        /invalid_grant$/,
      );
    });
  },
);
