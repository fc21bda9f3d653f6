import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { Interrupted } from "../../src/base/errors.ts";
import { connect } from "../../src/k8s/connect.ts";

export const widgets = {
  group: "example.test",
  version: "v1",
  kind: "Widget",
  plural: "widgets",
  namespaced: true,
};
export const widgetsPath = "/apis/example.test/v1/namespaces/shop/widgets";
export const at = (name) => ({ kind: widgets, namespace: "shop", name });

export function widget(name, resourceVersion = "1") {
  const metadata = { name, namespace: "shop", uid: `uid-${name}`, resourceVersion };
  return { apiVersion: "example.test/v1", kind: "Widget", metadata };
}

export function scratch(files = {}) {
  const directory = mkdtempSync(join(tmpdir(), "svcat-k8s-"));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  const write = (name, content, mode = 0o600) => {
    const plain = typeof content === "string" || Buffer.isBuffer(content);
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), plain ? content : JSON.stringify(content), { mode });
    return join(directory, name);
  };
  for (const [name, content] of Object.entries(files)) write(name, content);
  return { directory, write, path: (name) => join(directory, name) };
}

export function kubeconfig(cluster, user = {}, context = {}) {
  return {
    apiVersion: "v1",
    kind: "Config",
    "current-context": "here",
    clusters: [{ name: "cluster", cluster }],
    users: [{ name: "user", user }],
    contexts: [{ name: "here", context: { cluster: "cluster", user: "user", ...context } }],
  };
}

/** Listens on loopback until the test ends, and returns the port. */
export async function listen(server) {
  const sockets = new Set();
  server.on("connection", (socket) => sockets.add(socket.on("error", () => {})));
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return server.address().port;
}

/** Answers each request with the next step of the script. A request too many, or too few, fails the test. */
export async function scriptedServer(script, tls) {
  const steps = [...script];
  const requests = [];
  const handle = async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    const [path, query] = request.url.split("?");
    const { method, headers, socket } = request;
    const seen = {
      method,
      path,
      query: Object.fromEntries(new URLSearchParams(query)),
      headers,
      body,
      socket,
    };
    requests.push(seen);
    (steps.shift() ?? status(418, "unexpected request"))(response, seen);
  };
  const port = await listen(tls ? createTlsServer(tls, handle) : createServer(handle));
  onTestFinished(() => expect(requests.length, "requests against the script").toBe(script.length));
  return { url: `${tls ? "https" : "http"}://127.0.0.1:${port}`, port, requests };
}

export const answer =
  (code, content, headers = {}) =>
  (response) =>
    response.writeHead(code, headers).end(typeof content === "string" ? content : JSON.stringify(content));
export const ok = (content, headers) => answer(200, content, headers);
export const listOf = (items, metadata = {}) =>
  ok({ items, metadata: { resourceVersion: "10", ...metadata } });
export const statusOf = (code, message = "no", more = {}) => ({
  kind: "Status",
  metadata: {},
  code,
  message,
  ...more,
});
export const status = (code, message, more, headers) => answer(code, statusOf(code, message, more), headers);
export const reset = (response) => response.socket.resetAndDestroy();
export const silence = () => {};
export const cut = (text) => (response) => response.write(text, () => response.socket.destroy());

/** A connection whose clock jumps over every sleep, and that keeps all it was told. */
export async function open(flags, extra = {}) {
  const interrupt = new AbortController();
  const heard = { warnings: [], log: [], sleeps: [] };
  let skipped = 0;
  const skip = (milliseconds) => {
    skipped += milliseconds;
  };
  const clock = {
    now: () => Date.now() + skipped,
    random: () => 0,
    async sleep(milliseconds, signal) {
      if (signal.aborted) throw new Interrupted();
      heard.sleeps.push(milliseconds);
      skip(milliseconds);
    },
  };
  const cluster = await connect(flags, {
    env: {},
    signal: interrupt.signal,
    clock,
    reporter: { notice() {}, warn: (line) => heard.warnings.push(line) },
    log: (line) => heard.log.push(line),
    stdinIsTerminal: () => false,
    userAgent: "test",
    ...extra,
  });
  onTestFinished(() => cluster.close());
  return { cluster, skip, interrupt: () => interrupt.abort(), ...heard };
}

export async function scripted(script, flags = {}) {
  const server = await scriptedServer(script);
  return { ...server, ...(await open({ server: server.url, ...flags })) };
}

export function failureOf(promise) {
  return promise.then(
    (value) => expect.unreachable(`succeeded with ${JSON.stringify(value)}`),
    (error) => error,
  );
}
