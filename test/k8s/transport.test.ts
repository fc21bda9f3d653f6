import { createServer } from "node:net";
import { gzipSync } from "node:zlib";
import { describe, expect, test, vi } from "vitest";
import { Interrupted, UsageError } from "../../src/base/errors.ts";
import { ConnectionError, mayHaveLanded, NotInstalled } from "../../src/k8s/errors.ts";
import { coreKinds } from "../../src/k8s/objects.ts";
import {
  answer,
  at,
  cut,
  failureOf,
  listen,
  listOf,
  ok,
  open,
  reset,
  scripted,
  silence,
  status,
  widget,
  widgets,
  widgetsPath,
} from "./support.ts";

const db = widget("db");
const throttle = (seconds) => status(429, "slow down", {}, { "Retry-After": seconds });

describe("asking again", () => {
  test("a read outlives a reset, a cut body and a 503", async () => {
    const { cluster, sleeps } = await scripted([reset, cut('{"metadata":'), status(503), ok(db)]);
    expect(await cluster.get(at("db"))).toEqual(db);
    expect(sleeps).toEqual([100, 200, 400]);
  });

  test("a read gives up after three retries", async () => {
    const { cluster } = await scripted(Array(4).fill(status(500, "etcd is down")));
    await expect(cluster.get(at("db"))).rejects.toThrow("the API server failed with HTTP 500: etcd is down");
  });

  test.each([
    ["a reset", reset],
    ["a cut body", cut('{"metadata":')],
    ["a 500", status(500)],
    ["a 504 that invites a retry", status(504, "timeout", {}, { "Retry-After": "1" })],
    ["a login page", ok("<html>Sign in</html>")],
  ])("a write that meets %s is not repeated, and may have landed", async (_, fault) => {
    const { cluster } = await scripted([fault, fault, fault]);
    expect(mayHaveLanded(await failureOf(cluster.create(widgets, db)))).toBe(true);
    expect(mayHaveLanded(await failureOf(cluster.patch(at("db"), {})))).toBe(true);
    expect(mayHaveLanded(await failureOf(cluster.delete(at("db"), { uid: "u" })))).toBe(true);
  });

  test("a throttled write waits as told and is repeated, within limits", async () => {
    const { cluster, sleeps } = await scripted([
      throttle("2"),
      ok(db),
      throttle("31"),
      ...Array(9).fill(throttle("1")),
    ]);
    expect(await cluster.create(widgets, db)).toEqual(db);
    expect(sleeps).toEqual([2000]);
    for (const _ of ["too long a wait", "too often"]) {
      const error = await failureOf(cluster.create(widgets, db));
      expect([error.reason, mayHaveLanded(error)]).toEqual(["throttled", false]);
    }
  });

  test("a refused connection fails at once, and nothing can have landed", async () => {
    const server = createServer();
    const port = await listen(server);
    server.close();
    const { cluster, sleeps } = await open({ server: `http://127.0.0.1:${port}` });
    const error = await failureOf(cluster.create(widgets, db));
    expect(error.message).toBe(
      `could not connect to the API server at http://127.0.0.1:${port}: the connection was refused`,
    );
    expect([mayHaveLanded(error), sleeps]).toEqual([false, []]);
  });
});

describe("ending", () => {
  test.each([
    ["no answer", silence],
    ["a stalled body", (response) => response.write("{")],
    [
      "a stalled gzip body",
      (response) =>
        response.writeHead(200, { "Content-Encoding": "gzip" }).write(gzipSync("{}").subarray(0, 12)),
    ],
  ])("--request-timeout ends %s", async (_, fault) => {
    const { cluster } = await scripted([fault], { requestTimeout: 700 });
    await expect(cluster.get(at("db"))).rejects.toThrow(/did not answer within 700ms$/);
  });

  test("by default, 35 s of silence ends a request and 10 s a handshake", async ({ onTestFinished }) => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    onTestFinished(() => vi.useRealTimers());
    const { cluster } = await scripted([() => vi.advanceTimersByTime(35_000)]);
    await expect(cluster.get(at("db"))).rejects.toThrow(/did not answer within 35s$/);

    const port = await listen(createServer(() => vi.advanceTimersByTime(10_000)));
    const mute = await open({ server: `https://127.0.0.1:${port}`, insecureSkipTlsVerify: true });
    const error = await failureOf(mute.cluster.create(widgets, db));
    expect([error.message, error.sent]).toEqual([
      expect.stringMatching(/^could not connect .* within 10s$/),
      false,
    ]);
  });

  test("an interrupt ends the request in flight, and sends no other", async () => {
    const run = await scripted([() => run.interrupt()]);
    await expect(run.cluster.get(at("db"))).rejects.toBeInstanceOf(Interrupted);
    await expect(run.cluster.create(widgets, db)).rejects.toBeInstanceOf(Interrupted);
  });

  test("an endless body is refused", async () => {
    const bomb = gzipSync(Buffer.alloc(33 << 20, " "), { level: 1 });
    const gzipped = (response) => response.writeHead(200, { "Content-Encoding": "gzip" }).end(bomb);
    const { cluster } = await scripted([gzipped, gzipped]);
    await expect(cluster.get(at("db"))).rejects.toThrow("larger than the limit of 32 MiB");
    await expect(cluster.list(widgets)).rejects.toThrow("larger than the limit of 32 MiB");
  });
});

