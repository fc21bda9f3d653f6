import { randomUUID } from "node:crypto";
import { expect } from "vitest";
import { FINALIZER } from "../../sandbox/api/kinds.ts";
import { MYSQL_BASIC_ID, MYSQL_ID, MYSQL_PREMIUM_ID } from "../../sandbox/broker/catalog.ts";
import type { Json } from "../../sandbox/http.ts";
import type { TestBroker } from "../support/broker.ts";
import { deleteUntilGivenUp } from "../support/retention.ts";
import { hasReason, isFailed, isReady, REAL_CONTROLLER, type World } from "../support/world.ts";
import { abandon, after, all, alsoHeld, annotated, count, is, records } from "./checks.ts";
import { prepareWith } from "./in-process.ts";
import { FOREIGN, type Provider } from "./invariants.ts";
import type { Scenario } from "./trial.ts";

type Step = (world: World, broker: TestBroker) => Promise<unknown>;

const DEFAULT = "servicecatalog.kubernetes.io/is-default-plan";
const POLICY = "kubectl-svcat/retry-policy";

function providerOf(world: World, broker: TestBroker): Provider {
  broker.allow("provision", "update", "deprovision", "bind", "unbind");
  return {
    url: broker.url,
    kinds: ["instance", "binding", "clusterBroker"],
    settled: () => world.controller.settled(),
    services: () => [...broker.services.byId.keys()],
    logins: () => broker.services.bindings,
    deletions: () => broker.calls.filter(({ method }) => method === "DELETE").length,
    standsFor: ({ spec, ids }, id) => (spec?.externalID ?? ids?.binding_id ?? ids?.instance_id) === id,
  };
}

let registered: Json[] | undefined;

/** Registering costs more than most trials do, so it is done once and its objects are copied into etcd after that. */
async function registerBroker(world: World): Promise<TestBroker> {
  const lists = () =>
    Promise.all(["clusterBroker", "clusterClass", "clusterPlan"].map((kind) => world.api.list(kind)));
  if (registered === undefined || REAL_CONTROLLER) {
    const broker = await world.registerBroker();
    await world.controller.settled();
    registered = (await lists()).flat();
    for (const { metadata } of registered) delete metadata.resourceVersion;
    return broker;
  }
  const broker = await world.startBroker();
  // Under an old UID, the garbage collector might take a copy for what the last trial left.
  const copies = structuredClone(registered);
  const [owner] = copies;
  for (const { metadata } of copies) {
    metadata.uid = randomUUID();
    for (const reference of metadata.ownerReferences ?? []) reference.uid = owner.metadata.uid;
  }
  owner.spec.url = broker.url;
  await world.sandbox.etcd.put(copies);
  return broker;
}

/** A registered broker, then each step. */
function given(...steps: Step[]): Scenario["given"] {
  return async (world) => {
    const broker = await registerBroker(world);
    const provider = providerOf(world, broker);
    for (const step of steps) await step(world, broker);
    await provider.settled();
    return provider;
  };
}

const instance: Step = (world) => world.givenInstance("db");
const binding: Step = (world) => world.givenBinding("app", "db");
const backedUp: Step = (world) =>
  world.api.patch("instance", "db", [{ op: "add", path: "/metadata/finalizers/0", value: FOREIGN }]);
const basicIsDefault: Step = (world) =>
  world.api.patch("clusterPlan", MYSQL_BASIC_ID, { metadata: { annotations: { [DEFAULT]: "true" } } });
const abandoned = after("deprovision db --abandon -y");
const retained = after("set deletion-policy instance/db retain");

/** Deleted and refused. The controller then stays paused, since its own retries would pass for ours. */
const stuck =
  (...names: string[]): Step =>
  async (world, broker) => {
    broker.answer({ deprovision: 500 });
    for (const name of names) {
      await world.givenInstance(name);
      await world.api.delete("instance", name);
      await world.until("instance", name, hasReason("DeprovisionCallFailed"));
    }
    await world.controller.pause();
  };

const classless: Step = async (world) => {
  await world.api.delete("clusterBroker", "acme");
  await world.untilGone("clusterBroker", "acme");
  await world.untilGone("clusterClass", MYSQL_ID);
};

const failed =
  (kind: "instance" | "binding"): Step =>
  async (world, broker) => {
    broker.answer(kind === "instance" ? { provision: 400 } : { bind: 400 });
    await (kind === "instance"
      ? world.givenInstance("db", { wait: false })
      : world.givenBinding("app", "db", { wait: false }));
    await world.until(kind, kind === "instance" ? "db" : "app", isFailed);
    broker.answer({});
  };

