import { readFileSync } from "node:fs";
import { loadAll } from "js-yaml";
import { expect } from "vitest";
import { givenFailed, inStep, recorded, succeed } from "../../support/retention.ts";
import { isFailed, isReady, test } from "../../support/world.ts";

const policyKey = "kubectl-svcat/retry-policy";
const stateKey = "kubectl-svcat/retry-state";

async function stateOf(world, name) {
  const text = (await world.api.get("instance", name)).metadata.annotations?.[stateKey];
  return text && JSON.parse(text);
}

/** Stands in for the passing of the delay. */
async function makeDue(world, name) {
  const state = { ...(await stateOf(world, name)), next: "2020-01-01T00:00:00Z" };
  await world.api.patch("instance", name, {
    metadata: { annotations: { [stateKey]: JSON.stringify(state) } },
  });
}

const failedAgain = (object) =>
  isFailed(object) && object.status.observedGeneration === object.metadata.generation;

test("counts and delays carry over between runs, two runs at once make one attempt, and success resets", async ({
  world,
}) => {
  const broker = await world.registerBroker();
  broker.allow("provision", "update");
  broker.answer({ provision: 400 });
  await givenFailed(world, "db");
  const describe = async () => (await succeed(world, "describe instance db")).stdout;
  const set = await succeed(
    world,
    "set retry-policy instance/db --max-retries 2 --backoff 1h --max-backoff 5h",
  );
  expect(set.stdout).toBe("instance/db retry policy set: at most 2 attempts, delays from 1h to 5h\n");
  expect((await world.api.get("instance", "db")).metadata.annotations[policyKey]).toBe(
    '{"maxRetries":2,"backoff":"1h","maxBackoff":"5h"}',
  );

  const kubeconfig = await inStep(world, () => true);
  const both = await Promise.all([1, 2].map(() => succeed(world, "retry --all", { kubeconfig })));
  expect(both.map(({ stdout }) => stdout).sort()).toEqual(["", "instance/db retried (attempt 1 of 2)\n"]);
  expect((await world.until("instance", "db", failedAgain)).spec.updateRequests).toBe(1);
  expect(await recorded(world, "retry --all")).toMatchObject({ code: 0, stdout: "", writes: [] });
  expect(await describe()).toMatch(/Retries: +1 attempt[\s\S]*Next retry: +due in \d\dm/);

  await makeDue(world, "db");
  await succeed(world, "retry --all");
  const { attempts, last, next } = await stateOf(world, "db");
  expect(attempts).toBe(2);
  expect(Date.parse(next) - Date.parse(last)).toBeGreaterThan(1.5 * 3_600_000);
  await world.until("instance", "db", failedAgain);
  await makeDue(world, "db");
  expect(await recorded(world, "retry --all")).toMatchObject({
    code: 0,
    writes: [],
    stderr: expect.stringContaining("limit"),
  });
  expect(await describe()).toContain("the limit was reached");

  // It succeeds and then fails anew, with no run in between to see the success.
  broker.answer({ provision: "ok", update: 400 });
  await world.api.patch("instance", "db", { spec: { updateRequests: 3 } });
  await world.until("instance", "db", isReady);
  await world.api.patch("instance", "db", { spec: { parameters: { backup: true } } });
  await world.until("instance", "db", failedAgain);
  broker.answer({});
  expect((await succeed(world, "retry --all")).stdout).toBe("instance/db retried (attempt 1 of 2)\n");
  await world.until("instance", "db", isReady);
  await succeed(world, "retry --all");
  expect(await stateOf(world, "db")).toBeUndefined();

  expect((await succeed(world, "unset retry-policy instance/db")).stdout).toBe(
    "instance/db retry policy removed\n",
  );
  expect((await world.api.get("instance", "db")).metadata.annotations ?? {}).toEqual({});
});

