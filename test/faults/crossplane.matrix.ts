import { expect } from "vitest";
import { CORE, EXTERNAL_NAME, MANAGED, PLATFORM } from "../../sandbox/operators/crossplane/kinds.ts";
import { definitionName } from "../../sandbox/operators/crossplane/platform.ts";
import {
  givenComposite,
  givenRole,
  passwordIn,
  startCore,
  startProvider,
  test,
} from "../e2e/operators/crossplane/fixture.ts";
import type { World } from "../support/world.ts";
import { abandon, after, all, count, is, records } from "./checks.ts";
import { defineMatrix } from "./matrix.ts";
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
      standsFor(each, label) {
        const { kind, metadata } = each.manifest ?? each;
        return `${kind.toLowerCase()}/${metadata.annotations?.[EXTERNAL_NAME]}` === label;
      },
    };
  };

const composite = (world: World) => givenComposite(world, "db").then(() => passwordIn(world, "db"));
const abandoned = after(`deprovision appdatabase/db ${abandon} --keep-secret`);
const nothingRemains = all(count(PLATFORM.database, 0), count(MANAGED.database, 0), count(MANAGED.role, 0));
const hasSecret = is("secret", "db", { data: { password: expect.any(String) } });

const scenarios: Scenario[] = [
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
    name: "set default-plan",
    command: "set default-plan appdatabase/strict --operator crossplane",
    given: given(),
    finished: is(CORE.definition, definitionName(PLATFORM.database), {
      spec: { defaultCompositionRef: { name: "strict" } },
    }),
    services: 0,
  },
];

defineMatrix(
  test,
  scenarios.map((scenario) => ({ ...scenario, name: `Crossplane: ${scenario.name}` })),
);
