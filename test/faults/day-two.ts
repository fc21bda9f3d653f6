// `rotate` and `move`, with a client that logs in throughout.

import { expect } from "vitest";
import { type Backend, backends, credentialsIn, startClient } from "../support/rotation.ts";
import type { World } from "../support/world.ts";
import { records } from "./checks.ts";
import { openRecords, type Provider } from "./invariants.ts";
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
  };
}

// Both replace objects and close their records, so they bring checks of their own in place of the usual two.
const replacing = { services: 1, deletes: true, forgets: true };

export function rotating(operator: Operator): Scenario {
  const scenes = new WeakMap<World, { backend: Backend; old: Record<string, string> }>();
  return {
    ...replacing,
    name: `${operator} rotate`,
    command: "rotate binding/app -y",
    async given(world) {
      const backend = await backends[operator](world);
      scenes.set(world, { backend, old: await credentialsIn(world) });
      return providerOf(world, backend, async () => expect((await backend.logins()).length).toBeLessThan(3));
    },
    async finished(world) {
      const { backend, old } = scenes.get(world);
      expect(await backend.logsIn(old), "whether the old credentials work").toBe(false);
      const bindings = await world.api.list(backend.kinds.binding);
      expect(bindings.map(({ metadata }) => [metadata.name, metadata.finalizers.length])).toEqual([
        ["app", 1],
      ]);
      const { ownerReferences } = (await world.api.get("secret", "app")).metadata;
      expect(ownerReferences).toMatchObject([{ uid: bindings[0].metadata.uid }]);
      await records(0)(world);
    },
  };
}

export function moving(operator: Operator): Scenario {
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
    name: `${operator} move`,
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
