import { expect } from "vitest";
import { condaTool } from "../../../sandbox/tools.ts";
import {
  FINALIZER,
  finalizersOf,
  killAfter,
  openRecords,
  recorded,
  succeed,
  withoutFinalizer,
} from "../../support/retention.ts";
import { hasReason, isReady, test } from "../../support/world.ts";

const requested = { "kubectl-svcat/deletion-policy": "retain" };

test("an annotation alone protects nothing, and is shown as such", async ({ world }) => {
  const broker = await world.registerBroker();
  const { spec } = await world.givenInstance("asked", { annotations: requested });
  await world.givenInstance("kept");
  await succeed(world, "set deletion-policy instance/kept retain");

  const [list, asked, kept, doctor] = await Promise.all(
    ["get instances", "describe instance asked", "describe instance kept", "doctor"].map((args) =>
      world.svcat(args),
    ),
  );
  expect(list.stdout).toMatch(/^asked .*retain requested, NOT in force/m);
  expect(list.stdout).toMatch(/^kept .*retain(?! requested)/im);
  expect(asked.stdout).toContain("retain requested, NOT in force");
  expect(kept.stdout).not.toContain("NOT in force");
  expect(doctor.stdout).toMatch(/asked[\s\S]*NOT in force/);
  expect(doctor.stdout).not.toContain("kept");

  const manifests = ["asked", "kept"].map((name) =>
    JSON.stringify({
      apiVersion: "servicecatalog.k8s.io/v1beta1",
      kind: "ServiceInstance",
      metadata: { name, annotations: requested },
      spec: { clusterServiceClassExternalName: "acme-mysql" },
    }),
  );
  const { stderr } = await succeed(world, "resolve", { stdin: manifests.join("\n---\n") });
  expect(stderr).toMatch(/instance\/asked: retain requested, NOT in force[\s\S]*instance\/kept is retained/);

  await world.api.delete("instance", "asked");
  await broker.expectCalls("deprovision");
  expect(broker.holds(spec.externalID)).toBe(false);
});

test("retention holds against deprovision, kubectl delete and deleting the namespace", async ({ world }) => {
  const broker = await world.registerBroker();
  const doomed = await world.newNamespace();
  const instances = await Promise.all([
    world.givenInstance("db"),
    world.givenInstance("cache"),
    world.givenInstance("queue", { namespace: doomed }),
  ]);
  await world.givenBinding("app", "db");
  await world.api.patch("instance", "cache", { metadata: { finalizers: ["example.com/backup", FINALIZER] } });

  const [db] = await Promise.all(
    ["instance/db retain", "instance cache retain", `instance/queue retain -n ${doomed}`].map((words) =>
      succeed(world, `set deletion-policy ${words}`),
    ),
  );
  expect(db.stdout).toBe("instance/db deletion policy set to retain\n");
  expect(db.stderr).toMatch(/warning: .*binding\/app/i);
  expect(db.stderr).toContain(instances[0].spec.externalID);
  expect(finalizersOf(await world.api.get("instance", "cache"))).toEqual(["example.com/backup"]);
  expect((await openRecords(world)).map(({ action }) => action)).toEqual([
    "retained",
    "retained",
    "retained",
  ]);
  expect((await world.svcat("get orphans -A")).stdout).toBe("");

  const deprovision = await succeed(world, "deprovision db --wait --cascade");
  expect(deprovision.stdout).toMatch(/instance\/db retained/);
  expect(deprovision.stdout).not.toMatch(/instance\/db deleted/);
  await world.api.patch("instance", "cache", withoutFinalizer);
  expect((await world.kubectl("delete serviceinstances.servicecatalog.k8s.io cache")).code).toBe(0);
  await world.api.delete("namespace", doomed);
  await world.untilGone("instance", "queue", { namespace: doomed });

  await broker.expectCalls("unbind");
  expect(instances.map(({ spec }) => broker.holds(spec.externalID))).toEqual([true, true, true]);
  const orphans = (await succeed(world, "get orphans -A")).stdout;
  for (const name of ["db", "cache", "queue"]) expect(orphans).toMatch(new RegExp(`\\b${name}\\b`));
});

test("retention holds against helm upgrade and helm uninstall", async ({ world }) => {
  const [broker, helm] = await Promise.all([
    world.registerBroker(),
    condaTool("helm", "kubernetes-helm=3.19.0"),
  ]);
  const instance = (name) =>
    JSON.stringify({
      apiVersion: "servicecatalog.k8s.io/v1beta1",
      kind: "ServiceInstance",
      metadata: { name, labels: { revision: "r{{ .Release.Revision }}" } },
      spec: { clusterServiceClassExternalName: "acme-mysql", clusterServicePlanExternalName: "basic" },
    });
  world.file("chart/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0\n");
  world.file("chart/templates/instances.yaml", `${instance("kept")}\n---\n${instance("lost")}\n`);
  expect(await world.run(helm, "install shop ./chart")).toMatchObject({ code: 0 });
  const [kept, lost] = await Promise.all(
    ["kept", "lost"].map((name) => world.until("instance", name, isReady)),
  );
  await broker.expectCalls("provision", "provision");

  await succeed(world, "set deletion-policy instance/kept retain");
  expect(await world.run(helm, "upgrade shop ./chart")).toMatchObject({ code: 0 });
  expect(await world.run(helm, "uninstall shop")).toMatchObject({ code: 0 });

  const [call] = await broker.expectCalls("deprovision");
  expect(call.instanceId).toBe(lost.spec.externalID);
  expect(await world.api.get("instance", "kept")).toBeUndefined();
  expect(broker.holds(kept.spec.externalID)).toBe(true);
});

