// Replays recordings of the real controller, when they are at hand, and holds the sandbox to them.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { expect } from "vitest";
import { CATALOG_KINDS } from "../../sandbox/api/kinds.ts";
import { REFERENCE } from "../../sandbox/cluster/crds.ts";
import { sleep } from "../../sandbox/waiting.ts";
import { eventually, isReady, REAL_CONTROLLER, test } from "../support/world.ts";

const directory = join(REFERENCE, "traces");
const names = existsSync(directory) ? readdirSync(directory).map((file) => file.replace(".jsonl", "")) : [];
const OPERATIONS = ["catalog", "poll", "provision", "update", "deprovision", "bind", "unbind"];
const UUID = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g;

function read(name) {
  const lines = readFileSync(join(directory, `${name}.jsonl`), "utf8").trim();
  return lines.split("\n").map((line) => JSON.parse(line));
}

const catalog = names.length > 0 ? read("register").find((event) => event.reply?.services).reply : {};
const catalogText = JSON.stringify(catalog);

/** Drops what differs from run to run: times, versions, generated IDs, addresses and identities. */
function stable(value) {
  // The recordings share one broker, so its objects' generations depend on their order.
  const generations = /Broker|Class|Plan/.test(value.kind) ? ["generation", "reconciledGeneration"] : [];
  const text = JSON.stringify(value, (key, field) => {
    if (/^(managedFields|resourceVersion|selfLink|userInfo)$/.test(key) || generations.includes(key))
      return undefined;
    return /Time(stamp)?$/.test(key) || (key === "url" && value.kind) ? "<varies>" : field;
  });
  return JSON.parse(text.replace(UUID, (id) => (catalogText.includes(id) ? id : "<id>")));
}

/** The recorded broker had no memory, so it answered 200 to a DELETE where the demo broker says 410. */
const describeCall = (line, body, status) =>
  stable({ line, body: body ?? {}, status: status === 410 ? 200 : status });
const withoutRepeats = (items) => items.filter((item, index) => !isDeepStrictEqual(item, items[index - 1]));
const distinctCount = (calls) => withoutRepeats(calls.map(({ line }) => line)).length;
const keyOf = ({ kind, metadata }) => `${kind}/${metadata.name}`;
/** The API server lists the faults that a schema finds in no fixed order, and 1.21 without list indexes. */
const phrases = (refusal) =>
  refusal
    ?.replace(/\[\d+]/g, "")
    .split(/, |[[\]]/)
    .sort();

/** Each step is something that the recording did, with all that it saw before doing the next. */
function stepsOf(events) {
  const steps = [];
  for (const event of events) {
    if (event.client || event.brokerAnswers) steps.push({ ...event, seen: [] });
    else steps.at(-1).seen.push(event);
  }
  return steps;
}

/** Every state that each object passes through; null is its deletion. */
async function recordStates(world) {
  const history = new Map();
  const stop = new AbortController();
  world.onCleanUp(() => stop.abort());
  const changed = (type, object) => {
    history.set(keyOf(object), [
      ...(history.get(keyOf(object)) ?? []),
      type === "DELETED" ? null : stable(object),
    ]);
  };
  const follow = (kind) =>
    new Promise((listed) => world.api.follow(kind, stop.signal, { listed, changed }).catch(() => {}));
  await Promise.all([...CATALOG_KINDS, "secret"].map(follow));
  return history;
}

test.for(names.length > 0 ? names : ["(none at hand)"])(
  "the sandbox follows the trace %s",
  async (name, { world, skip }) => {
    skip(names.length === 0, `there are no recordings in ${directory}`);
    const broker = await world.startBroker({ catalog });
    broker.allow("provision", "update", "deprovision", "bind", "unbind");
    if (name.startsWith("adopt") || name === "purge-orphan") broker.seed("kept-1");
    if (name !== "register" && name !== "namespaced-plan-change") {
      await world.api.create("clusterBroker", { metadata: { name: "acme" }, spec: { url: broker.url } });
      await world.until("clusterBroker", "acme", isReady);
      await world.controller.settled();
      broker.calls.length = 0;
    }
    const history = await recordStates(world);
    const expectedStates = new Map();
    const expectedCalls = [];
    const actualCalls = () =>
      broker.calls.map((call) => describeCall(`${call.method} ${call.url}`, call.body, call.status));

    // A call that the recording had not yet seen is held, so that the controller cannot run ahead of it.
    let answers = {};
    const answer = (call) =>
      distinctCount(actualCalls().slice(0, broker.calls.indexOf(call) + 1)) > distinctCount(expectedCalls)
        ? "hang"
        : (answers[call.operation] ?? "ok");
    broker.answer(Object.fromEntries(OPERATIONS.map((operation) => [operation, answer])));

    const steps = stepsOf(read(name));
    let stepsMatched = 0;
    for (const { client, body, refused, brokerAnswers, seen } of steps) {
      answers = brokerAnswers ?? answers;
      const offered = seen.find((event) => event.reply?.services);
      if (offered) broker.setCatalog(offered.reply);
      if (client) {
        const [method, path] = client.split(" ");
        // The recordings let a held instance go quiet first: a status written sooner is overwritten.
        if (body?.status?.provisionStatus)
          await sleep(REAL_CONTROLLER ? 3000 : 500).then(() => world.controller.settled());
        if (body?.spec?.url) body.spec.url = broker.url;
        const failure = await world.api.request(method, path, body).then(
          () => undefined,
          (error) => `${error.status} ${error.message}`,
        );
        expect(phrases(failure), client).toEqual(phrases(refused));
      }
      for (const event of seen) {
        if (event.broker) expectedCalls.push(describeCall(event.broker, event.body, event.status));
        if (event.watch)
          expectedStates.set(keyOf(event.object), event.watch === "DELETED" ? null : stable(event.object));
      }
      const answered = () => withoutRepeats(actualCalls().filter(({ status }) => status));
      const hasPassed = ([key, state]) => history.get(key)?.some((past) => isDeepStrictEqual(past, state));
      const hasCaughtUp = () =>
        [...expectedStates].every(hasPassed) && answered().length >= withoutRepeats(expectedCalls).length;
      // If it never does, the comparisons below show how it differs.
      if (!(await eventually("the step", hasCaughtUp, 15_000).catch(() => false))) break;
      stepsMatched++;
    }

    const finalStates = () =>
      new Map([...expectedStates.keys()].map((key) => [key, history.get(key)?.at(-1)]));
    await world.controller.settled();
    await expect.poll(finalStates, { interval: 20 }).toEqual(expectedStates);
    await expect
      .poll(() => withoutRepeats(actualCalls()), { interval: 20 })
      .toEqual(withoutRepeats(expectedCalls));
    expect(stepsMatched).toBe(steps.length);
  },
);
