import { UsageError } from "../../../base/errors.ts";
import { inParallel } from "../../../base/in-parallel.ts";
import { preferring } from "../../../base/preferring.ts";
import { type Catalog, keyOf, mergeCatalogs } from "../../../catalog/entries.ts";
import { toEntries } from "../../../catalog/offered.ts";
import { withStoredDefaults } from "../../../catalog/stored-defaults.ts";
import type { CatalogQuery, CatalogSource } from "../../interface/catalog.ts";
import type { CatalogProvider } from "../../interface/catalog-provider.ts";
import type { ReadSession } from "../../interface/reader.ts";
import { findBrokers, readBroker, readSnapshots } from "./brokers.ts";
import { readDefaultsOf, readTeamDefaults } from "./stored-defaults.ts";

/** The catalog of an operator that keeps none in the cluster. `withPlans` gives it `instancesOf`. */
export function catalogFrom(operator: string, provider: CatalogProvider): CatalogSource {
  return {
    kinds: [],
    provider,
    read: (session, query) => read(session, operator, provider, query),
    reread: (entry) => entry,
  };
}

async function read(
  session: ReadSession,
  operator: string,
  provider: CatalogProvider,
  query: CatalogQuery,
): Promise<Catalog> {
  const { namespace, scope = "all", brokers: named = [], selector } = query;
  if (selector?.classes || selector?.plans) {
    const advice = [{ say: "Narrow the list with --type, --broker or words to search for." }];
    throw new UsageError(`the classes and plans of ${operator} have no labels to select by`, { advice });
  }
  const [cluster, teams] = await Promise.all([
    readDefaultsOf(session, operator, undefined),
    readTeamDefaults(session, operator, query),
    provider.isBuiltIn || readSnapshots(session, operator, namespace),
  ]);
  const stored = [cluster, ...teams];
  const names = [...named, ...stored.flatMap(({ classes }) => classes.flatMap(({ broker }) => broker ?? []))];
  const found = await findBrokers(session, operator, provider, { namespace, names: [...new Set(names)] });
  const isOfOneNamespace = namespace !== undefined && scope !== "cluster" && !query.withReplacedBrokers;
  const usable = (isOfOneNamespace && provider.usable?.(found.brokers)) || found.brokers;
  const brokers = preferring(
    usable.filter((broker) => scope === "all" || (scope === "cluster") === (broker.namespace === undefined)),
    ({ name }) => !query.onlyNamedBrokers || named.includes(name),
  );

  const readings = await inParallel(brokers, (broker) => readBroker(session, broker, query));
  const extent = {
    namespace,
    hasEveryClass:
      scope === "all" && brokers.length === usable.length && readings.every(({ reading }) => !reading.error),
  };
  const assemble = (wanted: Set<string> | undefined): Catalog => {
    const parts = readings.map(({ reading: { name: broker, namespace, isOnRequest }, classes }) =>
      toEntries(
        classes,
        { operator, broker, namespace, isOnRequest },
        (entry) => wanted?.has(keyOf(entry)) ?? true,
      ),
    );
    const isUnknown = found.brokers.length === 0 && !found.isComplete;
    const catalog: Catalog = {
      ...mergeCatalogs(parts),
      gaps: isUnknown ? [{ scope: scope === "all" ? "cluster" : scope, of: "classes" }] : [],
      brokers: readings.map(({ reading }) => reading),
    };
    return withStoredDefaults(catalog, stored, extent);
  };
  const wanted = query.plansOf && (await query.plansOf(assemble(new Set()).classes));
  return assemble(wanted && new Set(wanted.map(keyOf)));
}
