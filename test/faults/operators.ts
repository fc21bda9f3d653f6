import { gunzipSync } from "node:zlib";
import { expect } from "vitest";
import type { Kind } from "../../sandbox/api/kinds.ts";
import type { Json } from "../../sandbox/http.ts";
import { ACCESS_SECRET } from "../../sandbox/operators/btp/client.ts";
import type { Foundation } from "../../sandbox/operators/cf/foundation.ts";
import { BTP, CF, RABBITMQ } from "../../sandbox/operators/crds.ts";
import { offering } from "../../sandbox/platform-catalog.ts";
import {
  givenBtp,
  givenCf,
  given as givenObject,
  givenSuperStream,
  givenTopology,
  isUp,
  startBtp,
  startCf,
  startRabbitmq,
} from "../e2e/operators/fixtures.ts";
import { conditionOf, eventually, hasReason, type World } from "../support/world.ts";
import { abandon, after, all, alsoHeld, annotated, count, is, records } from "./checks.ts";
import { prepareWith } from "./in-process.ts";
import { accessTo } from "./platform-access.ts";
import type { Scenario } from "./trial.ts";

type Step = (world: World, platform: Pick<Foundation, "calls" | "faults">) => Promise<unknown>;

/** The running operator, then each step. */
function sceneOf(start, kinds: Kind[], servicesOf = ({ services }) => [...services].map(({ name }) => name)) {
  return (...steps: Step[]): Scenario["given"] =>
    async (world) => {
      const operator = await start(world);
      for (const step of steps) await step(world, operator.platform);
      return {
        kinds,
        settled: () => operator.settled(),
        services: () => servicesOf(operator.platform),
        deletions: () => operator.platform.calls.delete.length,
        standsFor(each, service) {
          const { metadata, spec } = each.manifest ?? each;
          return service.endsWith(`/${spec.name ?? metadata.name}`);
        },
        ...accessTo(operator.platform),
      };
    };
}

const up = (kind: Kind) => async (world: World) =>
  expect((await world.api.list(kind)).map(isUp)).toEqual([true]);

/** The platform turns the operation down until the object shows it, and is then mended. */
const refusing =
  (operation: "create" | "update", how: "rejected" | "fails", work: Step): Step =>
  async (world, platform) => {
    platform.faults[operation] = { how };
    await work(world, platform);
    platform.faults[operation] = undefined;
  };

interface Subject {
  given: ReturnType<typeof sceneOf>;
  kind: Kind;
  /** Makes the instance `db`. */
  instance: Step;
}

function instanceScenarios(
  { given, kind, instance }: Subject,
  offering: string,
  change: string,
  spec: Json,
): Scenario[] {
  const stuck: Step = async (world, platform) => {
    platform.faults.delete = { how: "rejected" };
    await world.api.delete(kind, "db");
    await eventually("the deletion to fail", () => platform.calls.delete.length);
  };
  return [
    {
      name: "provision",
      command: `provision db ${offering} --wait`,
      given: given(),
      finished: all(up(kind), records(0)),
      services: 1,
    },
    {
      name: "update instance",
      command: `update instance db -p ${change} --wait`,
      given: given(instance),
      finished: all(up(kind), is(kind, "db", { spec })),
      services: 1,
    },
    {
      name: "deprovision",
      command: "deprovision db --wait --ignore-not-found",
      given: given(instance),
      finished: count(kind, 0),
      services: 0,
      deletes: true,
    },
    {
      name: "deprovision --abandon",
      command: `deprovision db ${abandon}`,
      given: given(instance),
      finished: all(count(kind, 0), records(1)),
      services: 1,
    },
    {
      name: "deprovision --abandon --stuck",
      command: "deprovision --abandon --stuck --older-than 0s -y",
      given: given(instance, stuck),
      finished: all(count(kind, 0), records(1)),
      services: 1,
      // The operator goes on asking, and the platform on refusing.
      deletes: true,
    },
    {
      name: "adopt",
      command: "adopt db",
      given: given(instance, after(`deprovision db ${abandon}`)),
      // Only a queue can come back retained.
      finished: all(up(kind), records(kind === RABBITMQ.queue ? 1 : 0)),
      services: 1,
    },
    { ...purging("db", given(instance, after(`deprovision db ${abandon}`))), name: "purge orphan" },
  ];
}

