// Abandons many live objects while their operator reconciles them, and counts what its backend still has.

import pMap from "p-map";
import { describe, expect } from "vitest";
import { BTP, CF, RABBITMQ } from "../../sandbox/operators/crds.ts";
import { sleep } from "../../sandbox/waiting.ts";
import {
  given,
  givenBtp,
  givenCf,
  givenTopology,
  isRealWrite,
  loginOf,
  test,
} from "../e2e/operators/fixtures.ts";
import { afterCollection } from "../support/garbage.ts";
import { ledgerRecords } from "../support/trouble.ts";

const COUNT = Number(process.env.RACE_COUNT) || 100;
/** Objects for each command. With more, most reconciles would still be queued when their object goes. */
const BATCH = 10;
/** Milliseconds that the backend takes over each request, which keeps a reconcile in flight. */
const BACKEND_DELAY = 20;

const names = Array.from({ length: COUNT }, (_, index) => `x${index}`);
const each = (work: (name: string) => Promise<unknown>) => pMap(names, work, { concurrency: 8 });

/** One kind to abandon. `exists` asks the backend, and `secretOf` names the Secret to keep. */
interface Race {
  kind;
  command: string;
  exists(name: string): boolean | Promise<boolean>;
  secretOf?(name: string): string;
}

async function race(world, operator, roundTrip: number, { kind, command, exists, secretOf }: Race) {
  const objects = await world.api.list(kind);
  const secrets = new Map(
    (await world.api.list("secret")).map(({ metadata, data }) => [metadata.name, data]),
  );

  // An object's record is the first thing that an abandon writes. That sets off a reconcile of the object.
  const unstarted = new Map(objects.map(({ metadata }) => [metadata.uid, metadata.name]));
  const nudges = [];
  const proxy = await world.proxy();
  proxy.intercept(async (request, forward) => {
    const uid =
      isRealWrite(request) &&
      [...unstarted.keys()].find((uid) => request.body?.metadata?.name?.includes(uid));
    await sleep(roundTrip / 2);
    await forward();
    await sleep(roundTrip / 2);
    if (!uid) return;
    const nudge = world.api.patch(kind, unstarted.get(uid), { metadata: { annotations: { nudge: "1" } } });
    nudges.push(nudge.catch(() => {}));
    unstarted.delete(uid);
  });

  let [stdout, stderr] = ["", ""];
  for (let first = 0; first < COUNT; first += BATCH) {
    const targets = names
      .slice(first, first + BATCH)
      .map((name) => `${kind.kind.replace("Service", "").toLowerCase()}/${name}`);
    const flags = ["--abandon", "-y", ...(secretOf ? ["--keep-secret"] : [])];
    const result = await world.start([command, ...targets, ...flags], proxy).result;
    stdout += result.stdout;
    stderr += result.stderr;
  }
  await Promise.all(nudges);
  expect(nudges).toHaveLength(COUNT);
  await sleep(5000);
  await operator.settled();

  const left = new Map((await world.api.list(kind)).map((object) => [object.metadata.name, object]));
  const recorded = JSON.stringify(await ledgerRecords(world));
  const counts = { abandoned: 0, putBack: 0, halfDone: 0, lost: 0 };
  for (const { metadata } of objects) {
    const { name, uid } = metadata;
    const secret =
      secretOf &&
      (left.has(name)
        ? await world.api.get("secret", secretOf(name))
        : await afterCollection(world, secretOf(name)));
    const hasSecret =
      !secretOf || (secret && JSON.stringify(secret.data) === JSON.stringify(secrets.get(secretOf(name))));
    const isAsItWas =
      left.get(name)?.metadata.finalizers?.length === 1 &&
      (!secret || secret.metadata.ownerReferences.length === 1);
    if (!hasSecret || !(await exists(name))) counts.lost++;
    else if (!left.has(name) && recorded.includes(uid)) counts.abandoned++;
    else if (isAsItWas && !recorded.includes(uid)) counts.putBack++;
    else counts.halfDone++;
  }
  const conflicts = proxy.requests.filter(
    ({ path, status }) => path.includes(kind.plural) && (status === 409 || status === 422),
  );
  const target = operator.isReal ? "real" : "stand-in";
  console.log(
    `${kind.plural} (${target}), ${roundTrip} ms:`,
    JSON.stringify({ ...counts, conflicts: conflicts.length }),
  );
  const errors = stderr.match(/^error: .*/gm)?.join("\n");
  expect.soft(counts, errors).toMatchObject({ halfDone: 0, lost: 0 });
  expect.soft(stdout.match(/^\S+ abandoned/gm) ?? []).toHaveLength(counts.abandoned);
}

/** Cloud Foundry and BTP: a binding for each instance, and a platform that knows both by ID. */
async function raceOnPlatform(world, operator, roundTrip: number, { instance, binding }, idFields: string[]) {
  for (const [kind, field] of [
    [binding, idFields[1]],
    [instance, idFields[0]],
  ]) {
    const ids = new Map(
      (await world.api.list(kind)).map(({ metadata, status }) => [metadata.name, status[field]]),
    );
    await race(world, operator, roundTrip, {
      kind,
      command: kind === binding ? "unbind" : "deprovision",
      exists: (name) => [...operator.platform.services].some(({ id }) => id === ids.get(name)),
      secretOf: kind === binding ? (name) => name : undefined,
    });
  }
}

describe.each([0, 100])("at %i ms", (roundTrip) => {
  test("cf", async ({ world, cf }) => {
    await each((name) => givenCf(world, name));
    await each((name) => given(world, CF.binding, name, { serviceInstanceName: name }));
    cf.platform.latency = BACKEND_DELAY;
    await raceOnPlatform(world, cf, roundTrip, CF, ["serviceInstanceGuid", "serviceBindingGuid"]);
  });

  test("btp", async ({ world, btp }) => {
    await each((name) => givenBtp(world, name));
    await each((name) => given(world, BTP.binding, name, { serviceInstanceName: name }));
    btp.platform.delay = BACKEND_DELAY;
    await raceOnPlatform(world, btp, roundTrip, BTP, ["instanceID", "bindingID"]);
  });

  test("rabbitmq", async ({ world, rabbitmq }) => {
    const { platform } = rabbitmq;
    const logins = new Map();
    await each(async (name) => {
      await Promise.all([
        givenTopology(world, RABBITMQ.queue, name),
        givenTopology(world, RABBITMQ.user, name, {}),
      ]);
      await platform.publish(name);
      logins.set(name, await loginOf(world, name));
    });
    platform.delay = BACKEND_DELAY;
    await race(world, rabbitmq, roundTrip, {
      kind: RABBITMQ.user,
      command: "deprovision",
      exists: (name) => platform.logsIn(logins.get(name)),
      secretOf: (name) => `${name}-user-credentials`,
    });
    await race(world, rabbitmq, roundTrip, {
      kind: RABBITMQ.queue,
      command: "deprovision",
      exists: async (name) => (await platform.countMessages(name)) === 1,
    });
  });
});