const refusingOnce: Step = async (_world, broker) => {
  let calls = 0;
  broker.answer({ provision: () => (calls++ === 0 ? 400 : "ok") });
};

const givenUp: Step = async (world, broker) => {
  broker.answer({ deprovision: 500 });
  await deleteUntilGivenUp(world, "instance", "db");
  broker.answer({});
};

const ready = (kind: string, name: string) => async (world: World) =>
  expect(await world.api.get(kind, name)).toSatisfy((object) => object && isReady(object));
const finalizers =
  (...names: string[]) =>
  async (world: World) =>
    expect((await world.api.get("instance", "db")).metadata.finalizers ?? []).toEqual(names);

/** The abandoned `db` has a live twin. */
const heldTwice: Step = async (world) => {
  const { spec } = await world.givenInstance("db");
  await abandoned(world);
  await world.givenInstance("twin", { externalID: spec.externalID });
};

const noOrphan = /no orphan|not found/;

export const scenarios: Scenario[] = [
  {
    name: "register",
    command: "register other --url BROKER --scope cluster --wait",
    given: async (world) => providerOf(world, await world.startBroker()),
    finished: all(ready("clusterBroker", "other"), count("clusterBroker", 1)),
    services: 0,
  },
  {
    name: "sync broker",
    command: "sync broker acme --scope cluster",
    given: given(),
    finished: async (world) =>
      expect((await world.api.get("clusterBroker", "acme")).spec.relistRequests).toBeGreaterThan(0),
    services: 0,
  },
  {
    name: "deregister",
    command: "deregister acme --scope cluster --wait --ignore-not-found",
    given: given(),
    finished: count("clusterBroker", 0),
    services: 0,
    deletes: true,
  },
  {
    name: "deregister --abandon",
    command: `deregister acme --scope cluster ${abandon}`,
    given: given(instance),
    finished: all(count("clusterBroker", 0), count("clusterClass", 2), records(1)),
    services: 1,
  },
  {
    name: "set default-plan",
    command: "set default-plan acme-mysql/premium",
    given: given(basicIsDefault),
    finished: all(
      annotated("clusterPlan", MYSQL_PREMIUM_ID, DEFAULT),
      annotated("clusterPlan", MYSQL_BASIC_ID, DEFAULT, false),
    ),
    services: 0,
  },
  {
    name: "unset default-plan",
    command: "unset default-plan acme-mysql",
    given: given(basicIsDefault),
    finished: annotated("clusterPlan", MYSQL_BASIC_ID, DEFAULT, false),
    services: 0,
  },
  {
    name: "set class",
    command: "set class acme-mysql --alias sql",
    given: given(),
    finished: annotated("clusterClass", MYSQL_ID, "kubectl-svcat/aliases"),
    services: 0,
  },
  {
    name: "set plan",
    command: "set plan acme-mysql/premium --alias big --default",
    given: given(),
    finished: all(
      annotated("clusterPlan", MYSQL_PREMIUM_ID, "kubectl-svcat/aliases"),
      annotated("clusterPlan", MYSQL_PREMIUM_ID, DEFAULT),
    ),
    services: 0,
  },
  {
    name: "set defaults",
    command: "set defaults -f HOME/defaults.yaml",
    given: given(
      after("set plan acme-mysql/premium --alias big --default"),
      async (world) => world.file("defaults.yaml", await prepareWith(world, "get defaults -o yaml")),
      (world) => world.api.patch("clusterPlan", MYSQL_PREMIUM_ID, { metadata: { annotations: null } }),
      basicIsDefault,
    ),
    finished: all(
      annotated("clusterPlan", MYSQL_PREMIUM_ID, DEFAULT),
      annotated("clusterPlan", MYSQL_BASIC_ID, DEFAULT, false),
    ),
    services: 0,
  },
  {
    name: "set defaults --prune",
    command: "set defaults -f HOME/defaults.yaml --prune -y",
    given: given(
      after("set class acme-mysql --alias sql"),
      async (world) => world.file("defaults.yaml", await prepareWith(world, "get defaults -o yaml")),
      after("set plan acme-mysql/premium --alias big"),
      basicIsDefault,
    ),
    finished: all(
      annotated("clusterClass", MYSQL_ID, "kubectl-svcat/aliases"),
      annotated("clusterPlan", MYSQL_PREMIUM_ID, "kubectl-svcat/aliases", false),
      annotated("clusterPlan", MYSQL_BASIC_ID, DEFAULT, false),
    ),
    services: 0,
  },
  {
    name: "set default-plan --scope namespace",
    command: "set default-plan acme-mysql/premium --scope namespace",
    given: given(basicIsDefault),
    finished: all(
      is("configMap", "svcat-defaults", {
        data: { "service-catalog.yaml": expect.stringContaining("premium") },
      }),
      annotated("clusterPlan", MYSQL_BASIC_ID, DEFAULT),
    ),
    services: 0,
  },
  {
    name: "create class",
    command: "create class our-mysql --from acme-mysql --scope cluster",
    given: given(),
    finished: all(count("clusterClass", 3), count("clusterPlan", 6)),
    services: 0,
  },
  {
    name: "create plan",
    command: "create plan ours --from acme-mysql/basic --scope cluster",
    given: given(),
    finished: count("clusterPlan", 5),
    services: 0,
  },
  {
    name: "provision",
    command: "provision db --class acme-mysql -p storageGB=10 --wait",
    given: given(basicIsDefault),
    finished: ready("instance", "db"),
    services: 1,
  },
  {
    name: "provision --deletion-policy retain",
    command: "provision db --class acme-mysql --plan basic --deletion-policy retain",
    given: given(),
    finished: all(ready("instance", "db"), finalizers(), records(1)),
    services: 1,
  },
  {
    name: "provision --max-retries",
    command: "provision db --class acme-mysql --plan basic --wait --max-retries 2 --backoff 10ms",
    given: given(refusingOnce),
    finished: ready("instance", "db"),
    services: 1,
  },
  {
    name: "update instance",
    command: "update instance db --plan premium --wait",
    given: given(instance),
    finished: is("instance", "db", {
      status: { externalProperties: { clusterServicePlanExternalName: "premium" } },
    }),
    services: 1,
  },
  {
    name: "touch instance",
    command: "touch instance db",
    given: given(instance),
    finished: async (world) =>
      expect((await world.api.get("instance", "db")).spec.updateRequests).toBeGreaterThan(0),
    services: 1,
  },
  {
    name: "bind",
    command: "bind db --name app --wait",
    given: given(instance),
    finished: all(ready("binding", "app"), count("binding", 1), count("secret", 1)),
    services: 1,
  },
  {
    name: "unbind",
    command: "unbind db --wait --ignore-not-found",
    given: given(instance, binding),
    finished: count("binding", 0),
    services: 1,
    deletes: true,
  },
  {
    name: "unbind --abandon",
    command: `unbind db --keep-secret ${abandon}`,
    given: given(instance, binding),
    finished: all(count("binding", 0), records(1), async (world) =>
      expect((await world.api.get("secret", "app")).metadata.ownerReferences).toMatchObject([
        { kind: "Namespace" },
      ]),
    ),
    services: 1,
  },
  {
    name: "deprovision --cascade",
    command: "deprovision db --cascade --wait --ignore-not-found",
    given: given(instance, binding),
    finished: all(count("instance", 0), count("binding", 0)),
    services: 0,
    deletes: true,
  },
  {
    name: "deprovision, retained",
    command: "deprovision db --ignore-not-found",
    given: given(instance, retained),
    finished: all(count("instance", 0), records(1)),
    services: 1,
  },
  {
    name: "deprovision --abandon --cascade",
    command: `deprovision db --cascade ${abandon}`,
    given: given(instance, binding),
    finished: all(count("instance", 0), count("binding", 0), records(2)),
    services: 1,
  },
  {
    name: "deprovision --abandon, another finalizer",
    command: `deprovision db ${abandon}`,
    given: given(instance, backedUp),
    finished: all(
      finalizers(FOREIGN),
      is("instance", "db", { metadata: { deletionTimestamp: expect.any(String) } }),
      records(1),
    ),
    services: 1,
  },
  {
    name: "deprovision --abandon, class gone",
    command: `deprovision db ${abandon}`,
    given: given(instance, classless),
    finished: all(count("instance", 0), records(1)),
    services: 1,
  },
  {
    name: "deprovision --abandon --stuck",
    command: "deprovision --abandon --stuck --older-than 0s -y",
    given: given(stuck("a", "b")),
    finished: all(count("instance", 0), records(2)),
    services: 2,
  },
  {
    name: "set deletion-policy retain",
    command: "set deletion-policy instance/db retain",
    given: given(instance, backedUp),
    finished: all(finalizers(FOREIGN), records(1)),
    services: 1,
  },
  {
    name: "set deletion-policy delete",
    command: "set deletion-policy instance/db delete",
    given: given(instance, retained),
    finished: all(finalizers(FINALIZER), records(0)),
    services: 1,
  },
  {
    name: "adopt",
    command: "adopt db",
    given: given(instance, abandoned),
    finished: all(ready("instance", "db"), finalizers(), records(1)),
    services: 1,
  },
  {
    name: "forget orphan",
    command: "forget orphan db -y",
    given: given(instance, abandoned),
    finished: records(0),
    services: 1,
    forgets: true,
    nothingLeft: noOrphan,
  },
  {
    name: "purge orphan",
    command: "purge orphan db -y",
    given: given(instance, abandoned),
    finished: all(count("instance", 0), records(0)),
    services: 0,
    deletes: true,
    nothingLeft: noOrphan,
  },
  {
    name: "purge orphan --broker, beside a retained one",
    command: "purge orphan --broker acme -y",
    given: given(
      (world) => world.givenInstance("junk"),
      after("deprovision junk --abandon -y"),
      instance,
      retained,
      after("deprovision db"),
    ),
    finished: all(count("instance", 0), records(1)),
    services: 1,
    deletes: true,
  },
  {
    name: "purge orphan, with a second holder",
    command: "purge orphan db -y",
    given: given(heldTwice),
    refusal: /instance\/twin/,
    finished: all(count("instance", 1), records(1)),
    services: 1,
  },
  {
    name: "deprovision, with a second holder",
    command: "deprovision twin -y",
    given: given(heldTwice),
    refusal: alsoHeld,
    finished: all(count("instance", 1), records(1)),
    services: 1,
  },
  {
    name: "deprovision -l",
    command: "deprovision -l preview=7 --wait -y",
    given: given(instance, (world) => world.givenInstance("preview", { labels: { preview: "7" } })),
    finished: all(count("instance", 1), ready("instance", "db")),
    services: 1,
    deletes: true,
  },
  {
    name: "deprovision --all",
    command: "deprovision --all --cascade --wait -y",
    given: given(instance, binding, (world) => world.givenInstance("other")),
    finished: all(count("instance", 0), count("binding", 0)),
    services: 0,
    deletes: true,
  },
  {
    name: "provision --update",
    command: "provision db --plan acme-mysql/premium --label preview=7 --update --wait",
    given: given(instance),
    finished: is("instance", "db", {
      metadata: { labels: { preview: "7" } },
      status: { externalProperties: { clusterServicePlanExternalName: "premium" } },
    }),
    services: 1,
  },
  {
    name: "update broker",
    command: "update broker acme --url BROKER --relist-behavior manual --wait",
    given: given(),
    finished: is("clusterBroker", "acme", { spec: { relistBehavior: "Manual" } }),
    services: 0,
  },
  {
    name: "retry an instance",
    command: "retry instance/db --backoff 10ms",
    given: given(failed("instance")),
    finished: ready("instance", "db"),
    services: 1,
  },
  {
    name: "retry --recreate",
    command: "retry instance/db --recreate --backoff 10ms",
    deletes: true,
    given: given(failed("instance")),
    finished: ready("instance", "db"),
    services: 1,
    nothingLeft: /is ready and may hold data/,
  },
  {
    name: "retry a binding",
    command: "retry binding/app --recreate --backoff 10ms",
    given: given(instance, failed("binding")),
    finished: ready("binding", "app"),
    services: 1,
    deletes: true,
  },
  {
    name: "retry a deletion",
    command: "retry instance/db --backoff 10ms",
    given: given(instance, givenUp),
    finished: count("instance", 0),
    services: 0,
    deletes: true,
    nothingLeft: /"db" not found/,
  },
  {
    name: "retry --all",
    command: "retry --all",
    given: given(failed("instance")),
    finished: is("instance", "db", { spec: { updateRequests: 1 } }),
    services: 1,
  },
  {
    name: "set retry-policy",
    command: "set retry-policy instance/db --max-retries 3",
    given: given(instance),
    finished: annotated("instance", "db", POLICY),
    services: 1,
  },
  {
    name: "unset retry-policy",
    command: "unset retry-policy instance/db",
    given: given(instance, after("set retry-policy instance/db --max-retries 3")),
    finished: annotated("instance", "db", POLICY, false),
    services: 1,
  },
];
