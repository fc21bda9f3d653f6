// The names that completion offers. They are only shown, so they may come from the server's cache.

import { type Catalog, type ClassEntry, isActive, mergeCatalogs } from "../catalog/entries.ts";
import { discoverAll } from "../engine/discover-kinds.ts";
import { nameOfOrphan } from "../engine/ledger/orphan-names.ts";
import { isFromNamespace } from "../engine/ledger/record.ts";
import { collectResources, resolveKinds, sourcesOf } from "../engine/locate.ts";
import type { Session } from "../engine/session.ts";
import { type Kind, nameOf } from "../k8s/objects.ts";
import type { CatalogQuery } from "../operators/interface/catalog.ts";
import { supported } from "../operators/interface/unsupported.ts";
import type { Operator } from "../operators/operator.ts";
import { platformTimeouts } from "../operators/shared/catalog/current-plan.ts";
import { knownBrokers } from "./catalog/known-brokers.ts";
import { hasBrokerObjects } from "./catalog/list-brokers.ts";
import { askCatalogs } from "./catalog/operator.ts";
import type { UseCaseContext } from "./context.ts";
import { readLedger } from "./find-orphan.ts";

const quietly = { namesOthers: false };
const namesOnly = { metadataOnly: true, displayOnly: true };

export async function resourceNames(context: UseCaseContext, word: string): Promise<string[]> {
  const query = { ...namesOnly, namespace: context.cluster.namespace };
  const sources = await resolveKinds(context, context.operators, word);
  return (await collectResources(context, sources, query, ({ object }) => nameOf(object))).items;
}

export async function brokerNames(context: UseCaseContext): Promise<string[]> {
  const namesUnder = async (operator: Operator): Promise<string[]> =>
    hasBrokerObjects(operator)
      ? resourceNames({ ...context, operators: [operator] }, "broker")
      : (await knownBrokers(context, operator, context.cluster.namespace, [])).map(({ name }) => name);
  return (await askCatalogs(context, namesUnder, quietly)).flatMap(({ answer }) => answer);
}

/** The full names of the discovered kinds. */
export async function discoveredNouns(context: UseCaseContext): Promise<string[]> {
  const operators = await discoverAll(context, context.operators);
  return sourcesOf(operators, ({ discovered }) => discovered === true).map(({ kind }) => kind.noun);
}

export function objectNames({ cluster }: Session, kind: Kind): Promise<string[]> {
  const namespace = kind.namespaced ? cluster.namespace : undefined;
  return cluster.collect(kind, { ...namesOnly, namespace }, nameOf);
}

export async function orphanNames(context: UseCaseContext): Promise<string[]> {
  const index = readLedger(context);
  const { namespace } = context.cluster;
  const open = await index.openRecords((record) => isFromNamespace(record, namespace));
  const gone = open.filter(({ presence }) => presence === "gone");
  return Promise.all(gone.map((orphan) => nameOfOrphan(index, orphan)));
}

export async function activeCatalog(
  context: UseCaseContext,
  wantsPlans?: (entry: ClassEntry) => boolean,
): Promise<Catalog> {
  const query: CatalogQuery = {
    namespace: context.cluster.namespace,
    plansOf: wantsPlans && ((all) => all.filter(wantsPlans)),
    displayOnly: true,
    brief: true,
    timeout: platformTimeouts.toShow,
  };
  const answers = await askCatalogs(
    context,
    ({ catalog }) => supported(catalog).read(context, query),
    quietly,
  );
  const catalog = mergeCatalogs(answers.map(({ answer }) => answer));
  return { ...catalog, classes: catalog.classes.filter(isActive), plans: catalog.plans.filter(isActive) };
}
