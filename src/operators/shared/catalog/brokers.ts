// The brokers of a catalog provider, and each one's classes: from its snapshot, or else from its platform.

import { type Advice, inNamespace, svcat } from "../../../base/advice.ts";
import { Failure, Interrupted } from "../../../base/errors.ts";
import { compareText } from "../../../base/words.ts";
import type { Broker, BrokerReading } from "../../../catalog/entries.ts";
import type { OfferedClass } from "../../../catalog/offered.ts";
import { unlessForbidden } from "../../../k8s/errors.ts";
import type { ObjectRef } from "../../../k8s/objects.ts";
import type { CatalogQuery } from "../../interface/catalog.ts";
import type { BrokerQuery, CatalogProvider, LiveBroker } from "../../interface/catalog-provider.ts";
import type { CachedReader, ReadSession } from "../../interface/reader.ts";
import { secretValue } from "../secret-value.ts";
import { DamagedSnapshot, everyNamespace, listSnapshots, type Snapshot } from "./snapshot.ts";

/** It has one of the two at least. */
export interface KnownBroker extends Broker {
  operator: string;
  live?: LiveBroker;
  snapshot?: Snapshot;
}

const answers = new WeakMap<object, Map<string, Promise<unknown>>>();

/** A catalog is large and its platform slow, so one command reads it once, however many readers it has. */
function once<T>({ cluster }: ReadSession, key: unknown[], read: () => Promise<T>): Promise<T> {
  const known = answers.get(cluster) ?? new Map<string, Promise<unknown>>();
  const text = JSON.stringify(key);
  answers.set(cluster, known);
  if (!known.has(text)) known.set(text, read());
  return known.get(text) as Promise<T>;
}

export async function readSnapshots(
  session: ReadSession,
  operator: string,
  namespace: string | undefined,
): Promise<Snapshot[]> {
  const places = namespace === undefined ? [undefined] : [everyNamespace, namespace];
  const lists = places.map((serves) =>
    once(session, [operator, serves], () => listSnapshots(session, operator, serves)),
  );
  return (await Promise.all(lists)).flat();
}

/** The snapshot of a broker that is known to be gone does not count. */
export async function findBrokers(
  session: ReadSession,
  operator: string,
  provider: CatalogProvider,
  query: BrokerQuery,
): Promise<{ brokers: KnownBroker[]; isComplete: boolean }> {
  const [found, snapshots] = await Promise.all([
    provider.findBrokers(query, session.cachedReader()),
    provider.isBuiltIn ? [] : readSnapshots(session, operator, query.namespace),
  ]);
  const brokers = new Map<string, KnownBroker>();
  const keyOf = ({ namespace = "", name }: Broker): string => `${name} ${namespace}`;
  const known = ({ name, namespace, isOnRequest }: Broker): KnownBroker => ({
    operator,
    name,
    namespace,
    isOnRequest,
  });
  for (const live of found.brokers) brokers.set(keyOf(live), { ...known(live), live });
  for (const snapshot of snapshots) {
    const mayExist = !found.isComplete && (!snapshot.isOnRequest || query.names.includes(snapshot.name));
    const broker = brokers.get(keyOf(snapshot)) ?? (mayExist ? known(snapshot) : undefined);
    if (broker) brokers.set(keyOf(snapshot), { ...broker, snapshot });
  }
  const sorted = [...brokers].sort(([a], [b]) => compareText(a, b)).map(([, broker]) => broker);
  return { brokers: sorted, isComplete: found.isComplete };
}

/** Why it cannot be read is part of the answer, so that one broker does not hide the others. */
export async function readBroker(
  session: ReadSession,
  broker: KnownBroker,
  { timeout, fresh }: Pick<CatalogQuery, "timeout" | "fresh">,
): Promise<{ reading: BrokerReading; classes: OfferedClass[] }> {
  const { live, snapshot, ...reading } = broker;
  const ask = (): Promise<OfferedClass[] | Failure> =>
    once(session, [broker.operator, broker.namespace, broker.name], async () => {
      const fetched = (await live?.fetch(timeout).catch(asFailure)) ?? "forbidden";
      if (fetched === "forbidden") return unpublished(broker);
      return fetched instanceof Failure ? unreadable(broker, fetched) : fetched;
    });

  const asked = fresh || !snapshot ? await ask() : undefined;
  if (Array.isArray(asked)) return { reading, classes: asked };
  const stored = await snapshot?.open().catch(asFailure);
  if (Array.isArray(stored))
    return { reading: { ...reading, syncedAt: snapshot?.syncedAt }, classes: stored };
  const error =
    stored instanceof DamagedSnapshot
      ? new Failure(stored.message, { advice: [syncAdvice(broker, "An admin can publish it again:")] })
      : asked;
  return { reading: { ...reading, error }, classes: [] };
}

function asFailure(error: unknown): Failure {
  if (error instanceof Failure && !(error instanceof Interrupted)) return error;
  throw error;
}

function unpublished(broker: KnownBroker): Failure {
  return new Failure(
    `the catalog of broker ${broker.name} is not published to you, and you may not read its credentials`,
    { advice: [syncAdvice(broker, "An admin can give you the Role svcat-catalog-reader, and publish it:")] },
  );
}

export function unreadable({ name }: Broker, cause: Failure): Failure {
  return new Failure(`the catalog of broker ${name} cannot be read: ${cause.message}`, {
    advice: cause.advice,
    cause,
  });
}

export function syncAdvice(
  { name, namespace, operator }: Broker & { operator: string },
  say: string,
): Advice {
  const place = ["--scope", namespace === undefined ? "cluster" : "namespace", ...inNamespace(namespace)];
  return { say, run: svcat("sync", "broker", name, ...place, "--operator", operator) };
}

/** A platform's address, from the Secret that holds the credentials too. */
export function addressIn(secret: ObjectRef, key: string, reader: CachedReader): Promise<string | undefined> {
  return reader.remote(`address ${secret.namespace}/${secret.name}`, async (cluster) => {
    const url = URL.parse(secretValue(await unlessForbidden(cluster.get(secret), undefined), key));
    return url?.protocol.startsWith("http") ? url.origin : undefined;
  });
}
