// The names that completion offers. They are only shown, so they may come from the server's cache.

import { type Catalog, type ClassEntry, isActive } from "../catalog/entries.ts";
import { defaultOperator } from "../engine/default-operator.ts";
import { discoverAll } from "../engine/discover-kinds.ts";
import { nameOfOrphan } from "../engine/ledger/orphan-names.ts";
import { collectResources, resolveKinds, sourcesOf } from "../engine/locate.ts";
import type { Session } from "../engine/session.ts";
import { type Kind, nameOf } from "../k8s/objects.ts";
import { supported } from "../operators/interface/unsupported.ts";
import type { UseCaseContext } from "./context.ts";
import { readLedger } from "./find-orphan.ts";

const namesOnly = { metadataOnly: true, displayOnly: true };

export async function resourceNames(context: UseCaseContext, word: string): Promise<string[]> {
  const query = { ...namesOnly, namespace: context.cluster.namespace };
  const sources = await resolveKinds(context, context.operators, word);
  return (await collectResources(context, sources, query, ({ object }) => nameOf(object))).items;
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
  const open = await index.openRecords(({ object }) => (object.namespace ?? namespace) === namespace);
  const gone = open.filter(({ presence }) => presence === "gone");
  return Promise.all(gone.map((orphan) => nameOfOrphan(index, orphan)));
}

export async function activeCatalog(
  context: UseCaseContext,
  wantsPlans?: (entry: ClassEntry) => boolean,
): Promise<Catalog> {
  const operator = await defaultOperator(context, context.operators, "catalog");
  const catalog = await supported(operator.catalog).read(context, {
    namespace: context.cluster.namespace,
    plansOf: wantsPlans && ((all) => all.filter(wantsPlans)),
    displayOnly: true,
    brief: true,
  });
  return { ...catalog, classes: catalog.classes.filter(isActive), plans: catalog.plans.filter(isActive) };
}
