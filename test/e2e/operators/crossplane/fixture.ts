import { test as base, expect } from "vitest";
import {
  disownCrds,
  installCore,
  installProvider,
} from "../../../../sandbox/operators/crossplane/install.ts";
import { crossplaneCrds, MANAGED, PLATFORM } from "../../../../sandbox/operators/crossplane/kinds.ts";
import { LOGIN } from "../../../../sandbox/operators/crossplane/platform.ts";
import { startSandbox } from "../../../../sandbox/sandbox.ts";
import { systemClock } from "../../../../src/base/clock.ts";
import { conditionOf } from "../../../support/conditions.ts";
import { World } from "../../../support/test-world.ts";
import { given, succeeds } from "../support.ts";

export const DATABASE = "database.postgresql.sql.m.crossplane.io";
export const LEGACY_DATABASE = "database.postgresql.sql.crossplane.io";
export const ROLE = "role.postgresql.sql.m.crossplane.io";

/** Whatever the provider destroys fails the test, unless the test has taken it with `takeLosses`. */
export async function startProvider(world: World) {
  const provider = await installProvider(world.sandbox);
  world.onCleanUp(async () => {
    await provider.uninstall();
    expect([...provider.crashes, ...provider.platform.takeLosses()]).toEqual([]);
  });
  return provider;
}

export async function startCore(world: World) {
  const core = await installCore(world.sandbox);
  world.onCleanUp(async () => {
    await core.uninstall();
    if (core.isReal) await disownCrds(world.api);
    expect(core.crashes).toEqual([]);
  });
  return core;
}

// A sandbox of its own, so that other tests see a cluster without Crossplane. It ends with the worker.
let sandbox: ReturnType<typeof startSandbox> | undefined;

export const test = base.extend<{
  world: World;
  provider: Awaited<ReturnType<typeof startProvider>>;
  core: Awaited<ReturnType<typeof startCore>>;
}>({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern
  world: async ({}, use) => {
    sandbox ??= startSandbox(undefined, crossplaneCrds());
    const world = await World.open(await sandbox);
    await use(world);
    await world.close();
  },
  provider: async ({ world }, use) => use(await startProvider(world)),
  core: async ({ world }, use) => use(await startCore(world)),
});

export const givenManaged = (world: World, kind, name, spec = {}, metadata?) =>
  given(world, kind, name, { forProvider: {}, ...spec }, metadata);

export const givenDatabase = (world: World, name, spec?, metadata?) =>
  givenManaged(world, MANAGED.database, name, spec, metadata);

/** Its password is in the Secret of the same name. */
export const givenRole = (world: World, name, metadata?) =>
  givenManaged(world, MANAGED.role, name, { ...LOGIN, writeConnectionSecretToRef: { name } }, metadata);

/** Returns the names of its resources, by kind. */
export async function givenComposite(world: World, name, composition = "standard", metadata?) {
  const spec = { databaseName: name, crossplane: { compositionRef: { name: composition } } };
  const composite = await given(world, PLATFORM.database, name, spec, metadata);
  return Object.fromEntries(composite.spec.crossplane.resourceRefs.map((ref) => [ref.kind, ref.name]));
}

export const passwordIn = async (world: World, name, namespace = world.namespace) =>
  atob((await world.until("secret", name, ({ data }) => data?.password, { namespace })).data.password);

export const reports = (words: string) => (object) => conditionOf(object, "Synced")?.message?.includes(words);

export const isPausedNow = (object) => conditionOf(object, "Synced")?.reason === "ReconcilePaused";

export const annotate = (world: World, kind, name, annotations) =>
  world.api.patch(kind, name, { metadata: { annotations } });

/** The names of the open records whose objects are gone. */
export async function orphans(world: World) {
  const { items } = JSON.parse(await succeeds(world, "get orphans -A -o json"));
  return items.map(({ object }) => `${object.kind}/${object.name}`).sort();
}

/** Runs a command on a clock by which each second is twenty, for one that waits for a silent controller. */
export function hurried(world: World, args) {
  const start = Date.now();
  const clock = { ...systemClock, now: () => start + (Date.now() - start) * 20 };
  return world.startInProcess(args, { clock }).result;
}
