import { describe, expect } from "vitest";
import { CF_NAMESPACE, CF_PREFIX, prefixed } from "../../../../sandbox/operators/cf/conventions.ts";
import { CF } from "../../../../sandbox/operators/crds.ts";
import { hasReason } from "../../../support/world.ts";
import {
  deletions,
  fails,
  givenCf,
  givenCfBinding,
  givenClusterSpace,
  givenSpace,
  isUp,
  passesUntil,
  passwordIn,
  refuses,
  succeeds,
  svcat,
  test,
} from "../fixtures.ts";

const OWNER = `${CF_PREFIX}/owner`;
const ROTATING = prefixed({ "rotate-on-instance-change": "true", "rotate-on-parameter-change": "true" });

const orphans = async (world) => JSON.parse(await succeeds(world, "get orphans -A -o json")).items.length;

/** One whole pass that began after now. */
async function onePass(world, cf, kind, name) {
  const { uid } = (await world.api.get(kind, name)).metadata;
  const passes = () => cf.platform.requests.filter(({ url }) => url.search.includes(uid)).length;
  const before = passes();
  await passesUntil(world, kind, name, () => passes() > before + 2);
}

describe("adoption by GUID", () => {
  test("takes the recorded service and key among namesakes, and the broker hears nothing", async ({
    world,
    cf,
  }) => {
    const { platform } = cf;
    const namespace = await world.newNamespace();
    for (const where of [world.namespace, namespace]) {
      await world.api.create("secret", {
        metadata: { name: "p", namespace: where },
        stringData: { k: '{"b":"<é>"}' },
      });
    }
    const spec = { parameters: { size: 2 }, parametersFrom: [{ secretKeyRef: { name: "p", key: "k" } }] };
    await givenCf(
      world,
      "db",
      { annotations: prefixed({ "recreate-on-creation-failure": "true" }) },
      "dev",
      spec,
    );
    await givenCfBinding(world, "app", "db", { annotations: ROTATING });
    const password = await passwordIn(world, "app");
    const service = platform.named("instance/db");
    const strangers = [platform.given("instance", "db", "other")];
    strangers.push(platform.given("binding", "app", strangers[0].id));
    await succeeds(world, "deprovision db --abandon --cascade -y");
    expect(await succeeds(world, "describe orphan db")).toContain(
      `cf curl -X DELETE /v3/service_instances/${service.id}`,
    );

    const there = `-n ${namespace} --from-namespace ${world.namespace}`;
    expect(await refuses(world, `adopt db ${there}`)).toContain("space/dev does not exist");
    await givenSpace(world, "dev", { guid: "space-guid" }, namespace);
    await succeeds(world, `adopt db ${there} --dry-run=server`);
    expect(platform.requests.filter(({ method }) => method === "PATCH")).toEqual([]);

    platform.latency = 30;
    expect(await svcat(world, `adopt db ${there}`)).toMatchObject({
      code: 0,
      stderr: expect.not.stringMatching(/warn/i),
    });
    expect(await succeeds(world, `adopt db ${there}`)).toContain("adopted already");
    await succeeds(world, `adopt binding/app ${there} --name renamed`);
    const instance = await world.api.get(CF.instance, "db", { namespace });
    expect(instance).toMatchObject({ spec, status: { serviceInstanceGuid: service.id } });
    expect(instance.metadata.annotations).toEqual({ "kubectl-svcat/adopted": "true" });
    const inNew = { api: world.api.in(namespace) };
    expect((await inNew.api.get(CF.binding, "renamed")).metadata.annotations).toMatchObject(ROTATING);
    await onePass(inNew, cf, CF.binding, "renamed");
    await onePass(inNew, cf, CF.instance, "db");

    expect(await passwordIn(world, "app", namespace)).toBe(password);
    expect(platform.calls).toEqual({ create: ["instance/db", "binding/app"], update: [], delete: [] });
    expect(strangers.map(({ metadata }) => metadata.labels)).toEqual([{}, {}]);
    expect(await orphans(world)).toBe(0);
    expect(await refuses(world, `set retry-policy instance/db -n ${namespace} --recreate`)).toContain(
      "may hold data",
    );
  });

  test("creates nothing for what is gone, taken, elsewhere or broken", async ({
    world,
    cf: { platform },
  }) => {
    await givenCf(world, "db");
    await givenCfBinding(world, "app", "db");
    await succeeds(world, "unbind --name app --abandon -y");
    await world.untilGone("secret", "app");
    const [service, key] = [platform.named("instance/db"), platform.named("binding/app")];
    key.last = { type: "delete", state: "failed" };
    expect(await refuses(world, "adopt binding/app")).toContain("make other credentials");
    await world.api.create("secret", { metadata: { name: "app" } });
    expect(await refuses(world, "adopt binding/app")).toContain("is not this binding's");

    await succeeds(world, "deprovision db --abandon -y");
    const original = structuredClone(service);
    for (const [change, expected] of [
      [{ parent: "other" }, "belongs to the space other"],
      [{ metadata: { labels: { [OWNER]: "elsewhere" } } }, "taken by another object"],
      [{ last: { type: "delete", state: "in progress" } }, "is deleting"],
      [{ last: { type: "create", state: "failed" } }, "never make it work"],
      [{ id: "a-stranger-of-that-name" }, "no longer exists"],
    ]) {
      Object.assign(service, original, change);
      expect(await refuses(world, "adopt db")).toContain(expected);
    }
    platform.isDown = true;
    expect(await refuses(world, "adopt db")).toContain(`the Cloud Foundry API at ${platform.url}`);
    expect(await orphans(world)).toBe(2);
  });

  test("keeps the credentials of bindings that rotate with the instance; an update says that it does not", {
    tags: ["long"],
  }, async ({ world, cf }) => {
    await givenCf(world, "db");
    await givenCfBinding(world, "app", "db", { annotations: ROTATING });
    const password = await passwordIn(world, "app");
    await succeeds(world, "deprovision db --abandon -y");
    await succeeds(world, "adopt db");
    await onePass(world, cf, CF.binding, "app");
    const { annotations } = (await world.api.get(CF.binding, "app")).metadata;
    expect(annotations).toEqual({ ...ROTATING, touched: expect.any(String) });

    await succeeds(world, "unbind --name app --abandon --keep-secret -y");
    expect(await refuses(world, "bind db --name app --secret-name other")).toContain("would delete it");
    expect(await svcat(world, "adopt binding/app")).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("binding/app is NOT retained: deleting it revokes its credentials"),
    });
    await onePass(world, cf, CF.binding, "app");
    expect([await passwordIn(world, "app"), cf.platform.accepts(password)]).toEqual([password, true]);

    const warning = expect.stringContaining("revokes the credentials of binding/app");
    expect(await svcat(world, "update instance db -p a=1 --dry-run")).toMatchObject({
      code: 0,
      stderr: warning,
    });
    expect(await svcat(world, "update instance db -p a=1 --wait")).toMatchObject({
      code: 0,
      stderr: warning,
    });
    expect((await svcat(world, "update instance db -p a=1")).stderr).not.toContain("revokes");
    await passesUntil(world, CF.binding, "app", () => !cf.platform.accepts(password));
    expect(deletions(cf)).toEqual(["binding/app"]);
  });

  test("takes a ClusterSpace's service whose deletion failed, and one with no recorded GUID", async ({
    world,
    cf,
  }) => {
    const { platform } = cf;
    await givenClusterSpace(world, "dev", { guid: "other" });
    await givenCf(world, "db", {}, "dev", { spaceName: undefined, clusterSpaceName: "dev" });
    await givenCf(world, "quiet");
    await cf.pause();
    await world.api.patchStatus(CF.instance, "quiet", { serviceInstanceGuid: null });
    await succeeds(world, "deprovision db quiet --abandon -y");
    cf.resume();
    Object.assign(platform.named("instance/db"), {
      tags: ["sql"],
      last: { type: "delete", state: "failed" },
    });
    platform.named("instance/db").metadata.annotations = {};
    await succeeds(world, "adopt db");
    await succeeds(world, "adopt quiet");
    expect(platform.named("instance/db").tags).toEqual(["sql"]);
    expect(platform.calls).toEqual({ create: ["instance/db", "instance/quiet"], update: [], delete: [] });

    await succeeds(world, "deprovision clusterspace/dev --abandon -y");
    const finalizers = async (namespace) =>
      (await world.api.get("secret", "dev-auth", { namespace })).metadata.finalizers;
    expect([await finalizers(CF_NAMESPACE), await finalizers(world.namespace)]).toEqual([
      undefined,
      [expect.any(String)],
    ]);
    expect(await orphans(world)).toBe(0);
  });

  test("a label that is turned down leaves nothing, and one whose answer is lost is taken up again", async ({
    world,
    cf,
  }) => {
    const { platform } = cf;
    await givenCf(world, "db");
    await succeeds(world, "deprovision db --abandon -y");
    const isPatch = ({ method }) => method === "PATCH";
    const answerPatch = (status) => {
      platform.intercept = (request) =>
        isPatch(request) ? { status, body: { errors: [{ detail: "no" }] } } : undefined;
    };
    await cf.pause();
    expect(await fails(world, "adopt db --timeout 500ms", 4)).toContain("the operator to see it");
    expect([await world.api.list(CF.instance), platform.requests.filter(isPatch)]).toEqual([[], []]);
    cf.resume();

    answerPatch(403);
    expect(await fails(world, "adopt db")).toMatch(/taken away again.*HTTP 403: no/);
    expect(await world.api.list(CF.instance)).toEqual([]);

    answerPatch(502);
    await fails(world, "adopt db");
    expect(await refuses(world, "deprovision db")).toContain("adoption is not finished");
    expect(await svcat(world, "doctor")).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("same adopt command"),
    });
    platform.intercept = undefined;
    await cf.restart();
    await succeeds(world, "adopt db");
    expect(isUp(await world.api.get(CF.instance, "db"))).toBe(true);
    expect(platform.calls).toEqual({ create: ["instance/db"], update: [], delete: [] });
  });

  test("never sets the operator looking for what may not exist", async ({ world, cf }) => {
    await givenCf(world, "kept");
    await world.api.patch(CF.instance, "kept", {
      metadata: { annotations: prefixed({ "adopt-cf-resources": "adopt" }) },
    });
    expect(await refuses(world, "deprovision kept")).toContain("adopt-cf-resources-");

    cf.platform.faults.create = { how: "rejected" };
    await givenCf(world, "db", { wait: false });
    await world.until(CF.instance, "db", hasReason("Error"));
    await succeeds(world, "deprovision db --abandon -y");
    expect(await refuses(world, "adopt db")).toContain("not known to exist");
  });
});

