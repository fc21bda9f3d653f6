import { expect } from "vitest";
import { CREDENTIALS, providerConfig } from "../../sandbox/operators/crossplane/install.ts";
import { CONFIG, CORE, EXTERNAL_NAME, MANAGED, PLATFORM } from "../../sandbox/operators/crossplane/kinds.ts";
import { definitionName } from "../../sandbox/operators/crossplane/platform.ts";
import {
  givenComposite,
  givenDatabase,
  givenRole,
  passwordIn,
  reports,
  startCore,
  startProvider,
} from "../e2e/operators/crossplane/fixture.ts";
import { isUp } from "../e2e/operators/support.ts";
import { eventually, type World } from "../support/world.ts";
import { abandon, after, all, alsoHeld, count, is, records } from "./checks.ts";
import type { Scenario } from "./trial.ts";

const given =
  (...steps: ((world: World) => Promise<unknown>)[]): Scenario["given"] =>
  async (world) => {
    const provider = await startProvider(world);
    const core = await startCore(world);
    const sql = provider.platform;
    for (const step of steps) await step(world);
    const losses: string[] = [];
    // The trial judges them, before the fixture would.
    world.onCleanUp(() => sql.takeLosses());
    return {
      kinds: [MANAGED.database, MANAGED.role, PLATFORM.database],
      settled: () => core.settled().then(() => provider.settled()),
      services: async () => Object.keys(await sql.contents()),
      deletions: () => losses.push(...sql.takeLosses()),
      credentials: () => [{ value: sql.login.password }],
      standsFor(each, label) {
        const { kind, metadata } = each.manifest ?? each;
        return `${kind.toLowerCase()}/${metadata.annotations?.[EXTERNAL_NAME]}` === label;
      },
    };
  };

const composite = (world: World) => givenComposite(world, "db").then(() => passwordIn(world, "db"));
const abandoned = after(`deprovision appdatabase/db ${abandon} --keep-secret`);
const nothingRemains = all(count(PLATFORM.database, 0), count(MANAGED.database, 0), count(MANAGED.role, 0));

/**
 * A composite goes before its parts. A run that no longer finds it prints nothing and cannot wait for them, which
 * docs/faults.md states as a limit. Any other run is held to the moment of its exit.
 */
const wholeIsGone =
  (openRecords: number): Scenario["finished"] =>
  async (world, result) => {
    const isGone = () => nothingRemains(world).then(Boolean, () => false);
    if (result?.stdout === "") await eventually("its parts to go", isGone);
    await all(nothingRemains, records(openRecords))(world);
  };

const hasSecret = is("secret", "db", { data: { password: expect.any(String) } });
const retained = after("set deletion-policy appdatabase/db retain");
const up = (kind) => async (world: World) => expect((await world.api.list(kind)).map(isUp)).toEqual([true]);
const provision = "provision db --operator crossplane --class appdatabase -p databaseName=db";

/** It has failed for want of its ProviderConfig, which is there now. */
async function unconfigured(world: World): Promise<void> {
  const providerConfigRef = { kind: CONFIG.cluster.kind, name: "late" };
  await givenDatabase(world, "db", { providerConfigRef }, { wait: false });
  await world.until(MANAGED.database, "db", reports("late"));
  await world.api.create(CONFIG.cluster, providerConfig("late", CREDENTIALS));
}

export const scenarios: Scenario[] = [
  {
    name: "deprovision --abandon",
    command: `deprovision role/db ${abandon} --keep-secret`,
    given: given((world) => givenRole(world, "db").then(() => passwordIn(world, "db"))),
    finished: all(nothingRemains, hasSecret, records(1)),
    services: 1,
  },
  {
    name: "deprovision --abandon, of a composite",
    command: `deprovision appdatabase/db ${abandon} --keep-secret`,
    given: given(composite),
    finished: all(nothingRemains, hasSecret, records(3)),
    services: 2,
  },
  {
    name: "set deletion-policy",
    command: "set deletion-policy appdatabase/db retain",
    given: given(composite),
    finished: records(2),
    services: 2,
  },
  {
    name: "adopt",
    command: "adopt appdatabase.platform.example.org/db",
    given: given(composite, abandoned),
    finished: all(count(PLATFORM.database, 1), hasSecret, records(2)),
    services: 2,
  },
  {
    name: "purge orphan",
    command: "purge orphan db -y --ignore-not-found",
    given: given(composite, abandoned),
    finished: all(nothingRemains, records(0)),
    services: 0,
    deletes: true,
  },
  {
    name: "provision",
    command: `${provision} --wait`,
    given: given(),
    finished: all(up(PLATFORM.database), records(0)),
    services: 2,
  },
  {
    name: "provision --deletion-policy retain",
    command: `${provision} --deletion-policy retain`,
    given: given(),
    finished: all(up(PLATFORM.database), records(2)),
    services: 2,
  },
  {
    name: "provision --update",
    command: `${provision} -p connectionLimit=7 --label preview=7 --update --wait`,
    given: given(after(`${provision} --wait`)),
    finished: is(PLATFORM.database, "db", {
      metadata: { labels: { preview: "7" } },
      spec: { connectionLimit: 7 },
    }),
    services: 2,
  },
  {
    name: "deprovision",
    command: "deprovision appdatabase/db --wait --ignore-not-found",
    given: given(composite),
    finished: wholeIsGone(0),
    services: 0,
    deletes: true,
  },
  {
    name: "deprovision, retained",
    command: "deprovision appdatabase/db --wait --ignore-not-found",
    given: given(composite, retained),
    finished: wholeIsGone(2),
    services: 2,
    // The composite has no service of its own, and goes with no record. The count shows that nothing else does.
    deletes: true,
  },
  {
    name: "deprovision, with a second holder",
    command: "deprovision database/twin -y",
    given: given(
      (world) => givenDatabase(world, "db"),
      (world) => givenDatabase(world, "twin", {}, { annotations: { [EXTERNAL_NAME]: "db" } }),
    ),
    refusal: alsoHeld,
    finished: count(MANAGED.database, 2),
    services: 1,
  },
  {
    name: "set deletion-policy delete",
    command: "set deletion-policy appdatabase/db delete",
    given: given(composite, retained),
    finished: records(0),
    services: 2,
  },
  {
    name: "retry",
    command: "retry database/db",
    given: given(unconfigured),
    finished: up(MANAGED.database),
    services: 1,
  },
  {
    name: "set default-plan",
    command: "set default-plan appdatabase/strict --operator crossplane",
    given: given(),
    finished: is(CORE.definition, definitionName(PLATFORM.database), {
      spec: { defaultCompositionRef: { name: "strict" } },
    }),
    services: 0,
  },
];
