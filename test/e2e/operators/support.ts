// What the tests of every operator share.

import { dirname } from "node:path";
import { PassThrough, Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { expect } from "vitest";
import type { OperatorDefinition } from "../../../sandbox/operators/harness/definition.ts";
import { RunningOperator } from "../../../sandbox/operators/harness/running.ts";
import { systemClock } from "../../../src/base/clock.ts";
import { main } from "../../../src/main.ts";
import { SVCAT, words } from "../../support/cli.ts";
import { conditionOf } from "../../support/conditions.ts";
import type { World } from "../../support/test-world.ts";

export const FOREIGN = "example.com/backup";

/** Runs an operator until the test ends, which a crash then fails. */
export async function install<Platform>(world: World, definition: OperatorDefinition, platform: Platform) {
  const operator = await RunningOperator.install(world.sandbox, definition, platform);
  world.onCleanUp(async () => {
    await operator.uninstall();
    expect(operator.crashes).toEqual([]);
  });
  return operator;
}

/** What the operator has asked its platform to delete since the last time, each named once. */
export function deletions({ platform }) {
  return [...new Set(platform.calls.delete.splice(0))];
}

export const isUp = (object) => conditionOf(object)?.status === "True";

export async function given(world: World, kind, name, spec, { wait = true, ...metadata } = {}) {
  const created = await world.api.create(kind, { metadata: { name, ...metadata }, spec });
  return wait ? world.until(kind, name, isUp, { namespace: metadata.namespace }) : created;
}

/** Runs a command line in this process, which spares these many short runs the start of Node. */
export async function svcat(world, args, { kubeconfig = world.kubeconfig, ahead = 0 } = {}) {
  const [stdout, stderr] = [new PassThrough(), new PassThrough()];
  const written = Promise.all([text(stdout), text(stderr)]);
  const code = await main(words(args), {
    programName: "svcat",
    binDirectory: dirname(SVCAT),
    stdin: Readable.from([]),
    stdout,
    stderr,
    env: { KUBECONFIG: kubeconfig, HOME: world.directory, XDG_STATE_HOME: world.stateHome },
    clock: { ...systemClock, now: () => Date.now() + ahead },
    signal: new AbortController().signal,
  });
  stdout.end();
  stderr.end();
  const [out, err] = await written;
  return { code, stdout: out, stderr: err };
}

/** Not a question to the server, nor a dry run. */
export function isRealWrite({ isWrite, path, query, body }) {
  return isWrite && !path.endsWith("reviews") && !query.has("dryRun") && !body?.dryRun;
}

/** Runs a command that must succeed, and returns its stdout. */
export async function succeeds(world: World, args, options?) {
  const result = await svcat(world, args, options);
  expect(result, `${args}\n${result.stdout}${result.stderr}`).toMatchObject({ code: 0 });
  return result.stdout;
}

/** Runs a command that must fail with this code, and returns its stderr on one line. */
export async function fails(world: World, args, code = 1, options?) {
  const result = await svcat(world, args, options);
  expect(result, `${args}\n${result.stdout}${result.stderr}`).toMatchObject({ code });
  return result.stderr.replace(/\s+/g, " ");
}

/** Runs a command that must be refused before it writes anything, and returns its stderr on one line. */
export async function refuses(world: World, args, code = 1) {
  const proxy = await world.proxy();
  const stderr = await fails(world, args, code, { kubeconfig: proxy.kubeconfig });
  const writes = proxy.requests.filter(isRealWrite);
  expect(writes.map(({ method, path }) => `${method} ${path}`)).toEqual([]);
  return stderr;
}

/** For `svcat`: a moment at which a deletion that began now counts as stalled. */
export const LATER = { ahead: 11 * 60_000 };
