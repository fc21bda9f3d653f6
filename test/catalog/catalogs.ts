import fc from "fast-check";
import { assemble } from "../../src/operators/service-catalog/catalog/read.ts";
import { scopes } from "../../src/operators/service-catalog/kinds.ts";

export const runs = { seed: 4, numRuns: 300 };

/** Reads a catalog from short descriptions of classes, each with its plans. */
export function catalogOf(classes) {
  const objectOf = (scope, id, entry, spec) => ({
    metadata: {
      name: id,
      uid: id,
      namespace: scope.name === "namespace" ? "shop" : undefined,
      annotations: {
        "kubectl-svcat/aliases": entry.aliases?.join(","),
        "kubectl-svcat/service-type": entry.type,
        "kubectl-svcat/default-rank": entry.rank?.toString(),
        "servicecatalog.kubernetes.io/is-default-plan": entry.isDefault ? "true" : undefined,
        "servicecatalog.kubernetes.io/is-suggested-plan": entry.suggested ? "true" : undefined,
      },
    },
    spec: { externalName: entry.name, externalID: `id-${id}`, ...spec, ...entry.spec },
    status: { removedFromBrokerCatalog: entry.withdrawn },
  });
  return assemble(
    scopes.map((scope) => {
      const own = [...classes.entries()].filter(
        ([, { local }]) => Boolean(local) === (scope.name === "namespace"),
      );
      const brokerOf = ({ broker = "acme" }) => ({ [`${scope.brokerField}Name`]: broker });
      return {
        scope,
        classes: own.map(([at, entry]) =>
          objectOf(scope, `c${at}`, entry, { tags: entry.tags, ...brokerOf(entry) }),
        ),
        plans: own.flatMap(([at, entry]) =>
          entry.plans.map((plan, index) =>
            objectOf(scope, `c${at}p${index}`, plan, {
              [`${scope.classField}Ref`]: { name: `c${at}` },
              ...brokerOf(entry),
            }),
          ),
        ),
      };
    }),
  );
}

export const anyName = fc.constantFrom("a", "b", "c", "a/b");
const sometimes = fc.constantFrom(false, false, true);
const common = {
  name: anyName,
  type: fc.constantFrom(undefined, undefined, "sql", "SQL", "cache"),
  aliases: fc.array(anyName, { maxLength: 1 }),
  withdrawn: fc.constantFrom(false, false, false, true),
};
const plan = fc.record({ ...common, isDefault: sometimes, suggested: sometimes, rank: fc.nat(2) });

/** Small, with few names, so that they collide often. */
export const anyCatalog = fc
  .array(
    fc.record({
      ...common,
      local: sometimes,
      broker: fc.constantFrom("acme", "other"),
      tags: fc.subarray(["ServiceType=sql", "cache", "SuggestedPlan=b"]),
      plans: fc.array(plan, { maxLength: 3 }),
    }),
    { maxLength: 4 },
  )
  .map(catalogOf);