function purging(name: string, given: Scenario["given"]): Omit<Scenario, "name"> {
  const command = `purge orphan ${name} -y`;
  return { command, given, finished: records(0), services: 0, deletes: true, nothingLeft: /not found/ };
}

function purgingWhileHeld(given: Scenario["given"]): Scenario {
  const command = "purge orphan db -y";
  return {
    name: "purge orphan, with a second holder",
    command,
    given,
    refusal: /in use/,
    finished: records(1),
    services: 1,
  };
}

function publishing(broker: string, given: Scenario["given"], className = "postgres"): Scenario {
  return {
    name: "sync broker",
    command: `sync broker ${broker}`,
    given,
    async finished(world) {
      const snapshots = await world.api.list("configMap", { namespace: "svcat-catalog" });
      const parts = snapshots.flatMap(({ binaryData }) => Object.values<string>(binaryData));
      expect(parts.map((part) => `${gunzipSync(Buffer.from(part, "base64"))}`)).toEqual([
        expect.stringContaining(className),
      ]);
    },
    services: 0,
  };
}

function bindingScenarios({ given, instance }: Subject, kind: Kind): Scenario[] {
  const binding: Step = (world) => givenObject(world, kind, "app", { serviceInstanceName: "db" });
  return [
    {
      name: "bind",
      command: "bind db --name app --wait",
      given: given(instance),
      finished: up(kind),
      services: 2,
    },
    {
      name: "unbind",
      command: "unbind db --wait --ignore-not-found",
      given: given(instance, binding),
      finished: count(kind, 0),
      services: 1,
      deletes: true,
    },
    {
      name: "unbind --abandon",
      command: `unbind db ${abandon}`,
      given: given(instance, binding),
      finished: all(count(kind, 0), records(1)),
      services: 2,
    },
    {
      ...purging("db", given(instance, binding, after(`deprovision db --cascade ${abandon}`))),
      name: "purge orphan, with a binding",
    },
  ];
}

function cloudFoundry(): Scenario[] {
  const kind = CF.instance;
  const given = sceneOf(startCf, [kind, CF.binding]);
  const instance: Step = (world) => givenCf(world, "db");
  const subject = { given, kind, instance };
  const limit = "service-operator.cf.cs.sap.com/max-retries";
  const outOfRetries = refusing("create", "rejected", async (world) => {
    await givenCf(world, "db", { wait: false, annotations: { [limit]: "1" } });
    await world.until(kind, "db", hasReason("MaximumRetriesExceeded"));
  });
  const setPolicy = "set retry-policy instance/db --max-retries 3";
  return [
    ...instanceScenarios(subject, "--class postgres --plan small --space dev", "size=3", {
      parameters: { size: "3" },
    }),
    ...bindingScenarios(subject, CF.binding),
    publishing("dev", given()),
    {
      name: "set defaults --prune",
      command: "set defaults -f HOME/defaults.yaml --scope namespace --prune -y",
      given: given(
        after("set class postgres --alias pg --operator cf"),
        async (world) => world.file("defaults.yaml", await prepareWith(world, "get defaults --operator cf")),
        after("set default-plan postgres/small --operator cf"),
      ),
      finished: async (world) =>
        expect((await world.api.get("configMap", "svcat-defaults")).data["cf.yaml"]).toMatch(/- pg\s*$/),
      services: 0,
    },
    {
      name: "deprovision --abandon, a space",
      command: `deprovision space/dev ${abandon}`,
      given: given(),
      finished: all(count(CF.space, 0), async (world) =>
        expect((await world.api.get("secret", "dev-auth")).metadata.finalizers ?? []).toEqual([]),
      ),
      services: 0,
    },
    purgingWhileHeld(
      given(instance, after(`deprovision db ${abandon}`), async (world, platform) => {
        const { metadata } = await givenCf(world, "db", { wait: false });
        platform.named("instance/db").metadata.labels["service-operator.cf.cs.sap.com/owner"] = metadata.uid;
        await world.until(kind, "db", isUp);
      }),
    ),
    {
      name: "retry",
      command: "retry instance/db --backoff 10ms",
      given: given(outOfRetries),
      finished: up(kind),
      services: 1,
    },
    {
      name: "set retry-policy",
      command: setPolicy,
      given: given(instance),
      finished: all(annotated(kind, "db", limit), is(kind, "db", { status: { maxRetries: 3 } })),
      services: 1,
    },
    {
      name: "unset retry-policy",
      command: "unset retry-policy instance/db",
      given: given(instance, after(setPolicy)),
      finished: all(
        annotated(kind, "db", limit, false),
        is(kind, "db", { status: { maxRetries: 2 ** 31 - 1 } }),
      ),
      services: 1,
    },
  ];
}