test("the record comes first, a rerun finishes, and going back closes it", async ({ world }) => {
  const broker = await world.registerBroker();
  await world.givenInstance("db");
  const retain = "set deletion-policy instance/db retain";
  expect(await recorded(world, `${retain} --dry-run`)).toMatchObject({
    code: 0,
    stdout: "instance/db deletion policy set to retain (dry run)\n",
    writes: [],
  });

  await killAfter(world, retain, ({ path }) => path.endsWith("/configmaps"));
  expect(finalizersOf(await world.api.get("instance", "db"))).toEqual([FINALIZER]);
  await succeed(world, retain);
  expect((await succeed(world, retain)).stdout).toBe("instance/db deletion policy is already retain\n");
  expect(await openRecords(world)).toHaveLength(1);

  await killAfter(world, "set deletion-policy instance/db delete", () => true);
  expect(finalizersOf(await world.api.get("instance", "db"))).toEqual([FINALIZER]);
  await succeed(world, "set deletion-policy instance/db delete");
  expect(await openRecords(world)).toEqual([]);
  await world.api.delete("instance", "db");
  await broker.expectCalls("deprovision");
});

test("of opposite policies set at once, retain is never left without its record", async ({ world }) => {
  await world.registerBroker();
  await world.givenInstance("db");
  await succeed(world, "set deletion-policy instance/db retain");
  const proxy = await world.proxy();
  let otherRun: Promise<unknown> | undefined;
  proxy.intercept(async ({ path }) => {
    if (!path.includes("/configmaps/")) return;
    otherRun ??= succeed(world, "set deletion-policy instance/db retain");
    await otherRun;
  });
  await succeed(world, "set deletion-policy instance/db delete", { kubeconfig: proxy.kubeconfig });
  expect(finalizersOf(await world.api.get("instance", "db"))).toEqual([]);
  expect(await openRecords(world)).toHaveLength(1);
});

test("the finalizer is not put back where it would set off a deletion", async ({ world }) => {
  const broker = await world.registerBroker();
  broker.seed("kept-1");
  broker.answer({ provision: 500 });
  const spec = { parametersFrom: [{ secretKeyRef: { name: "absent", key: "hold" } }] };
  await world.givenInstance("db", { externalID: "kept-1", spec, wait: false });
  await world.until("instance", "db", hasReason("ErrorWithParameters"));
  await world.api.patch("instance", "db", { ...withoutFinalizer, spec: { parametersFrom: null } });
  await world.until("instance", "db", ({ status }) => status?.orphanMitigationInProgress);

  const refused = await recorded(world, "set deletion-policy instance/db delete");
  expect(refused).toMatchObject({ code: 1, stdout: "", writes: [] });
  expect(refused.stderr).toContain("instance/db stays retained");
  expect(await recorded(world, "retry instance/db")).toMatchObject({ code: 1, writes: [] });
  await broker.expectCalls("provision");

  // By hand, it does.
  broker.allow("provision", "deprovision");
  await world.api.patch("instance", "db", { metadata: { finalizers: [FINALIZER] } });
  await expect.poll(() => broker.holds("kept-1")).toBe(false);
});

test("nothing is written while the provision call is out", async ({ world }) => {
  const broker = await world.registerBroker();
  broker.answer({ provision: "hang" });
  const proxy = await world.proxy();
  const through = { kubeconfig: proxy.kubeconfig };
  const provision = world.start(
    "provision db --class acme-mysql --plan basic --deletion-policy retain",
    through,
  );
  await world.until("instance", "db", hasReason("ProvisionRequestInFlight"));

  const impatient = await Promise.all([
    world.svcat("set deletion-policy instance/db retain --timeout 200ms", through),
    world.svcat("set deletion-policy instance/db delete --timeout 200ms", through),
    world.svcat("set retry-policy instance/db --max-retries 1 --timeout 200ms", through),
  ]);
  expect(impatient.map(({ code }) => code)).toEqual([4, 4, 4]);
  expect(proxy.requests.filter(({ isWrite }) => isWrite).map(({ method }) => method)).toEqual(["POST"]);

  broker.answer({});
  expect(await provision.result).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("deletion policy set to retain"),
  });
  expect(finalizersOf(await world.api.get("instance", "db"))).toEqual([]);
  expect(await openRecords(world)).toHaveLength(1);
  await broker.expectCalls("provision");
});

test("what cannot be retained is refused, and leaves no record", async ({ world }) => {
  const broker = await world.registerBroker();
  await Promise.all([world.givenInstance("going"), world.givenInstance("db")]);
  await world.givenBinding("app", "going");
  await world.api.delete("instance", "going");
  broker.answer({ provision: 400 });
  const reader = await world.userWith([
    { resources: ["*"], verbs: ["get", "list"] },
    { apiGroups: [""], resources: ["configmaps", "namespaces"], verbs: ["*"] },
  ]);

  const [failed, going, binding, misspelt, forbidden] = await Promise.all([
    world.svcat("provision bad --class acme-mysql --plan basic --deletion-policy retain"),
    world.svcat("set deletion-policy instance/going retain"),
    world.svcat("set deletion-policy binding/app retain"),
    world.svcat("set deletion-policy instance/db Keep"),
    world.svcat("set deletion-policy instance/db retain", { kubeconfig: reader }),
  ]);
  expect([failed, going, binding, misspelt, forbidden].map(({ code }) => code)).toEqual([1, 1, 1, 2, 1]);
  expect(failed.stderr).toContain("NOT retained");
  expect(going.stderr).toContain("already scheduled for deletion");
  expect(binding.stderr).toContain("only an instance");
  expect(misspelt.stderr).toContain("retain or delete");
  expect(await openRecords(world)).toEqual([]);
  await broker.expectCalls("provision");
});
