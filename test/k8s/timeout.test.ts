import { expect } from "vitest";
import { descendantsOf, wordsOf } from "../../src/commands/cli/command-tree.ts";
import { createProgram } from "../../src/commands/cli/program.ts";
import { mayHaveLanded } from "../../src/k8s/errors.ts";
import { test } from "../support/world.ts";
import {
  at,
  failureOf,
  listOf,
  ok,
  open,
  reset,
  scriptedServer,
  silence,
  status,
  widget,
  widgets,
} from "./support.ts";

const db = widget("db");

async function scripted(script, options) {
  return open({ server: (await scriptedServer(script)).url }, options);
}

const lines = {
  adopt: "db --class acme-mysql --plan basic --external-id 1",
  bind: "db",
  deprovision: "db",
  deregister: "acme -y",
  move: "instance/db --to-namespace other -y",
  provision: "db --class acme-mysql --plan basic",
  "purge orphan": "db -y",
  register: "acme --url http://broker.svcat.test",
  retry: "instance/db",
  rotate: "binding/db -y",
  "set deletion-policy": "db retain",
  "set retry-policy": "instance/db --max-retries 3",
  "sync broker": "acme",
  "touch instance": "db",
  unbind: "db -y",
  "unset retry-policy": "instance/db",
  "update broker": "acme --url http://broker.svcat.test",
  "update instance": "db --plan large",
  "update queue": "db -p a=b",
  "update vhost": "db -p a=b",
  wait: "instance/db",
};

test("on a hung server, every command that takes --timeout ends with it", async ({ world }) => {
  const commands = descendantsOf(createProgram("svcat", {}))
    .filter(({ options }) => options.some(({ long }) => long === "--timeout"))
    .map((command) => wordsOf(command).join(" "));
  expect(commands.sort()).toEqual(Object.keys(lines));

  const { kubeconfig, intercept, url } = await world.proxy();
  intercept(() => "hang");
  const results = await Promise.all(
    commands.map((name) => world.svcat(`${name} ${lines[name]} --timeout 2s`, { kubeconfig })),
  );
  for (const [index, result] of results.entries()) {
    const stderr = expect.stringMatching(
      `^error: timed out after 2s: .*the API server at ${url}.*\n.*--timeout.\n$`,
    );
    expect.soft(result, commands[index]).toEqual({ code: 4, stdout: "", stderr });
  }
});

test("a wait that begins in an outage rides it out", { tags: ["long"] }, async ({ world }) => {
  const broker = await world.registerBroker();
  const { kubeconfig, intercept } = await world.proxy();
  /** More often than an ordinary read is tried. */
  const failFiveTimes = (isHit) => {
    const seen = new Map();
    intercept((request) => {
      if (!isHit(request)) return undefined;
      seen.set(request.url, (seen.get(request.url) ?? 0) + 1);
      return seen.get(request.url) <= 5 ? { status: 503 } : undefined;
    });
  };
  const ready = {
    code: 0,
    stdout: expect.stringContaining("instance/db is ready"),
    stderr: expect.stringMatching(/HTTP 503.*; still trying/),
  };

  failFiveTimes(({ query, isWatch }) => !isWatch && query.get("fieldSelector") === "metadata.name=db");
  expect(await world.svcat("provision db --class acme-mysql --plan basic --wait", { kubeconfig })).toEqual(
    ready,
  );
  await broker.expectCalls("provision");
  failFiveTimes(({ path }) => path.endsWith("/db"));
  expect(await world.svcat("wait instance/db", { kubeconfig })).toEqual(ready);

  intercept(({ query }) => (query.get("fieldSelector") === "metadata.name=db" ? { status: 503 } : undefined));
  const { code, stderr } = await world.svcat("wait instance/db --timeout 2s", { kubeconfig });
  expect([code, stderr]).toEqual([
    4,
    expect.stringMatching(/timed out after 2s: .*HTTP 503.*svcat wait instance\/db/s),
  ]);
});

test("an outage is tried once a second until the timeout, and then nothing more is sent", async () => {
  const { cluster, sleeps, warnings } = await scripted([ok(db), reset, ...Array(8).fill(status(503))], {
    timeout: 6000,
    waits: true,
  });
  await cluster.get(at("db"));
  const error = await failureOf(cluster.get(at("db")));
  expect([error.exitCode, sleeps.slice(0, 5), warnings.length]).toEqual([4, [100, 200, 400, 1000, 1000], 1]);
  await expect(cluster.list(widgets)).rejects.toBe(error);
});

test("without --wait, only the list that begins a watch outlasts an outage", async () => {
  const { cluster } = await scripted([...Array(10).fill(status(503)), listOf([db])], { timeout: 60_000 });
  expect((await failureOf(cluster.list(widgets))).exitCode).toBe(1);
  const changes = cluster.listWatch(widgets, {}, new AbortController().signal);
  expect((await changes.next()).value).toEqual({ type: "listed", objects: [db] });
});

test("a write is never repeated for a wait, and one that times out may have landed", async () => {
  const { cluster } = await scripted([status(503), silence], { timeout: 1, waits: true });
  expect((await failureOf(cluster.create(widgets, db))).exitCode).toBe(1);
  const error = await failureOf(cluster.create(widgets, db));
  expect([error.exitCode, mayHaveLanded(error), error.details]).toEqual([
    4,
    true,
    ["The last change may have been made all the same."],
  ]);
});
