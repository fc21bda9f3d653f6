// The words in which scenarios set a scene, and say that the job is done.

import { expect } from "vitest";
import { type KindName, kindOf } from "../../sandbox/api/kinds.ts";
import type { World } from "../support/world.ts";
import { prepareWith } from "./in-process.ts";
import { openRecords } from "./invariants.ts";
import type { Scenario } from "./trial.ts";

export const after = (command: string) => (world: World) => prepareWith(world, command);

export const all =
  (...checks: Scenario["finished"][]) =>
  (world: World) =>
    Promise.all(checks.map((check) => check(world)));
export const is = (kind: KindName, name: string, wanted: object) => async (world: World) =>
  expect(await world.api.get(kind, name)).toMatchObject(wanted);
export const count = (kind: KindName, length: number) => async (world: World) =>
  expect(await world.api.list(kind), kindOf(kind).kind).toHaveLength(length);
export const records = (length: number) => async (world: World) =>
  expect(await openRecords(world), "open records").toHaveLength(length);
export const annotated =
  (kind: KindName, name: string, key: string, isSet = true) =>
  async (world: World) =>
    expect(key in ((await world.api.get(kind, name)).metadata.annotations ?? {}), `${key} on ${name}`).toBe(
      isSet,
    );

export const abandon = "--abandon -y --ignore-not-found";
export const alsoHeld = /which is also held by/;
