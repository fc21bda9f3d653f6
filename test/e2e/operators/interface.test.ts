import { expect } from "vitest";
import { defineKind } from "../../../sandbox/api/kinds.ts";
import { installCrds } from "../../../sandbox/cluster/crds.ts";
import { Failure } from "../../../src/base/errors.ts";
import { annotationOf, coreKinds } from "../../../src/k8s/objects.ts";
import { patchStep } from "../../../src/operators/interface/steps.ts";
import { operators } from "../../../src/operators/registry.ts";
import { example } from "../../support/example-operator.ts";
import { eventually, test } from "../../support/world.ts";
import { FOREIGN, fails, isRealWrite, refuses, succeeds, svcat } from "./support.ts";

const BUCKET = defineKind("storage.cloud.example.com/v1", "Bucket", true);
const TOPIC = defineKind("events.cloud.example.com/v1", "Topic", true);
const CONFIG = defineKind("events.cloud.example.com/v1", "ProviderConfig", true);
const PHOTOS = "bucket.storage.cloud.example.com/photos";
const OWN = ["cloud.example.com/delete", "cloud.example.com/protect"];

function register(world, operator) {
  operators.push(operator);
  world.onCleanUp(() => operators.pop());
}

async function install(world, operator) {
  register(world, operator);
  await installCrds(world.api, { folder: "example", kinds: [BUCKET, TOPIC, CONFIG] });
  await eventually("both groups to be listed", async () => {
    const { groups } = await world.api.request("GET", "/apis");
    return groups.filter(({ name }) => name.endsWith(".cloud.example.com")).length === 2;
  });
}

const create = (world, kind, name, finalizers = OWN) =>
  world.api.create(kind, { metadata: { name, finalizers }, spec: {} });

/** What the controller would write. */
async function report(world, kind, name, status = {}) {
  const object = await world.api.get(kind, name);
  await world.api.request("PUT", `${world.api.path(kind, name)}/status`, {
    ...object,
    status: { observedGeneration: object.metadata.generation, ...status },
  });
}

test("an operator with only kinds and a status gets get, wait, doctor and abandon", async ({ world }) => {
  await install(world, example);
  await create(world, BUCKET, "photos");
  await create(world, TOPIC, "orders", [OWN[0], FOREIGN, OWN[1]]);
  await create(world, CONFIG, "account", []);

  expect(await fails(world, "wait bucket/photos --timeout 200ms", 4)).toContain("timed out");
  const waiting = succeeds(world, "wait bucket/photos");
  await report(world, BUCKET, "photos");
  expect(await waiting).toContain(`${PHOTOS} is ready`);

  await report(world, TOPIC, "orders", { error: "quota exceeded" });
  const listing = await succeeds(world, "get resources");
  expect(listing).toMatch(/photos .*Ready/);
  expect(listing).toMatch(/orders .*Failed/);
  expect(listing).not.toContain("account");
  expect(await succeeds(world, "get bucket/photos -o name")).toBe(`${PHOTOS}\n`);
  expect(await fails(world, "get bucket/none")).toMatch(/bucket.* "none" not found.* get resources/);
  expect(await fails(world, "wait buckit/photos", 2)).toContain("Did you mean bucket?");

  expect((await svcat(world, "doctor")).stdout).toMatch(
    /topic\S+\/orders.*quota exceeded.*describe topic\S+\/orders/s,
  );
  expect(await succeeds(world, "describe topic/orders")).toContain("quota exceeded");
  expect(await refuses(world, "retry topic/orders")).toContain("retrying is not supported for Example Cloud");

  expect(await succeeds(world, "deprovision bucket/photos --abandon -y")).toContain(`${PHOTOS} abandoned`);
  expect(await world.api.get(BUCKET, "photos")).toBeUndefined();
  await world.api.delete(TOPIC, "orders");
  expect(
    await succeeds(world, "deprovision --abandon --stuck --older-than 0s -y --operator example"),
  ).toContain("/orders");
  expect((await world.api.get(TOPIC, "orders")).metadata.finalizers).toEqual([FOREIGN]);
  expect(await succeeds(world, "get orphans")).toMatch(/photos .*bucket/);
  expect(await succeeds(world, "describe orphan photos")).toContain("Delete it where Example Cloud made it");

  // A later release of the operator serves the kind in another version.
  operators[operators.length - 1] = {
    ...example,
    matcher: { ...example.matcher, match: (found) => example.matcher.match({ ...found, version: "v2" }) },
  };
  expect(await succeeds(world, "describe orphan photos")).toContain("Delete it where Example Cloud made it");
});