test("without the credentials, adoption goes by name: it warns first, and leaves nothing if it fails", {
  tags: ["long"],
}, async ({ world, cf }) => {
  const { platform } = cf;
  const names = ["db", "twice", "swapped", "gone"];
  await Promise.all(names.map((name) => givenCf(world, name)));
  await succeeds(world, `deprovision ${names.join(" ")} --abandon -y`);
  const kubeconfig = await world.userWith([
    { apiGroups: ["cf.cs.sap.com"], resources: ["*"], verbs: ["*"] },
    { apiGroups: [""], resources: ["configmaps", "namespaces"], verbs: ["*"] },
  ]);
  const adopted = await svcat(world, "adopt db", { kubeconfig });
  expect(adopted).toMatchObject({ code: 0, stderr: expect.stringMatching(/by its name.*operator crashes/s) });
  expect((await world.api.get(CF.instance, "db")).metadata.annotations).toEqual({
    "kubectl-svcat/adopted": "true",
  });

  platform.given("instance", "twice", "other");
  expect(await fails(world, "adopt twice", 1, { kubeconfig })).toContain("found multiple");
  platform.services.delete(platform.named("instance/swapped"));
  const stranger = platform.given("instance", "swapped", "other");
  expect(await fails(world, "adopt swapped", 1, { kubeconfig })).toContain(
    `tied the object to ${stranger.id}`,
  );
  platform.services.delete(platform.named("instance/gone"));
  await fails(world, "adopt gone --timeout 2s", 4, { kubeconfig });
  expect(await cf.takeCrashes()).not.toEqual([]);
  expect((await world.api.list(CF.instance)).map(({ metadata }) => metadata.name)).toEqual(["db"]);
  expect(await orphans(world)).toBe(3);
});
