// `rotate` and `move`, with a client that logs in throughout.

import { expect } from "vitest";
import { type Backend, backends, credentialsIn, startClient } from "../support/rotation.ts";
import { givenWorkload, using, WORKLOADS } from "../support/workloads.ts";
import type { World } from "../support/world.ts";
import { after, records } from "./checks.ts";
import { openRecords, type Provider } from "./invariants.ts";
import { accessTo } from "./platform-access.ts";
import type { Scenario } from "./trial.ts";

type Operator = keyof typeof backends;

const ELSEWHERE = "elsewhere";

/** Its "services" are the sets of credentials. `check` must hold however a run ended. */
function providerOf(world: World, backend: Backend, check: () => Promise<void>): Provider {
  const client = startClient(world, backend, [world.namespace, ELSEWHERE]);
  return {
    kinds: [backend.kinds.instance, backend.kinds.binding],
    async settled() {
      await backend.settled();
      await client.expectNeverLockedOut();
      await check();
    },
    services: () => backend.logins(),
    deletions: () => backend.deletions().length,
    standsFor: () => false,
    ...accessTo(backend.platform),
  };
}

// Both replace objects and close their records, so they bring checks of their own in place of the usual two.
const replacing = { services: 1, deletes: true, forgets: true };

interface Rotation {
  name: string;
  command: string;
  given?(world: World, backend: Backend): Promise<unknown>;
  finished?(world: World): Promise<unknown>;
  keepsOld?: boolean;
}

function rotating(
  operator: Operator,
  { name, command, given, finished, keepsOld = false }: Rotation,
): Scenario {
  const scenes = new WeakMap<World, { backend: Backend; old: Record<string, string> }>();
  return {
    ...replacing,
    name,
    command,
    services: keepsOld ? 2 : 1,
    async given(world) {
      const backend = await backends[operator](world);
      scenes.set(world, { backend, old: await credentialsIn(world) });
      await given?.(world, backend);
      return providerOf(world, backend, async () => {
        expect((await backend.logins()).length).toBeLessThan(3);
        if (keepsOld) expect(backend.deletions()).toEqual([]);
      });
    },
    async finished(world) {
      const { backend, old } = scenes.get(world);
      expect(await backend.logsIn(old), "whether the old credentials work").toBe(keepsOld);
      expect((await credentialsIn(world)).password).not.toBe(old.password);
      const bindings = await world.api.list(backend.kinds.binding);
      expect(bindings.map(({ metadata }) => [metadata.name, metadata.finalizers.length])).toEqual([
        ["app", 1],
      ]);
      const { ownerReferences } = (await world.api.get("secret", "app")).metadata;
      expect(ownerReferences).toMatchObject([{ uid: bindings[0].metadata.uid }]);
      await records(keepsOld ? 1 : 0)(world);
      await finished?.(world);
    },
  };
}

const aged = (world: World, { kinds }: Backend) =>
  world.api.patch(kinds.binding, "app", {
    metadata: { annotations: { "kubectl-svcat/issued-at": "2020-01-01T00:00:00Z" } },
  });

/** By age, a run after one that did it all has nothing to rotate. */
const due = "rotate --all --older-than 90d -y";

const plainly: Rotation = { name: "rotate", command: "rotate binding/app -y" };
const keeping: Rotation = {
  name: "rotate --all --keep-old",
  command: `${due} --keep-old`,
  given: aged,
  keepsOld: true,
};

const restarting: Rotation = {
  name: "rotate --all --restart",
  command: `${due} --restart`,
  async given(world, backend) {
    await aged(world, backend);
    await givenWorkload(world, "Deployment", "shop", using.envFrom("app"));
    // No controller rolls it out, so its status is written ahead.
    const status = {
      observedGeneration: 9,
      replicas: 1,
      updatedReplicas: 1,
      readyReplicas: 1,
      availableReplicas: 1,
    };
    await world.api.patchStatus(WORKLOADS.Deployment, "shop", status);
  },
  finished: async (world) =>
    expect((await world.api.get(WORKLOADS.Deployment, "shop")).metadata.generation, "one restart").toBe(2),
};

const purgingOld: Rotation = {
  name: "purge orphan, old credentials",
  command: "purge orphan --all -y",
  given: after("rotate binding/app --keep-old"),
};

function moving(operator: Operator): Scenario {
  const scenes = new WeakMap<World, Backend>();
  const objectsIn = (world: World, namespace: string) => {
    const { instance, binding } = scenes.get(world).kinds;
    return Promise.all([
      world.api.get(instance, "db", { namespace }),
      world.api.get(binding, "app", { namespace }),
    ]);
  };
  return {
    ...replacing,
    name: "move",
    command: `move db --to-namespace ${ELSEWHERE} -y`,
    async given(world) {
      const backend = await backends[operator](world);
      scenes.set(world, backend);
      await backend.furnish(await world.newNamespace(ELSEWHERE));
      return providerOf(world, backend, async () => {
        expect(backend.deletions()).toEqual([]);
        const objects = [
          ...(await objectsIn(world, world.namespace)),
          ...(await objectsIn(world, ELSEWHERE)),
        ];
        const tracked = [
          ...objects.filter((object) => object?.metadata.finalizers).map(({ metadata }) => metadata.name),
          ...(await openRecords(world)).map(({ object }) => object.name),
        ];
        expect(tracked, "what has a finalizer or a record").toEqual(expect.arrayContaining(["db", "app"]));
      });
    },
    async finished(world) {
      expect(await objectsIn(world, world.namespace)).toEqual([undefined, undefined]);
      for (const { metadata, spec, status } of await objectsIn(world, ELSEWHERE)) {
        expect(status.conditions).toContainEqual(expect.objectContaining({ type: "Ready", status: "True" }));
        expect([metadata.finalizers?.length, spec.deletionPolicy ?? "delete"]).toEqual([1, "delete"]);
      }
      expect(await credentialsIn(world)).toBeUndefined();
      await records(0)(world);
    },
  };
}

/** `--restart` is the same everywhere. `--keep-old` only leaves out the purge, but on BTP it abandons an object. */
export function dayTwo(operator: Operator): Scenario[] {
  const rotations = {
    "service-catalog": [plainly, purgingOld],
    cf: [plainly, purgingOld],
    btp: [restarting, keeping, purgingOld],
    rabbitmq: [plainly],
  }[operator];
  return [
    ...(operator === "btp" ? [] : [moving(operator)]),
    ...rotations.map((each) => rotating(operator, each)),
  ];
}
