// An orphan in Cloud Foundry, by its recorded GUID.

import { Failure } from "../../base/errors.ts";
import { urlSegment } from "../../base/url.ts";
import { type JsonObject, textAt } from "../../base/values.ts";
import { labelOf } from "../../k8s/objects.ts";
import type { Purge, PurgeRequest } from "../interface/adoption.ts";
import type { ServiceKind, Subject } from "../interface/kinds.ts";
import type { Existence, OrphanQuery } from "../interface/ledger.ts";
import { type CachedReader, type ReadSession, visible } from "../interface/reader.ts";
import { labelFrom } from "../shared/naming.ts";
import {
  existenceOf,
  lookUpTimeout,
  type RemoteOrphan,
  type RemoteService,
  remotePurge,
} from "../shared/platform/orphans.ts";
import { deleteByHandError } from "../shared/purging.ts";
import { apiOf, type CloudFoundryApi } from "./api/client.ts";
import { lastOperationOf } from "./api/services.ts";
import { ownerLabel } from "./keys.ts";
import { bindingKind, clusterSpaceKind, collectionOf, spaceGuidOf, spaceKind, spaceOf } from "./kinds.ts";

export async function findService(query: OrphanQuery, session: ReadSession): Promise<Existence> {
  return existenceOf(await remoteOrphan(query, session, lookUpTimeout));
}

export async function preparePurge(request: PurgeRequest, session: ReadSession): Promise<Purge> {
  return remotePurge(await remoteOrphan(request, session), request);
}

async function remoteOrphan(
  query: OrphanQuery,
  session: ReadSession,
  timeout?: number,
): Promise<RemoteOrphan> {
  const { lost } = query;
  const { kind } = lost.ref;
  const { guid, space_guid: recordedSpace } = lost.identity.ids;
  if (kind.role === "environment")
    throw deleteByHandError(lost, "a space may hold services that this cluster knows nothing of");
  const reader = session.cachedReader();
  const space = await requireSpace(query, reader);
  const api = await apiOf(space, reader, timeout);
  const through = labelFrom(lost.ref.namespace, space);
  if (api === "forbidden") throw deleteByHandError(lost, `you may not read the credentials of ${through}`);

  return {
    platform: "Cloud Foundry",
    through,
    async find() {
      // Where the operator never reported a GUID, anything that it made has the object's UID in a label.
      const found =
        guid === undefined
          ? (await api.ownedBy(kind.kind, lost.uid)).find((one) => labelOf(one, ownerLabel) === lost.uid)
          : await api.get(kind.kind, guid);
      return found && { ...remoteService(api, kind, found), objection: objectionTo(found, query) };
    },
    async doubt() {
      const spaceGuid = recordedSpace ?? spaceGuidOf(space.object);
      if (spaceGuid !== undefined && (await api.get(spaceKind.kind, spaceGuid))?.guid === spaceGuid)
        return undefined;
      return {
        why: `Cloud Foundry shows the user of ${through} neither it nor its space`,
        say: "If the space still exists, make that user a developer in it.",
      };
    },
  };
}

/** The object that it named. That may be gone with its namespace, and then any for the same space will do. */
async function requireSpace(query: OrphanQuery, reader: CachedReader): Promise<Subject> {
  const { lost, isVerified, instance, formerInstance } = query;
  const guid = lost.identity.ids.space_guid;
  const ref = spaceOf((lost.ref.kind === bindingKind ? (instance ?? formerInstance) : lost.manifest) ?? {});
  const named = ref && (await reader.find(ref));
  if (ref && typeof named === "object" && (guid === undefined || spaceGuidOf(named) === guid))
    return { kind: ref.kind, object: named };

  const places: [ServiceKind, string | undefined][] = [
    [spaceKind, lost.ref.namespace],
    [clusterSpaceKind, undefined],
    [spaceKind, isVerified ? undefined : lost.ref.namespace],
  ];
  for (const [kind, namespace] of guid === undefined ? [] : places) {
    const [object] = visible(await reader.where(kind, namespace, spaceGuidOf, guid ?? "")) ?? [];
    if (object) return { kind, object };
  }
  if (ref && named === "forbidden")
    throw deleteByHandError(lost, `you may not read ${ref.kind.noun}/${ref.name}`);
  const error = deleteByHandError(lost, "no Space or ClusterSpace has the credentials for its space");
  if (guid !== undefined)
    error.advice.unshift({ say: `Create a Space or ClusterSpace with ${guid} in spec.guid.` });
  throw error;
}

/** Adoption puts a new owner in the label, in whichever cluster it happens. */
function objectionTo(
  service: JsonObject,
  { lost, isVerified, formerUids }: OrphanQuery,
): Failure | undefined {
  const owner = labelOf(service, ownerLabel);
  if (owner === undefined ? isVerified : formerUids.includes(owner)) return undefined;
  return deleteByHandError(
    lost,
    owner === undefined
      ? "its record is unverified, and Cloud Foundry does not label it as that object's"
      : `it has since been taken by another object, whose UID is ${owner}, perhaps in another cluster`,
  );
}

function remoteService(api: CloudFoundryApi, kind: ServiceKind, found: JsonObject): RemoteService {
  const id = textAt(found, "guid");
  if (id === undefined) throw new Failure(`Cloud Foundry answered with a ${kind.noun} that has no GUID`);
  const app = textAt(found, "relationships.app.data.guid");
  const noun = kind === bindingKind ? "key" : "service";
  return {
    id,
    label: app === undefined ? `the ${noun} ${textAt(found, "name") ?? id}` : `the binding of the app ${app}`,
    last: lastOperationOf(found),
    async bindings() {
      if (kind === bindingKind) return [];
      const listed = await api.list(
        `${collectionOf(bindingKind.kind)}?service_instance_guids=${urlSegment(id)}`,
      );
      // All of these are about to be deleted, so the filter is not taken on trust.
      return listed
        .filter((one) => textAt(one, "relationships.service_instance.data.guid") === id)
        .map((one) => remoteService(api, bindingKind, one));
    },
    async delete() {
      const job = await api.delete(kind.kind, id);
      // Until its job has begun, the last operation is still the one before.
      return async () => (job === undefined ? undefined : api.failureOf(job));
    },
  };
}
