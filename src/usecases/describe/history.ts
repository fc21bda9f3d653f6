// Where an object came from, and what has lately happened to it.

import { numberAt, objectAt, objectsAt, textAt, timeAt } from "../../base/values.ts";
import {
  annotationOf,
  coreKinds,
  createdAt,
  type KubeObject,
  namespaceOf,
  uidOf,
} from "../../k8s/objects.ts";
import type { CachedReader, Forbidden } from "../../operators/interface/reader.ts";
import type { Resource } from "../../operators/operator.ts";

/** Kubernetes does not store who created an object, so `provision` and `bind` do. */
export const createdByKey = "kubectl-svcat/created-by";

export interface RecentEvent {
  type: string;
  reason: string;
  message: string;
  count: number;
  lastSeen: number | undefined;
}

export interface History {
  createdBy: string | undefined;
  /** The program, as the server recorded it. */
  createdWith: string | undefined;
  /** Oldest first. */
  events: RecentEvent[] | Forbidden;
}

const mostEvents = 10;

export async function historyOf(resource: Resource, reader: CachedReader): Promise<History> {
  const { operator, object } = resource;
  // Kubernetes keeps the Events of cluster-scoped objects in "default".
  const namespace = namespaceOf(object) ?? "default";
  const listed = await reader.all(coreKinds.event, namespace, `involvedObject.uid=${uidOf(object)}`);
  return {
    // An annotation can be copied or made up, so what a webhook wrote comes first.
    createdBy: operator.creatorOf?.(resource) ?? annotationOf(object, createdByKey),
    createdWith: firstManagerOf(object),
    events:
      listed === "forbidden"
        ? listed
        : listed
            .map(readEvent)
            .sort((one, other) => (one.lastSeen ?? 0) - (other.lastSeen ?? 0))
            .slice(-mostEvents),
  };
}

/** Whoever creates an object owns `spec` itself, which the key "." stands for. Server-side apply records no such key. */
function firstManagerOf(object: KubeObject): string | undefined {
  const entries = objectsAt(object, "metadata.managedFields");
  const creator = entries.find((entry) => objectAt(entry, "fieldsV1.f:spec")?.["."] !== undefined);
  const [applier, ...others] = entries.filter(
    (entry) => entry.operation === "Apply" && objectAt(entry, "fieldsV1.f:spec") !== undefined,
  );
  return textAt(creator ?? (others.length === 0 ? applier : undefined), "manager");
}

function readEvent(event: KubeObject): RecentEvent {
  return {
    type: textAt(event, "type") ?? "",
    reason: textAt(event, "reason") ?? "",
    message: textAt(event, "message") ?? "",
    count: numberAt(event, "series.count") ?? numberAt(event, "count") ?? 1,
    lastSeen:
      timeAt(event, "series.lastObservedTime") ??
      timeAt(event, "lastTimestamp") ??
      timeAt(event, "eventTime") ??
      createdAt(event),
  };
}
