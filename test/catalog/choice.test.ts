import fc from "fast-check";
import { expect, test } from "vitest";
import { choosePlan } from "../../src/catalog/choice.ts";
import {
  conflictBetween,
  conflictingDefaults,
  winnersAmong,
  winningRank,
} from "../../src/catalog/marking-defaults.ts";
import { CatalogForbidden, selectFrom } from "../../src/catalog/selection.ts";
import { declaredType, typesOf } from "../../src/catalog/service-types.ts";
import { anyCatalog, catalogOf, runs } from "./catalogs.ts";

/** The strength of a plan's claim, as the manual orders them. */
function claimOf({ isDefault, isSuggested, namespace }) {
  if (isDefault) return namespace ? 4 : 3;
  if (isSuggested) return namespace ? 2 : 1;
  return 0;
}

test("a plan is chosen exactly when no other active plan has as strong a claim, in any order", () => {
  fc.assert(
    fc.property(anyCatalog, ({ plans }) => {
      const active = plans.filter((plan) => !plan.withdrawn);
      const strongest = active.filter((plan) => active.every((other) => claimOf(other) <= claimOf(plan)));
      for (const order of [plans, plans.toReversed()]) {
        const choice = choosePlan(order);
        expect(choice.outcome).toBe(["none", "chosen"][strongest.length] ?? "tied");
        expect(new Set(choice.plans ?? (choice.plan ? [choice.plan] : []))).toEqual(new Set(strongest));
      }
    }),
    runs,
  );
});

test("settling leaves no two conflicting defaults, unmarks none without cause, and keeps a plan with the winning rank", () => {
  fc.assert(
    fc.property(anyCatalog, ({ plans }) => {
      const winners = winnersAmong(plans);
      expect(winnersAmong(plans.toReversed())).toEqual(winners);
      for (const plan of plans.filter(({ isDefault }) => isDefault)) {
        expect(winners.some((winner) => conflictBetween(plan, winner))).toBe(!winners.includes(plan));
      }
      for (const plan of plans) {
        const marked = {
          ...plan,
          isDefault: true,
          rank: winningRank(plan, conflictingDefaults(plan, plans)),
        };
        expect(winnersAmong(plans.map((other) => (other === plan ? marked : other)))).toContain(marked);
      }
    }),
    runs,
  );
});

test("a type comes from the plan, then the class, then its tag, and plain tags only stand in", () => {
  const tags = ["Cache", "ServiceType=Tagged", "tier=1"];
  const { plans } = catalogOf([
    { name: "a", type: "Class", tags, plans: [{ name: "a", type: "Own" }, { name: "b" }] },
    { name: "b", tags, plans: [{ name: "a" }] },
    { name: "c", tags: ["Cache", "tier=1", "kv"], plans: [{ name: "a" }] },
  ]);
  expect(plans.map(declaredType)).toEqual(["own", "class", "tagged", undefined]);
  expect(plans.map(typesOf)).toEqual([["own"], ["class"], ["tagged"], ["cache", "kv"]]);
});

test("a plan is suggested by its annotation, its metadata or its class's tag", () => {
  const inMetadata = { externalMetadata: { tags: ["SuggestedPlan=true"] } };
  const { plans } = catalogOf([
    {
      name: "db",
      tags: ["SuggestedPlan=c"],
      plans: [{ name: "a", suggested: true }, { name: "b", spec: inMetadata }, { name: "c" }, { name: "d" }],
    },
  ]);
  expect(plans.map(({ isSuggested }) => isSuggested)).toEqual([true, true, true, false]);
});

test("a withdrawn default is skipped with a warning", () => {
  const catalog = catalogOf([
    { name: "db", plans: [{ name: "old", isDefault: true, withdrawn: true }, { name: "new" }] },
  ]);
  expect(selectFrom(catalog, { class: "db" })).toMatchObject({
    plan: { name: "new" },
    reason: "the only plan of class db",
    warnings: [expect.stringContaining("db/old was withdrawn")],
  });
  expect(() => selectFrom(catalog, { class: "db", plan: "old" })).toThrow("withdrawn");
});

test("a class of both scopes is settled by the namespace's default, and by nothing less", () => {
  const withLocal = (plan) =>
    catalogOf([
      { name: "db", plans: [{ name: "shared", isDefault: true }] },
      { name: "db", local: true, plans: [plan] },
    ]);
  expect(selectFrom(withLocal({ name: "own", isDefault: true }), { class: "db" }).reason).toBe(
    "the default plan of class db in namespace shop",
  );
  expect(() => selectFrom(withLocal({ name: "own" }), { class: "db" })).toThrow("2 classes answer");
  expect(selectFrom(withLocal({ name: "own" }), { class: "db", scope: "cluster" }).plan.name).toBe("shared");
});

test("what may not be read is never reported as absent", () => {
  const catalog = catalogOf([{ name: "db", type: "sql", local: true, plans: [{ name: "own" }] }]);
  const partial = { ...catalog, gaps: [{ scope: "cluster", of: "classes" }] };
  expect(() => selectFrom(partial, { class: "other", plan: "x" })).toThrow(CatalogForbidden);
  const plansOnly = { classes: [], plans: catalog.plans, gaps: [{ scope: "namespace", of: "classes" }] };
  expect(() => selectFrom(plansOnly, { plan: "own" })).toThrow(CatalogForbidden);
  expect(() => selectFrom(partial, { class: "db", plan: "x" })).toThrow("has no plan named");
  expect(selectFrom(partial, { type: "sql" }).warnings).toEqual([expect.stringContaining("may not read")]);
});