function btp(): Scenario[] {
  const kind = BTP.instance;
  const given = sceneOf(startBtp, [kind, BTP.binding]);
  const instance: Step = (world) => givenBtp(world, "db");
  const subject = { given, kind, instance };
  const lastOperation = (object: Json) => conditionOf(object, "Succeeded").reason;
  const failedUpdate = refusing("update", "fails", async (world) => {
    await world.api.patch(kind, "db", { spec: { servicePlanName: "large" } });
    await world.until(kind, "db", (object) => lastOperation(object) === "UpdateFailed");
  });
  return [
    ...instanceScenarios(subject, "--class postgres --plan small", "size=3", { parameters: { size: "3" } }),
    ...bindingScenarios(subject, BTP.binding),
    publishing(ACCESS_SECRET, given()),
    {
      ...publishing(
        ACCESS_SECRET,
        given(after(`sync broker ${ACCESS_SECRET} --operator btp`), async (_, platform) =>
          platform.catalog.push(offering("fresh", { small: 1 })),
        ),
        "fresh",
      ),
      name: "sync broker, over a snapshot",
    },
    {
      name: "provision --update",
      command: "provision db --class postgres --plan large --label preview=7 --update --wait",
      given: given(instance),
      finished: all(
        up(kind),
        is(kind, "db", { metadata: { labels: { preview: "7" } }, spec: { servicePlanName: "large" } }),
      ),
      services: 1,
    },
    {
      name: "touch instance",
      command: "touch instance db --wait",
      given: given(instance),
      finished: async (world) => expect(lastOperation(await world.api.get(kind, "db"))).toBe("Updated"),
      services: 1,
    },
    {
      name: "adopt, a binding",
      command: "adopt binding/app",
      given: given(instance, after("bind db --name app --wait"), after(`unbind db --keep-secret ${abandon}`)),
      finished: all(up(BTP.binding), records(0)),
      services: 2,
    },
    // The operator finds the service by its name.
    purgingWhileHeld(given(instance, after(`deprovision db ${abandon}`), instance)),
    {
      name: "set default-plan",
      command: "set default-plan postgres/large --scope namespace",
      given: given(after("set default-plan postgres/small --scope namespace --operator btp")),
      finished: async (world) =>
        expect((await world.api.get("configMap", "svcat-defaults")).data["btp.yaml"]).toMatch(
          /plans:\s+- name: large\s+default: true\s*$/,
        ),
      services: 0,
    },
    {
      name: "retry",
      command: "retry instance/db --backoff 10ms",
      given: given(instance, failedUpdate),
      finished: async (world) => expect(lastOperation(await world.api.get(kind, "db"))).toBe("Updated"),
      services: 1,
    },
  ];
}

/** Only users count as services here. The binding's name is in its user's. */
function rabbitmqBindings(): Scenario[] {
  const { queue, user, permission, exchange, binding } = RABBITMQ;
  const users = async (broker) => (await broker.contents()).filter((label) => label.startsWith("user/"));
  const scene = sceneOf(startRabbitmq, [user], users);
  const given =
    (...steps: Step[]): Scenario["given"] =>
    async (world) => ({
      ...(await scene((world) => givenTopology(world, queue, "db"), ...steps)(world)),
      standsFor: ({ metadata, object = metadata }, service) => service.includes(`.${object.name}.`),
    });
  const bind = "bind db --name app --wait";
  const parts = [user, permission, exchange, binding];
  const noParts = parts.map((kind) => count(kind, 0));
  return [
    {
      name: "bind",
      command: bind,
      given: given(),
      finished: all(...parts.map(up), is("secret", "app", { data: { port: btoa("5672") } })),
      services: 1,
    },
    {
      name: "unbind",
      command: "unbind db --wait --ignore-not-found",
      given: given(after(bind)),
      finished: count(user, 0),
      services: 0,
      deletes: true,
    },
    {
      name: "unbind --abandon",
      command: `unbind db ${abandon}`,
      given: given(after(bind)),
      finished: all(...noParts, records(4)),
      services: 1,
    },
    {
      name: "deprovision --cascade",
      command: "deprovision db --cascade --wait --ignore-not-found",
      given: given(after(bind)),
      finished: all(count(queue, 0), count(user, 0)),
      services: 0,
      deletes: true,
    },
    { ...purging("app", given(after(bind), after(`unbind db ${abandon}`))), name: "purge orphan, a binding" },
  ];
}

