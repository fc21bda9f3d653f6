import fc from "fast-check";
import { expect, test } from "vitest";
import { Failure } from "../../src/base/errors.ts";
import { plansOf } from "../../src/catalog/entries.ts";
import { findPlans, lookUp } from "../../src/catalog/lookup.ts";
import { classesToSearch, selectFrom } from "../../src/catalog/selection.ts";
import { answersTo } from "../../src/catalog/service-types.ts";
import { anyCatalog, anyName, catalogOf, runs } from "./catalogs.ts";

test("an active entry beats a withdrawn one, and a name beats an alias", () => {
  fc.assert(
    fc.property(anyCatalog, anyName, ({ classes }, name) => {
      const answering = classes.filter(
        (entry) => entry.name === name || entry.settings.aliases?.includes(name),
      );
      const distance = (entry) => (entry.withdrawn ? 2 : 0) + (entry.name === name ? 0 : 1);
      const nearest = Math.min(...answering.map(distance));
      expect(lookUp(classes, name)).toEqual(answering.filter((entry) => distance(entry) === nearest));
    }),
    runs,
  );
});

test("every plan can be reached by its ID and by its Kubernetes names", () => {
  fc.assert(
    fc.property(anyCatalog, (catalog) => {
      for (const plan of catalog.plans) {
        expect(findPlans(catalog, { plan: plan.externalId })).toEqual([plan]);
        expect(
          findPlans(catalog, { plan: `${plan.class.kubeName}/${plan.kubeName}`, byKubeName: true }),
        ).toEqual([plan]);
      }
    }),
    runs,
  );
});

test("a slash may be part of either name", () => {
  const catalog = catalogOf([{ name: "db/v2", plans: [{ name: "1/4 core" }] }]);
  for (const plan of ["db/v2/1/4 core", "1/4 core"])
    expect(findPlans(catalog, { plan })).toEqual(catalog.plans);
});

const optional = (value) => fc.option(value, { nil: undefined, freq: 2 });
const anyPlanQuery = fc.record({
  class: optional(anyName),
  plan: optional(anyName),
  type: optional(fc.constantFrom("Sql", "cache")),
  broker: optional(fc.constant("acme")),
  scope: fc.constantFrom("all", "all", "cluster", "namespace"),
});

function attempt(catalog, planQuery) {
  try {
    return selectFrom(catalog, planQuery);
  } catch (error) {
    expect(error).toBeInstanceOf(Failure);
    return undefined;
  }
}

test("a selection meets the whole query, and reading fewer plans never changes it", () => {
  let selected = 0;
  fc.assert(
    fc.property(anyCatalog, anyPlanQuery, (catalog, planQuery) => {
      const selection = attempt(catalog, planQuery);
      const searched = classesToSearch(catalog.classes, planQuery) ?? catalog.classes;
      expect(attempt({ ...catalog, plans: plansOf(catalog.plans, ...searched) }, planQuery)).toEqual(
        selection,
      );
      if (selection === undefined) return;
      selected++;
      const { plan, portable } = selection;
      expect(plan.withdrawn).toBe(false);
      if (planQuery.class)
        expect([plan.class.name, ...(plan.class.settings.aliases ?? [])]).toContain(planQuery.class);
      if (planQuery.type) expect(answersTo(plan, planQuery.type)).toBe(true);
      if (planQuery.broker) expect(plan.broker).toBe(planQuery.broker);
      if (planQuery.scope !== "all")
        expect(plan.namespace !== undefined).toBe(planQuery.scope === "namespace");
      const namesakes = catalog.classes.filter(
        ({ name, namespace }) => name === plan.class.name && namespace === plan.namespace,
      );
      const siblings = plansOf(catalog.plans, plan.class).filter(({ name }) => name === plan.name);
      expect(portable).toBe(namesakes.length === 1 && siblings.length === 1);
    }),
    { ...runs, numRuns: 2000 },
  );
  expect(selected).toBeGreaterThan(100);
});
