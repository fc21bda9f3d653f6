import { expect, test } from "vitest";
import { Interrupted } from "../../src/base/errors.ts";
import { cut, listOf, ok, reset, scripted, status, statusOf, widget, widgets } from "./support.ts";

const lines = (events) => events.map(([type, object]) => `${JSON.stringify({ type, object })}\n`).join("");
const stream = (...events) => ok(lines(events));
const openStream =
  (...events) =>
  (response) =>
    response.write(lines(events) || "\n");
const db = (version) => widget("db", version);
const label = ({ metadata }) => `${metadata.name}@${metadata.resourceVersion}`;

/** The first `count` changes, after which the follow is stopped and must end by itself. */
async function changes(cluster, count, query = {}) {
  const stop = new AbortController();
  const seen = [];
  for await (const change of cluster.listWatch(widgets, { namespace: "shop", ...query }, stop.signal)) {
    seen.push(`${change.type} ${(change.objects ?? [change.object]).map(label)}`);
    if (seen.length === count) stop.abort();
  }
  return seen;
}

test("resumes from the last event or bookmark, however the stream ended", async () => {
  const { cluster, requests, warnings } = await scripted([
    listOf([db("5")]),
    stream(["MODIFIED", db("11")]),
    stream(["BOOKMARK", { metadata: { resourceVersion: "20" } }]),
    cut('{"type":"MODIFIED","obj'),
    ok("not json\n"),
    stream(["ERROR", statusOf(500)]),
    openStream(["DELETED", db("21")]),
  ]);
  expect(await changes(cluster, 3)).toEqual(["listed db@5", "changed db@11", "deleted db@21"]);
  expect(requests.slice(1).map(({ query }) => query.resourceVersion)).toEqual([
    "10",
    "11",
    "20",
    "20",
    "20",
    "20",
  ]);
  expect(requests[1].query).toMatchObject({
    watch: "true",
    allowWatchBookmarks: "true",
    timeoutSeconds: "30",
  });
  expect(warnings).toEqual([]);
});

const tooLarge = { details: { causes: [{ reason: "ResourceVersionTooLarge" }] } };

test.each([
  ["a 410 in the stream", stream(["ERROR", statusOf(410)])],
  ["a 410 answer", status(410)],
  ["a version from the future", stream(["ERROR", statusOf(504, "too large", tooLarge)])],
])("lists again after %s", async (_, fault) => {
  const relisted = listOf([], { resourceVersion: "30" });
  const { cluster, requests } = await scripted([
    listOf([db("5")]),
    fault,
    relisted,
    openStream(["ADDED", db("31")]),
  ]);
  expect(await changes(cluster, 3)).toEqual(["listed db@5", "listed ", "changed db@31"]);
  expect(requests[3].query.resourceVersion).toBe("30");
});

test("leaves a stream that stays silent past its own timeout", async () => {
  const script = [listOf([]), openStream(), openStream(["ADDED", db("11")])];
  const { cluster } = await scripted(script, { requestTimeout: 500 });
  expect(await changes(cluster, 2)).toEqual(["listed ", "changed db@11"]);
});

test("rides out an outage, more slowly each time, and says so once", async () => {
  const { cluster, warnings } = await scripted([
    listOf([]),
    ...Array(24).fill(reset),
    openStream(["ADDED", db("11")]),
  ]);
  expect(await changes(cluster, 2)).toEqual(["listed ", "changed db@11"]);
  expect(warnings).toEqual([expect.stringMatching(/^lost the connection .*; still trying$/)]);
});

test("does not spin on a server that closes every stream at once", async () => {
  const { cluster, sleeps } = await scripted([
    listOf([]),
    ...Array(5).fill(stream()),
    openStream(["ADDED", db("11")]),
  ]);
  await changes(cluster, 2);
  expect(sleeps).toEqual([100, 200, 400, 800]);
});

test("polls for a user who may not watch, and reports only differences", async () => {
  const namesake = { ...db("13"), metadata: { ...db("13").metadata, uid: "another" } };
  const { cluster } = await scripted([
    listOf([db("5")]),
    status(403),
    listOf([db("5")]),
    listOf([db("12")]),
    listOf([namesake]),
  ]);
  expect(await changes(cluster, 4)).toEqual([
    "listed db@5",
    "changed db@12",
    "deleted db@12",
    "changed db@13",
  ]);
});

test("lists afresh when the right to watch is lost midway", async () => {
  const { cluster } = await scripted([listOf([]), stream(["ADDED", db("11")]), status(403), listOf([])]);
  expect(await changes(cluster, 3)).toEqual(["listed ", "changed db@11", "listed "]);
});

test("follows one name with the right to get alone", async () => {
  const gone = status(404, "not found", { details: { name: "db" } });
  const { cluster } = await scripted([status(403), ok(db("5")), ok(db("5")), gone]);
  expect(await changes(cluster, 2, { fieldSelector: "metadata.name=db" })).toEqual([
    "listed db@5",
    "deleted db@5",
  ]);
});

test("fails when the credentials stop working, or the first list is refused", async () => {
  const { cluster } = await scripted([listOf([]), status(401), status(403, "may not list")]);
  await expect(changes(cluster, 2)).rejects.toThrow("did not accept your credentials");
  await expect(changes(cluster, 1)).rejects.toThrow("may not list");
});

test("an interrupt is an error, where a stop is not", async () => {
  const run = await scripted([listOf([]), () => run.interrupt()]);
  await expect(changes(run.cluster, 2)).rejects.toBeInstanceOf(Interrupted);
});

test("a reader that breaks off closes the stream", async () => {
  const { cluster, requests } = await scripted([listOf([]), openStream(["ADDED", db("11")])]);
  for await (const { type } of cluster.listWatch(widgets, {}, new AbortController().signal))
    if (type === "changed") break;
  await expect.poll(() => requests[1].socket.destroyed).toBe(true);
});