test("a cluster without the operator is asked only for its list of APIs", async ({ world }) => {
  await world.registerBroker();
  await world.givenInstance("db");
  const requestsOf = async (args) => {
    const proxy = await world.proxy();
    await succeeds(world, args, { kubeconfig: proxy.kubeconfig });
    // A watch may be called off before it is sent.
    const sent = proxy.requests.flatMap(({ method, path, isWatch }) => (isWatch ? [] : `${method} ${path}`));
    return (sent.includes("GET /apis") ? sent : [...sent, "GET /apis"]).sort();
  };
  const lines = ["get brokers", "wait db", "doctor", "deprovision db --abandon --dry-run"];
  const before = await Promise.all(lines.map(requestsOf));

  // The other tests' kinds outlive them, so this one looks for a group that none installs.
  const apis = (served) => served.filter((api) => api.startsWith("absent.example.com/"));
  register(world, { ...example, matcher: { ...example.matcher, apis } });

  expect(await Promise.all(lines.map(requestsOf))).toEqual(before);
});

test("steps change another object, wait for it, and call a platform; dry runs do none of it", async ({
  world,
}) => {
  const calls = [];
  let isPlatformDown = true;
  const send = async () => {
    calls.push("detach");
    if (isPlatformDown) throw new Failure("the platform is down");
  };
  const ref = { kind: coreKinds.configMap, namespace: world.namespace, name: "parent" };
  const isPaused = (parent) => parent?.data?.state === "paused";
  const abandon = async (bucket, reader) => {
    const parent = await reader.find(ref);
    if (annotationOf(parent, "pause") === undefined) {
      const pause = { op: "add", path: "/metadata/annotations", value: { pause: "true" } };
      return patchStep(ref.kind, parent, "pause its parent", [pause]);
    }
    if (!isPaused(parent))
      return { action: "wait", for: "its parent to pause", until: { ref, holds: isPaused } };
    if (calls.length < 2) return { action: "call", does: "detach it at the platform", send };
    return example.abandon(bucket, reader);
  };
  await install(world, { ...example, abandon });
  await create(world, BUCKET, "photos");
  await world.api.create("configMap", { metadata: { name: "parent" } });
  const line = "deprovision bucket/photos --abandon -y";
  const dryRunsChangeNothing = async () => {
    const [proxy, before] = [await world.proxy(), [...calls]];
    for (const mode of ["client", "server"])
      await succeeds(world, `${line} --dry-run=${mode}`, { kubeconfig: proxy.kubeconfig });
    expect([proxy.requests.filter(isRealWrite), calls]).toEqual([[], before]);
  };

  await dryRunsChangeNothing();
  const proxy = await world.proxy();
  const running = fails(world, line, 1, { kubeconfig: proxy.kubeconfig });
  await eventually("a watch of the parent", () =>
    proxy.requests.some(({ isWatch, path }) => isWatch && path.endsWith("/configmaps")),
  );
  expect((await world.api.get("configMap", "parent")).metadata.annotations).toEqual({ pause: "true" });
  expect(calls).toEqual([]);
  await world.api.patch("configMap", "parent", { data: { state: "paused" } });
  expect(await running).toContain("the platform is down");
  expect([calls.length, (await world.api.get(BUCKET, "photos")).metadata.finalizers]).toEqual([1, OWN]);

  await dryRunsChangeNothing();
  isPlatformDown = false;
  expect(await succeeds(world, line)).toContain(`${PHOTOS} abandoned`);
  expect([calls.length, await world.api.get(BUCKET, "photos")]).toEqual([2, undefined]);
});