function rabbitmq(): Scenario[] {
  const { queue: kind, exchange, vhost, superStream } = RABBITMQ;
  const given = sceneOf(startRabbitmq, [kind, exchange], (broker) => broker.contents());
  const instance: Step = (world) => givenTopology(world, kind, "db");
  const undeclared = refusing("create", "rejected", async (world, platform) => {
    await givenTopology(world, kind, "db", { name: "db" }, { wait: false });
    await world.until(kind, "db", hasReason("FailedCreateOrUpdate"));
    // Its own write of the status sets off one more pass.
    await eventually("the second pass", () => platform.calls.create.length > 1);
  });
  const retain = "set deletion-policy queue/db retain";
  const policyIs = (deletionPolicy: string) => is(kind, "db", { spec: { deletionPolicy } });
  return [
    ...instanceScenarios(
      { given, kind, instance },
      "--class queue --rabbitmq-cluster rabbit",
      "deleteIfEmpty=true",
      { deleteIfEmpty: true },
    ),
    {
      name: "deprovision --abandon, an exchange",
      command: `deprovision exchange/events ${abandon}`,
      given: given((world) => givenTopology(world, exchange, "events")),
      finished: all(count(exchange, 0), records(1)),
      services: 1,
    },
    {
      name: "deprovision, a vhost with an orphan in it",
      command: "deprovision vhost/shop --wait --ignore-not-found",
      given: sceneOf(startRabbitmq, [kind, vhost], (broker) => broker.contents())(
        (world) => givenTopology(world, vhost, "shop"),
        (world) => givenTopology(world, kind, "db", { name: "db", vhost: "shop" }),
        after(`deprovision db ${abandon}`),
      ),
      finished: count(vhost, 0),
      services: 0,
      deletes: true,
    },
    {
      name: "deprovision --abandon, a super stream",
      command: `deprovision superstream/db ${abandon}`,
      given: given((world) => givenSuperStream(world, "db")),
      finished: all(
        count(superStream, 0),
        count(exchange, 1),
        is(kind, "db-partition-0", { spec: { deletionPolicy: "retain" } }),
      ),
      services: 3,
      // Its parts stay as objects, and its route is of a kind that this scene does not read.
      forgets: true,
    },
    {
      name: "deprovision, with a second holder",
      command: "deprovision twin -y",
      given: given(instance, (world) => givenTopology(world, kind, "twin", { name: "db" })),
      refusal: alsoHeld,
      finished: count(kind, 2),
      services: 1,
    },
    {
      name: "set default-plan --scope cluster",
      command: "set default-plan queue/quorum --scope cluster",
      given: given(),
      finished: async (world) =>
        expect(
          (await world.api.get("configMap", "svcat-defaults", { namespace: "svcat-catalog" })).data[
            "rabbitmq.yaml"
          ],
        ).toMatch(/quorum\s+default: true/),
      services: 0,
    },
    {
      name: "set deletion-policy retain",
      command: retain,
      given: given(instance),
      finished: all(policyIs("retain"), records(1)),
      services: 1,
    },
    {
      name: "set deletion-policy delete",
      command: "set deletion-policy queue/db delete",
      given: given(instance, after(retain)),
      finished: all(policyIs("delete"), records(0)),
      services: 1,
    },
    {
      name: "deprovision, retained",
      command: "deprovision db --wait --ignore-not-found",
      given: given(instance, after(retain)),
      finished: all(count(kind, 0), records(1)),
      services: 1,
    },
    {
      name: "retry",
      command: "retry queue/db --backoff 10ms",
      given: given(undeclared),
      finished: up(kind),
      services: 1,
    },
  ];
}

export const scenarios = { cf: cloudFoundry(), btp: btp(), rabbitmq: [...rabbitmqBindings(), ...rabbitmq()] };