describe("requests", () => {
  test("share a connection, accept gzip, and pass on the server's warnings", async () => {
    const warning = ['299 - "v1 is \\"old\\", really"', '299 - "second"', '110 cache "stale"'];
    const gzipped = (response) =>
      response.writeHead(200, { "Content-Encoding": "gzip" }).end(gzipSync(JSON.stringify(db)));
    const { cluster, requests, warnings } = await scripted([
      gzipped,
      listOf([db]),
      ok(db, { Warning: warning }),
    ]);
    expect(await cluster.get(at("db"))).toEqual(db);
    await cluster.list(widgets);
    await cluster.patch(at("db"), [], { dryRun: true, subresource: "status" });
    expect(new Set(requests.map(({ socket }) => socket)).size).toBe(1);
    expect(requests[2]).toMatchObject({
      path: `${widgetsPath}/db/status`,
      query: { fieldManager: "kubectl-svcat", dryRun: "All" },
    });
    expect(warnings).toEqual(['v1 is "old", really', "second"]);
  });

  test("run sixteen at once", async () => {
    const waiting = [];
    const together = (response) => waiting.push(response) === 16 && waiting.map(ok(db));
    const { cluster } = await scripted(Array(16).fill(together));
    expect(await Promise.all(Array.from({ length: 16 }, () => cluster.get(at("db"))))).toEqual(
      Array(16).fill(db),
    );
  });

  test("cannot be steered by a name", async () => {
    const { cluster, requests } = await scripted([ok(db), listOf([])]);
    for (const name of ["", ".", "..", "a/b", "../secrets/x", "%2e%2e", "a\nb", "\ud800"]) {
      expect(await cluster.get(at(name))).toBeUndefined();
      expect(await cluster.delete(at(name), { uid: "u" })).toBeUndefined();
      expect((await failureOf(cluster.patch(at(name), {}))).reason).toBe("not-found");
      await expect(cluster.list(widgets, { namespace: name })).rejects.toBeInstanceOf(UsageError);
    }
    await cluster.get(at("a?b#c d"));
    await cluster.list(widgets, { labelSelector: "a in (b,c)&watch=1" });
    expect(requests[0].path).toBe(`${widgetsPath}/a%3Fb%23c%20d`);
    expect(requests[1].query).toEqual({ labelSelector: "a in (b,c)&watch=1", limit: "500" });
  });

  test("are logged without a Secret's values", async () => {
    const secret = { metadata: { name: "s", namespace: "shop" }, data: { password: "aHVudGVyMg==" } };
    const { cluster, log, url } = await scripted([ok(secret), listOf([secret]), ok(db)], { v: 9 });
    await cluster.create(coreKinds.secret, secret);
    await cluster.list(coreKinds.secret);
    await cluster.get(at("db"));
    expect(log.join("\n")).not.toContain("aHVudGVyMg");
    expect(log).toContainEqual(expect.stringMatching(`^GET ${url}${widgetsPath}/db 200 in \\d+ ms$`));
    expect(log).toContain(`  response body: ${JSON.stringify(db)}`);
  });
});

describe("answers from something in front of the server", () => {
  test.each([
    ["an HTML 404", answer(404, "<html>Not Found</html>")],
    ["an ingress's 404", answer(404, "default backend - 404")],
    ["a redirect", answer(302, "", { Location: "/login" })],
  ])("%s never means that an object is gone", async (_, reply) => {
    const { cluster } = await scripted([reply, reply]);
    for (const error of [
      await failureOf(cluster.get(at("db"))),
      await failureOf(cluster.delete(at("db"), { uid: "u" })),
    ]) {
      expect(error).not.toBeInstanceOf(NotInstalled);
      expect(error.advice[0].say).toContain("points at a Kubernetes API server");
    }
  });

  test("JSON that is no list is never an empty list", async () => {
    const { cluster } = await scripted(Array(4).fill(ok({ login: "required" })));
    await expect(cluster.list(widgets)).rejects.toBeInstanceOf(ConnectionError);
  });
});

describe("lists", () => {
  const [a, b, c] = ["a", "b", "c"].map((name) => widget(name));
  const names = (object) => object.metadata.name;

  test("start again in one piece when a continue token expires, with no duplicates", async () => {
    const { cluster, requests } = await scripted([
      listOf([a], { continue: "next" }),
      status(410),
      listOf([a, b, c]),
    ]);
    expect(await cluster.collect(widgets, {}, names)).toEqual(["a", "b", "c"]);
    expect(requests.map(({ query }) => query)).toEqual([
      { limit: "500" },
      { limit: "500", continue: "next" },
      {},
    ]);
  });

  test("hold each item once when a page is cut and read again", async () => {
    const half = cut(`{"items":[${JSON.stringify(b)},`);
    const { cluster } = await scripted([listOf([a], { continue: "next" }), half, listOf([b, c])]);
    expect(await cluster.collect(widgets, {}, (object) => [names(object)])).toEqual([["a"], ["b"], ["c"]]);
  });

  test("for display, come from the cache only past 500 objects", async () => {
    const first = (remainingItemCount) => listOf([a], { continue: "next", remainingItemCount });
    const { cluster, requests } = await scripted([first(499), listOf([b]), first(500), listOf([b, c])]);
    expect(await cluster.collect(widgets, { displayOnly: true }, names)).toEqual(["a", "b"]);
    expect(await cluster.collect(widgets, { displayOnly: true }, names)).toEqual(["b", "c"]);
    expect(requests.map(({ query }) => query.resourceVersion)).toEqual([
      undefined,
      undefined,
      undefined,
      "0",
    ]);
  });
});