test("bad flags write nothing, and a damaged annotation costs only its own object", async ({ world }) => {
  const broker = await world.registerBroker();
  broker.allow("provision");
  broker.answer({ provision: 400 });
  const damaged = {
    cut: { [policyKey]: '{"maxRetries":' },
    misspelt: { [policyKey]: '{"maxRetrys":3}' },
    negative: { [policyKey]: '{"maxRetries":-1}' },
    unitless: { [policyKey]: '{"backoff":10}' },
    counted: { [stateKey]: '{"attempts":"many"}' },
  };
  await Promise.all(
    Object.entries({ ...damaged, sound: {} }).map(([name, annotations]) =>
      givenFailed(world, name, { annotations }),
    ),
  );

  for (const args of [
    "set retry-policy instance/sound --max-retries -1",
    "set retry-policy instance/sound --backoff 0",
    "retry instance/sound --backoff 10",
    "retry --all --backoff 1m --max-backoff 1s",
    "retry instance/sound -A",
    "retry",
  ]) {
    expect(await recorded(world, args), args).toMatchObject({ code: 2, stdout: "", writes: [] });
  }

  const all = await recorded(world, "retry --all");
  expect(all).toMatchObject({ code: 1, stdout: "instance/sound retried (attempt 1)\n" });
  expect(all.writes).toHaveLength(1);
  for (const name of Object.keys(damaged)) expect(all.stderr).toContain(`of instance/${name} is damaged`);
  expect((await succeed(world, "describe instance cut")).stdout).toContain("is damaged");
});

test("the manual's CronJob has the rights that it needs", async ({ world }) => {
  const broker = await world.registerBroker();
  await world.givenInstance("db");
  broker.allow("provision", "bind", "unbind");
  broker.answer({ provision: 400, bind: 400 });
  await world.givenBinding("app", "db", { wait: false });
  await Promise.all([givenFailed(world, "cache"), world.until("binding", "app", isFailed)]);
  broker.answer({});

  const page = readFileSync(new URL("../../../docs/retries.md", import.meta.url), "utf8");
  const documents = loadAll(/```yaml\n([\s\S]*?)```/.exec(page)[1]);
  const { rules } = documents.find(({ kind }) => kind === "Role");
  const job = documents.find(({ kind }) => kind === "CronJob");
  await world.api.request("POST", `/apis/batch/v1/namespaces/${world.namespace}/cronjobs?dryRun=All`, job);
  const kubeconfig = await world.userWith(rules.map((rule) => ({ ...rule, namespace: world.namespace })));

  await succeed(world, job.spec.jobTemplate.spec.template.spec.containers[0].args, { kubeconfig });
  await Promise.all([world.until("instance", "cache", isReady), world.until("binding", "app", isReady)]);
});

test("over 1,000 failed instances, no more than 16 writes are out at once", { tags: ["long"] }, async ({
  world,
}) => {
  const broker = await world.registerBroker();
  broker.allow("provision");
  broker.answer({ provision: 400 });
  const model = await givenFailed(world, "model");
  const items = Array.from({ length: 1000 }, (_, index) => ({
    ...model,
    metadata: { ...model.metadata, name: `db-${index}` },
  }));

  // The proxy plays the thousand, and answers only once no more writes come.
  const proxy = await world.proxy();
  let waiting: (() => void)[] = [];
  let most = 0;
  let quiet: NodeJS.Timeout | undefined;
  proxy.intercept(async ({ method, path, body }) => {
    if (path.endsWith("/serviceinstances"))
      return { status: 200, body: { metadata: { resourceVersion: "1" }, items } };
    if (method !== "PATCH") return undefined;
    await new Promise<void>((resolve) => {
      most = Math.max(most, waiting.push(resolve));
      clearTimeout(quiet);
      quiet = setTimeout(() => {
        for (const release of waiting) release();
        waiting = [];
      }, 10);
    });
    const metadata = {
      ...model.metadata,
      resourceVersion: "2",
      annotations: { [stateKey]: body.at(-1).value },
    };
    return { status: 200, body: { ...model, metadata } };
  });

  const { stdout } = await succeed(world, "retry --all", { kubeconfig: proxy.kubeconfig });
  expect(stdout.trimEnd().split("\n")).toEqual(
    items.map(({ metadata }) => `instance/${metadata.name} retried (attempt 1)`),
  );
  expect(most).toBeGreaterThan(1);
  expect(most).toBeLessThanOrEqual(16);
  expect(proxy.requests.length).toBeLessThan(1020);
});

test("a retry by name follows the binding that another run created anew", async ({ world }) => {
  const broker = await world.registerBroker();
  await world.givenInstance("db");
  broker.allow("bind", "unbind");
  broker.answer({ bind: 400 });
  await world.givenBinding("app", "db", { wait: false });
  await world.until("binding", "app", isFailed);
  const patient = world.start("retry binding app --backoff 1m");
  await patient.waitFor("next attempt in");

  broker.answer({});
  await succeed(world, "retry binding/app");
  expect(await patient.result).toMatchObject({ code: 0, stdout: "binding/app is ready\n" });
});
