import { expect } from "vitest";
import { conditionOf, hasReason, isReady } from "../../support/conditions.ts";
import { otherCatalog } from "../../support/provisioning.ts";
import type { Scenarios, Scene } from "../scene.ts";
import { givenBroker, givenOrphan, gone, noLonger, ready } from "../support.ts";

/** Runs a command that gets no further than creating its instance, as when it is killed. */
async function cutShort({ world, run, kubeconfigFor }: Scene, line: string) {
  const proxy = await world.proxy();
  proxy.intercept(({ method, path }) =>
    method === "PATCH" && path.includes("/serviceinstances/") ? { status: 400 } : undefined,
  );
  expect((await run(line, { kubeconfig: kubeconfigFor({ server: proxy.url }) })).code).toBe(1);
}

export const scenarios: Scenarios = {
  "an orphan is looked for, taken back or closed": async (scene) => {
    const { world, follow, prepare, run } = scene;
    const broker = await givenBroker(world);
    const other = await world.newNamespace();
    await Promise.all(["moved", "back", "kept", "purged", "closed"].map((name) => givenOrphan(scene, name)));
    await follow(`get orphans -n ${other}`, "To see them all", /^moved /m);
    await follow("describe orphan nothing-like-it", "See what there is", /^moved /m);
    await follow(`adopt moved -n ${other}`, "There is one in", () =>
      world.until("instance", "moved", isReady, { namespace: other }),
    );
    await follow("purge orphan kept --dry-run", "To keep it instead", ready(world, "instance", "kept"));
    await follow("adopt back --name kept", "Look at the one", /Name: +kept/);
    await follow("describe orphan back", "To take it back", ready(world, "instance", "back"));
    await follow("describe orphan purged", "the broker delete it", () => broker.expectCalls("deprovision"));
    await follow("describe orphan closed", "To close the record", async () =>
      expect((await run("get orphans -A -o name")).stdout).toBe(""),
    );

    const { spec } = await world.givenInstance("live");
    await follow(
      `adopt twin --external-id ${spec.externalID} --plan plan/acme-mysql/basic --operator service-catalog`,
      "Look at it",
      spec.externalID,
    );
    await world.givenBinding("app", "live");
    await prepare("deprovision live --abandon -y");
    await follow(
      "doctor binding/app",
      "Bring the instance back",
      noLonger(scene, "is gone", "doctor binding/app"),
    );
    await prepare("unbind --name app --abandon -y");
    await prepare("deprovision live --abandon -y");
    await follow("purge orphan binding/app -y", "by hand", "service_bindings");
  },

  "an orphan's operator is unknown": async (scene) => {
    const { world, follow } = scene;
    await givenBroker(world);
    await givenOrphan(scene, "db");
    const ledger = world.api.in("svcat-ledger");
    const [{ metadata, data }] = (await ledger.list("configMap")).filter(({ data }) => data["record.json"]);
    const known = JSON.parse(data["record.json"]);
    const object = { ...known.object, apiVersion: "future.example.com/v1" };
    const record = { ...known, object, operator: "future", revision: 99 };
    await ledger.patch("configMap", metadata.name, { data: { "record.json": JSON.stringify(record) } });
    await follow("adopt db", "See its record", "future");
  },

  "an adoption or a purge was cut short": async (scene) => {
    const { world, follow, run } = scene;
    const broker = await givenBroker(world);
    const [, , saved] = await Promise.all(["old", "junk", "saved"].map((name) => givenOrphan(scene, name)));
    await cutShort(scene, "adopt old --name new");
    const touched = await run("touch instance new");
    await follow("doctor instance/new", "Run the same command again", ready(world, "instance", "new"));
    await follow(touched, "Run the same adopt command again", "instance/new");
    await cutShort(scene, "purge orphan junk -y");
    await follow("doctor", "Run the same command again", () => broker.expectCalls("deprovision"));
    await cutShort(scene, "purge orphan saved -y");
    await follow("adopt saved", "To call the purge off", noLonger(scene, "unfinished"));
    expect(broker.holds(saved.spec.externalID)).toBe(true);

    // What is left when the broker fails the call, and nobody is there to take the object away.
    await givenOrphan(scene, "shaky");
    await cutShort(scene, "adopt shaky --name stalled");
    await world.until("instance", "stalled", hasReason("ErrorWithParameters"));
    await world.api.patch("instance", "stalled", { metadata: { finalizers: null } });
    broker.answer({ provision: 500 });
    await world.api.patch("instance", "stalled", { spec: { parametersFrom: null } });
    await world.until("instance", "stalled", ({ status }) => status?.orphanMitigationInProgress);
    await follow("set deletion-policy instance/stalled delete", "See what it is doing", "would DELETE");
    const refused = await run("retry instance/stalled");
    const doctor = await run("doctor instance/stalled");
    broker.answer({});
    await follow(doctor, "adopt it again", ready(world, "instance", "stalled"));
    await follow(refused, "adopt it again", "instance/stalled");
  },

  "the controller gives up on a purge": async (scene) => {
    const { world, follow, prepare, run } = scene;
    const broker = await givenBroker(world);
    broker.allow("deprovision");
    const { metadata, spec } = await givenOrphan(scene, "db");
    broker.answer({ deprovision: 500 });
    const purging = run("purge orphan db -y");
    const name = `purge-${metadata.uid}`;
    await world.until("instance", name, hasReason("DeprovisionCallFailed"));
    await world.controller.pause();
    await world.api.patchStatus("instance", name, { deprovisionStatus: "Failed" });
    const refused = await purging;
    world.controller.resume();
    broker.answer({});
    await follow(refused, "start the deletion again", gone(world, "instance", name));
    await prepare("purge orphan db -y");
    expect(broker.holds(spec.externalID)).toBe(false);
  },

  "a broker is broken, or gone": async (scene) => {
    const { world, follow, prepare, run } = scene;
    const auth = { username: "admin", password: "hunter2" };
    const local = { scope: "namespace" } as const;
    const broker = await givenBroker(world, { ...local, auth });
    await givenBroker(world, { catalog: otherCatalog() });
    await Promise.all([world.givenInstance("db", local), givenOrphan(scene, "lost", local)]);

    await world.api.delete("secret", "acme-auth");
    await prepare("sync broker acme --scope namespace");
    await world.until("broker", "acme", (object) => conditionOf(object).status === "False");
    await follow("adopt lost", "Fix it first", "acme-auth");
    const fill = { USERNAME: auth.username, PASSWORD: auth.password };
    await follow("doctor", "Restore the Secret", () => world.relist("acme", local), { fill });

    // Its classes stay, as they do until the garbage collector has come by.
    await world.controller.pause();
    await world.api.patch("broker", "acme", { metadata: { finalizers: null } });
    await world.api.request("DELETE", `${world.api.path("broker", "acme")}?propagationPolicy=Orphan`);
    await world.untilGone("broker", "acme");
    await follow("adopt lost", "See what is there", "acme");
    for (const kind of ["plan", "class"]) {
      for (const { metadata } of await world.api.list(kind)) await world.api.delete(kind, metadata.name);
    }
    await follow("update instance db --plan premium", "See what is on offer", "zeta-sql");
    const [adopt, doctor] = [await run("adopt lost"), await run("doctor instance/db")];
    world.controller.resume();

    // Neither knows the broker's login, and both say to add it.
    const add = ["--basic-secret", "acme-auth"];
    await follow(adopt, "Register the broker", ready(world, "broker", "acme"), { add });
    await follow(doctor, "Register it again", () => prepare("adopt lost"), { add });
    expect(broker.services.byId.size).toBe(2);
  },
};
