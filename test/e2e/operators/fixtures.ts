import { dirname } from "node:path";
import { PassThrough, Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { test as base, expect } from "vitest";
import { BtpStandIn } from "../../../sandbox/operators/btp.ts";
import { CfStandIn } from "../../../sandbox/operators/cf.ts";
import { BTP, CF, OPERATOR_CRDS, RABBITMQ_CLUSTER } from "../../../sandbox/operators/crds.ts";
import { RabbitmqStandIn } from "../../../sandbox/operators/rabbitmq.ts";
import { startSandbox } from "../../../sandbox/sandbox.ts";
import { systemClock } from "../../../src/base/clock.ts";
import { main } from "../../../src/main.ts";
import { SVCAT, words } from "../../support/cli.ts";
import { World } from "../../support/test-world.ts";
import { conditionOf } from "../../support/world.ts";

export const FOREIGN = "example.com/backup";

// A sandbox of their own, so that every other test sees a cluster with Service Catalog alone. It ends with the worker.
let sandbox: ReturnType<typeof startSandbox> | undefined;

/**
 * A deletion that the test did not take with `deletions` fails it, as does a crash. The world does the checking:
 * after a fixture that throws, vitest would leave the other stand-ins running into the next test.
 */
async function running(world: World, standIn, use) {
  world.onCleanUp(async () => {
    await standIn.stop();
    expect(standIn.crashes).toEqual([]);
    expect(deletions(standIn)).toEqual([]);
  });
  await use(await standIn.start());
}

/** What the operator has asked its platform to delete since the last time, each named once. */
export function deletions({ platform }) {
  return [...new Set(platform.calls.delete.splice(0))];
}

export const test = base.extend<{ world: World; cf: CfStandIn; btp: BtpStandIn; rabbitmq: RabbitmqStandIn }>({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern
  world: async ({}, use) => {
    sandbox ??= startSandbox(undefined, Object.values(OPERATOR_CRDS));
    const world = await World.open(await sandbox);
    await use(world);
    await world.close();
  },
  cf: async ({ world }, use) => {
    await givenSpace(world, "dev", { guid: "space-guid" });
    await running(world, new CfStandIn(world.api), use);
  },
  btp: ({ world }, use) => running(world, new BtpStandIn(world.api), use),
  rabbitmq: async ({ world }, use) => {
    await world.api.create(RABBITMQ_CLUSTER, { metadata: { name: "rabbit" }, spec: {} });
    await running(world, new RabbitmqStandIn(world.api), use);
  },
});

export const isUp = (object) => conditionOf(object)?.status === "True";

export async function given(world: World, kind, name, spec, { wait = true, ...metadata } = {}) {
  const created = await world.api.create(kind, { metadata: { name, ...metadata }, spec });
  return wait ? world.until(kind, name, isUp, { namespace: metadata.namespace }) : created;
}

export async function givenSpace(world: World, name, spec, namespace = world.namespace) {
  await world.api.create("secret", { metadata: { name: `${name}-auth`, namespace } });
  return given(
    world,
    CF.space,
    name,
    { ...spec, authSecretName: `${name}-auth` },
    { namespace, wait: false },
  );
}

const offering = { serviceOfferingName: "postgres", servicePlanName: "small" };

export const givenCf = (world, name, metadata?, spaceName = "dev") =>
  given(world, CF.instance, name, { ...offering, spaceName }, metadata);

export const givenBtp = (world, name, metadata?) => given(world, BTP.instance, name, offering, metadata);

export const givenTopology = (world, kind, name, spec = { name }, metadata?) =>
  given(world, kind, name, { rabbitmqClusterReference: { name: "rabbit" }, ...spec }, metadata);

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
