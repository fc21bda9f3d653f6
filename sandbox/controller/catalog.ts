import { isDeepStrictEqual } from "node:util";
import { ignore } from "../api/client.ts";
import type { Json } from "../http.ts";
import { catalogEntries } from "./catalog-entries.ts";
import type { Context } from "./context.ts";
import { connect, failBroker } from "./osb.ts";
import { describe, scopeOf } from "./scope.ts";
import { dropFinalizer, hasFinalizer, isTrue, now, saveStatus, setCondition } from "./status.ts";

export async function reconcileBroker(context: Context, broker: Json): Promise<void> {
  broker.status ??= { conditions: [], reconciledGeneration: 0 };
  const { metadata, status } = broker;
  if (metadata.deletionTimestamp) return deregister(context, broker);
  if (status.reconciledGeneration === metadata.generation && isTrue(broker, "Ready")) return;

  const call = await connect(context, broker);
  const { body, error } = await call("GET", "catalog");
  if (error) return failBroker(context, broker, "Fetching", `Error getting broker catalog: ${error}`);
  await relist(context, broker, body.services ?? []).catch((cause) =>
    failBroker(context, broker, "Syncing", cause.message),
  );
  setCondition(
    broker,
    "Ready",
    "True",
    "FetchedCatalog",
    "Successfully fetched catalog entries from broker.",
  );
  Object.assign(status, { reconciledGeneration: metadata.generation, lastCatalogRetrievalTime: now() });
  await saveStatus(context, broker);
}

/** A withdrawn class or plan is deleted once no instance refers to it. */
export async function reconcileEntry({ api, store }: Context, entry: Json): Promise<void> {
  if (!entry.status?.removedFromBrokerCatalog) return;
  const { name, namespace } = entry.metadata;
  const scope = scopeOf(entry);
  const reference = `${entry.kind === scope.classKind ? scope.class : scope.plan}Ref`;
  if (store.list("ServiceInstance", namespace).some(({ spec }) => spec[reference]?.name === name)) return;
  await api.delete(entry.kind, name, { namespace });
}

async function relist(context: Context, broker: Json, services: Json[]): Promise<void> {
  const { api, store } = context;
  const { apiVersion, kind, metadata } = broker;
  const scope = scopeOf(broker);
  const owner = {
    apiVersion,
    kind,
    name: metadata.name,
    uid: metadata.uid,
    controller: true,
    blockOwnerDeletion: false,
  };
  const key = (entry: Json): string => `${entry.kind}/${entry.metadata.name}`;
  const unlisted = new Map((await entriesOf(context, broker)).map((entry) => [key(entry), entry]));

  for (const entry of catalogEntries(broker, services)) {
    const existing = unlisted.get(key(entry));
    unlisted.delete(key(entry));
    const ownership = scope.isCluster ? { ownerReferences: [owner] } : {};
    if (!existing) {
      const owner = store.latest(entry)?.spec[scope.brokerName] ?? metadata.name;
      if (owner !== metadata.name) throw new Error(`${describe(entry)} already exists for Broker "${owner}"`);
      await api.create(entry.kind, { ...entry, metadata: { ...entry.metadata, ...ownership } });
      continue;
    }
    const spec = JSON.parse(JSON.stringify({ ...existing.spec, ...entry.spec }));
    const wanted = { ...existing, metadata: { ...existing.metadata, ...ownership }, spec };
    await markWithdrawn(
      context,
      isDeepStrictEqual(wanted, existing) ? existing : await api.replace(wanted),
      false,
    );
  }
  for (const entry of unlisted.values()) {
    const isUserDefined =
      scope.isCluster && !entry.metadata.ownerReferences?.some((each: Json) => each.controller);
    if (!isUserDefined) await markWithdrawn(context, entry, true);
  }
  await store.catchUp([scope.classKind, scope.planKind]);
}

async function markWithdrawn(
  { api }: Context,
  entry: Json,
  removedFromBrokerCatalog: boolean,
): Promise<void> {
  if ((entry.status?.removedFromBrokerCatalog ?? false) === removedFromBrokerCatalog) return;
  await api.replace({ ...entry, status: { removedFromBrokerCatalog } }, "/status");
}

/** Takes every class and plan of the broker with it, in use or not. */
async function deregister(context: Context, broker: Json): Promise<void> {
  if (!hasFinalizer(broker)) return;
  for (const { kind, metadata } of await entriesOf(context, broker)) {
    await context.api.delete(kind, metadata.name, metadata).catch(ignore(404));
  }
  setCondition(
    broker,
    "Ready",
    "False",
    `Deleted${broker.kind}Successfully`,
    "The broker was deleted successfully",
  );
  await saveStatus(context, broker);
  await dropFinalizer(context, broker);
}

async function entriesOf({ api }: Context, broker: Json): Promise<Json[]> {
  const { planKind, classKind, brokerName } = scopeOf(broker);
  const lists = await Promise.all([planKind, classKind].map((kind) => api.list(kind, broker.metadata)));
  return lists.flat().filter(({ spec }) => spec[brokerName] === broker.metadata.name);
}
