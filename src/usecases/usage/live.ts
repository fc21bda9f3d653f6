// The live half of the report: the cluster's instances and bindings, each cut down as it arrives.

import { inParallel } from "../../base/in-parallel.ts";
import { type JsonObject, objectAt } from "../../base/values.ts";
import { keyOfHolder } from "../../engine/holders.ts";
import { collectResources, type Source, sourcesOf } from "../../engine/locate.ts";
import { secretOf } from "../../engine/relatives.ts";
import type { Session } from "../../engine/session.ts";
import { addOfferings, type Summary, summarize } from "../../engine/summaries.ts";
import { unlessForbidden } from "../../k8s/errors.ts";
import { namespaceOf, type ObjectRef, uidOf } from "../../k8s/objects.ts";
import { visible } from "../../operators/interface/reader.ts";
import { isUnsupported } from "../../operators/interface/unsupported.ts";
import type { Operator, Resource } from "../../operators/operator.ts";

export interface LiveInstance extends Summary {
  uid: string;
  /** Equal for the objects and records of one service. */
  service: string;
  labels: JsonObject;
  /** Its own, and those of its parts. */
  secrets: ObjectRef[];
  /** False where the operator says that it was never made, or is deleted. */
  hasService: boolean;
  /** A composite above it stands for it. */
  isPart?: boolean;
}

export interface LiveBinding {
  uid: string;
  instance: ObjectRef | undefined;
  secret: ObjectRef | undefined;
}

/** An undefined namespace means all of them, and only then do cluster-scoped objects count. */
export async function listInstances(
  session: Session,
  operators: Operator[],
  namespace: string | undefined,
): Promise<LiveInstance[]> {
  const sources = sourcesOf(
    operators,
    ({ role, namespaced }) => role === "instance" && (namespaced || namespace === undefined),
  );
  if (sources.length === 0) return [];
  const { items } = await collectResources(session, sources, { namespace, displayOnly: true }, instanceOf);
  await foldParts(session, items, namespace);
  const priced = items.filter(({ isPart }) => !isPart);
  await addOfferings(session, priced, "whole");
  return items;
}

function instanceOf(resource: Resource): LiveInstance {
  const { operator, object } = resource;
  const secret = secretOf(resource);
  return Object.assign(summarize(resource, operator.ownersOf !== undefined), {
    uid: uidOf(object),
    service: keyOfHolder(resource),
    labels: objectAt(object, "metadata.labels") ?? {},
    secrets: secret ? [secret] : [],
    hasService: operator.serviceState?.(resource) === undefined,
  });
}

async function foldParts(
  session: Session,
  instances: LiveInstance[],
  namespace: string | undefined,
): Promise<void> {
  const mayBeParts = instances.filter(({ object }) => object !== undefined);
  const byUid = new Map(mayBeParts.map((instance) => [instance.uid, instance]));
  const reader = session.cachedReader({ namespace });
  await inParallel(mayBeParts, async (part) => {
    const { operator, kind, object = {} } = part;
    const owners = visible(await operator.ownersOf?.({ kind, object }, reader)) ?? [];
    const top = owners.flatMap((owner) => byUid.get(uidOf(owner.object)) ?? []).at(-1);
    if (top === undefined || top === part) return;
    part.isPart = true;
    top.secrets.push(...part.secrets);
  });
}

export interface LiveBindings {
  bindings: LiveBinding[];
  /** Those whose instances may have bindings that the user may not list. */
  partlySeen: Set<Operator>;
}

/** The bindings of the namespace's instances, wherever they are. */
export async function listBindings(
  { cluster }: Session,
  operators: Operator[],
  namespace: string | undefined,
): Promise<LiveBindings> {
  const partlySeen = new Set<Operator>();
  const list = async ({ operator, kind }: Source): Promise<LiveBinding[]> => {
    const listIn = (place: string | undefined): Promise<LiveBinding[] | undefined> =>
      unlessForbidden(
        cluster.collect(kind, { namespace: place, displayOnly: true }, (object) => {
          const binding = { operator, kind, object };
          const { instance } = operator.facts(binding);
          const isWanted =
            place === namespace || [namespaceOf(object), instance?.namespace].includes(namespace);
          return isWanted ? { uid: uidOf(object), instance, secret: secretOf(binding) } : undefined;
        }),
        undefined,
      );
    const place =
      !isUnsupported(operator.binding) && operator.binding.crossesNamespaces ? undefined : namespace;
    const whole = await listIn(place);
    if (whole) return whole;
    partlySeen.add(operator);
    return (place === namespace ? undefined : await listIn(namespace)) ?? [];
  };
  const lists = await Promise.all(sourcesOf(operators, ({ role }) => role === "binding").map(list));
  return { bindings: lists.flat(), partlySeen };
}
