// What a real API server's answers mean. CI runs this on the oldest Kubernetes as well as the newest.

import { expect } from "vitest";
import { NotInstalled } from "../../src/k8s/errors.ts";
import { coreKinds, refOf } from "../../src/k8s/objects.ts";
import { unchanged } from "../../src/k8s/patch.ts";
import { test } from "../support/world.ts";
import { failureOf, open } from "./support.ts";

const { configMap, secret } = coreKinds;
const instances = {
  group: "servicecatalog.k8s.io",
  version: "v1beta1",
  kind: "ServiceInstance",
  plural: "serviceinstances",
  namespaced: true,
};
const refusalOf = async (promise) => (await failureOf(promise)).reason;

test("tells each refusal from the others", async ({ world }) => {
  const { cluster } = await open({ kubeconfig: world.kubeconfig });
  const metadata = { name: "a", namespace: world.namespace };
  const made = await cluster.create(secret, { metadata, data: { password: "aHVudGVyMg==" } });
  const address = refOf(secret, made);
  const label = (value) => ({ op: "add", path: "/metadata/labels", value });

  const labelled = await cluster.patch(address, [...unchanged(made), label({ a: "b" })]);
  expect(await refusalOf(cluster.patch(address, unchanged(made)))).toBe("conflict");
  expect(
    await refusalOf(cluster.patch(address, [{ op: "test", path: "/metadata/finalizers/0", value: "x" }])),
  ).toBe("conflict");
  expect(await refusalOf(cluster.delete(address, { uid: "another" }))).toBe("conflict");
  expect(await refusalOf(cluster.patch(address, [...unchanged(labelled), label({ "a b": "c" })]))).toBe(
    "invalid",
  );
  const undecodable = await failureOf(cluster.patch(address, [label(3)]));
  expect([undecodable.reason, undecodable.message]).toEqual([
    "invalid",
    expect.not.stringContaining("aHVudGVyMg"),
  ]);

  expect(await refusalOf(cluster.create(secret, { metadata }))).toBe("already-exists");
  expect(await refusalOf(cluster.create(secret, { metadata: { name: "a", namespace: "absent" } }))).toBe(
    "namespace-missing",
  );
  expect(await refusalOf(cluster.patch({ ...address, name: "absent" }, {}))).toBe("not-found");
  expect(await cluster.get({ ...address, kind: instances })).toBeUndefined();
  for (const kind of [
    { ...instances, group: "absent.test" },
    { ...instances, group: "apps", version: "v1" },
  ]) {
    await expect(cluster.get({ ...address, kind })).rejects.toBeInstanceOf(NotInstalled);
    await expect(cluster.delete({ ...address, kind }, { uid: "u" })).rejects.toBeInstanceOf(NotInstalled);
  }
  expect(await cluster.servedApis()).toContain("servicecatalog.k8s.io/v1beta1");

  const [bare] = await cluster.list(secret, { namespace: world.namespace, metadataOnly: true });
  expect(bare).toEqual({ apiVersion: "v1", kind: "Secret", metadata: labelled.metadata });
  expect(await cluster.get(address, { metadataOnly: true })).toEqual(bare);
});

test("names the webhook that denies a write or is down", async ({ world }) => {
  const { cluster } = await open({ kubeconfig: world.kubeconfig });
  const binding = { ...instances, kind: "ServiceBinding", plural: "servicebindings" };
  const wrong = {
    metadata: { name: "a", namespace: world.namespace },
    spec: { instanceRef: { name: "Not a name" } },
  };
  const webhook = expect.stringContaining("servicecatalog");
  expect(await failureOf(cluster.create(binding, wrong))).toMatchObject({ reason: "denied", webhook });
  await world.webhook.stop();
  expect(await failureOf(cluster.create(binding, wrong))).toMatchObject({ reason: "webhook-down", webhook });
});

test("a delete says whether the object is gone, and a dry run changes nothing", async ({ world }) => {
  const { cluster } = await open({ kubeconfig: world.kubeconfig });
  const metadata = { name: "held", namespace: world.namespace, finalizers: ["example.test/hold"] };
  await cluster.create(configMap, { metadata }, { dryRun: true });
  const held = await cluster.create(configMap, { metadata });
  const [address, { uid }] = [refOf(configMap, held), held.metadata];
  await cluster.patch(address, { data: { a: "b" } }, { dryRun: true });
  await cluster.delete(address, { uid, dryRun: true });
  expect(await cluster.get(address)).toEqual(held);

  expect(await cluster.delete(address, { uid })).toHaveProperty("metadata.deletionTimestamp");
  await world.api.delete("namespace", world.namespace);
  const late = () =>
    cluster
      .create(configMap, { metadata: { ...metadata, name: "late" } }, { dryRun: true })
      .catch((error) => error.reason);
  await expect.poll(late).toBe("namespace-terminating");
  await cluster.patch(address, { metadata: { finalizers: null } });
  expect(await cluster.delete(address, { uid })).toBeUndefined();
});

test("pages through a list, and follows it with all rights or few", async ({ world }) => {
  const { namespace } = world;
  const { cluster } = await open({ kubeconfig: world.kubeconfig });
  const names = Array.from({ length: 30 }, (_, index) => `c${index + 10}`);
  await Promise.all(names.map((name) => cluster.create(configMap, { metadata: { name, namespace } })));
  const ours = ({ metadata }) => (metadata.namespace === namespace ? metadata.name : undefined);
  expect(await cluster.collect(configMap, { displayOnly: true }, ours)).toEqual(names);

  const getter = await world.userWith([{ apiGroups: [""], resources: ["configmaps"], verbs: ["get"] }]);
  const limited = (await open({ kubeconfig: getter })).cluster;
  expect(await refusalOf(limited.list(configMap))).toBe("forbidden");
  expect(await limited.whoAmI()).toMatch(/^system:serviceaccount:default:user-/);
  for (const [watcher, name] of [
    [cluster, "c10"],
    [limited, "c11"],
  ]) {
    const seen = [];
    const stop = new AbortController();
    for await (const { type, object } of watcher.listWatch(
      configMap,
      { namespace, fieldSelector: `metadata.name=${name}` },
      stop.signal,
    )) {
      seen.push(type);
      if (type === "listed") await world.api.patch("configMap", name, { data: { a: "b" } });
      else if (type === "changed") await cluster.delete(refOf(configMap, object), object.metadata);
      else stop.abort();
    }
    expect(seen).toEqual(["listed", "changed", "deleted"]);
  }
});
