// Brokers that are no objects of their own, made to look like those that are, for `get`, `describe` and `sync`.

import { svcat } from "../../base/advice.ts";
import { formatAge } from "../../base/duration.ts";
import { didYouMean } from "../../base/suggest.ts";
import { type JsonObject, textAt, timeAt } from "../../base/values.ts";
import { NotFound } from "../../engine/locate.ts";
import type { Session } from "../../engine/session.ts";
import { apiVersionOf } from "../../k8s/objects.ts";
import type { CatalogProvider } from "../../operators/interface/catalog-provider.ts";
import type { ServiceKind } from "../../operators/interface/kinds.ts";
import { isUnsupported } from "../../operators/interface/unsupported.ts";
import { defineOperator, type Operator, type Resource } from "../../operators/operator.ts";
import { findBrokers, type KnownBroker, readSnapshots } from "../../operators/shared/catalog/brokers.ts";

export function providerOf({ catalog }: Operator): CatalogProvider | undefined {
  return isUnsupported(catalog) ? undefined : catalog.provider;
}

export function brokerKindOf({ namespace }: Pick<KnownBroker, "namespace">): ServiceKind {
  return {
    group: "kubectl-svcat",
    version: "v1",
    kind: "Broker",
    plural: "brokers",
    namespaced: namespace !== undefined,
    role: "broker",
    noun: "broker",
    aliases: [],
    finalizers: [],
  };
}

/** With those on request that are named here, or published. */
export async function knownBrokers(
  session: Session,
  operator: Operator,
  namespace: string | undefined,
  names: string[],
): Promise<KnownBroker[]> {
  const provider = providerOf(operator);
  if (provider === undefined) return [];
  const published = provider.isBuiltIn ? [] : await readSnapshots(session, operator.id, namespace);
  const onRequest = published.filter(({ isOnRequest }) => isOnRequest).map(({ name }) => name);
  const query = { namespace, names: [...new Set([...names, ...onRequest])] };
  return (await findBrokers(session, operator.id, provider, query)).brokers;
}

export function unknownBroker(name: string, known: KnownBroker[], namespace: string): NotFound {
  const near = didYouMean(
    name,
    known.map((broker) => broker.name),
  );
  return new NotFound(`broker "${name}" not found in namespace "${namespace}"`, {
    advice: [...near, { say: "List the brokers:", run: svcat("get", "brokers") }],
  });
}

export function brokerResource(
  operator: Operator,
  broker: KnownBroker,
  { url, syncedAt, ...more }: { url: string | undefined; syncedAt: number | undefined } & JsonObject,
): Resource {
  const kind = brokerKindOf(broker);
  const { name, namespace, isOnRequest = false } = broker;
  const reason = providerOf(operator)?.isBuiltIn
    ? "BuiltIn"
    : syncedAt === undefined
      ? "NotPublished"
      : "Published";
  const object = {
    apiVersion: apiVersionOf(kind),
    kind: kind.kind,
    metadata: { name, namespace },
    spec: { operator: operator.id, url, onRequest: isOnRequest },
    status: {
      catalog: reason,
      lastCatalogRetrievalTime: syncedAt && new Date(syncedAt).toISOString(),
      ...more,
    },
  };
  return { operator: presenterOf(operator), kind, object };
}

const presenters = new WeakMap<Operator, Operator>();

/** The operator's own functions know only its own kinds. */
function presenterOf(operator: Operator): Operator {
  const presenter =
    presenters.get(operator) ??
    defineOperator({
      id: operator.id,
      title: operator.title,
      kinds: [],
      status: ({ object }) => ({ phase: "ready", reason: textAt(object, "status.catalog") ?? "" }),
      facts: ({ object }) => ({ url: textAt(object, "spec.url") }),
      async details({ object }, { now }) {
        const syncedAt = timeAt(object, "status.lastCatalogRetrievalTime");
        return syncedAt === undefined ? [] : [["Published", `${formatAge(now - syncedAt)} ago`]];
      },
    });
  presenters.set(operator, presenter);
  return presenter;
}
