// An orphan in Service Manager, by its recorded ID.

import { Failure } from "../../base/errors.ts";
import { inParallel } from "../../base/in-parallel.ts";
import { type JsonObject, textAt, textsAt } from "../../base/values.ts";
import { namespaceOf } from "../../k8s/objects.ts";
import type { Purge, PurgeRequest } from "../interface/adoption.ts";
import type { ServiceKind } from "../interface/kinds.ts";
import type { Existence, OrphanQuery } from "../interface/ledger.ts";
import type { ReadSession } from "../interface/reader.ts";
import {
  existenceOf,
  lookUpTimeout,
  type Operation,
  type RemoteOrphan,
  type RemoteService,
  remotePurge,
} from "../shared/platform/orphans.ts";
import { deleteByHandError } from "../shared/purging.ts";
import { ungatedName } from "./adoption/gates.ts";
import { pathOf, type ServiceManagerApi, serviceManagerFor } from "./api/client.ts";
import { type AccessQuery, accessSecret, namedAccessSecretOf } from "./api/credentials.ts";
import { holding } from "./holding.ts";
import { bindingKind } from "./kinds.ts";
import { instanceOf } from "./references.ts";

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
  const { lost, isVerified } = query;
  const { kind, namespace } = lost.ref;
  const id = holding.idOf(lost);
  // Its name may since have gone to another.
  if (id === undefined) throw deleteByHandError(lost, "the operator never reported its ID");
  const access = accessOf(query);
  const api = await serviceManagerFor(access, session.cachedReader(), timeout);
  if (api === "forbidden")
    throw deleteByHandError(lost, "you may not read the operator's credentials for Service Manager");

  return {
    platform: "Service Manager",
    through: api.source,
    async find() {
      const found = await api.get(pathOf(kind, id));
      if (found === undefined) return undefined;
      const home = textsAt(found, "labels._namespace")[0] ?? textAt(found, "context.namespace");
      const reason = `its record is unverified, and Service Manager did not make it for namespace ${namespace}`;
      const objection = isVerified || home === namespace ? undefined : deleteByHandError(lost, reason);
      return { ...remoteService(api, kind, found, id), objection };
    },
    async doubt() {
      const [recorded, opened] = [lost.identity.ids.subaccount_id, await api.subaccount()];
      if (recorded !== undefined && recorded === opened) return undefined;
      const reach =
        recorded && opened
          ? `opens the subaccount ${opened}, not ${recorded}`
          : "may open another subaccount";
      const name = access.named ?? `${access.namespace}-${accessSecret}`;
      return {
        why: `Service Manager does not find it with ${api.source}, which ${reach}`,
        say: `Put the credentials of its subaccount in the Secret ${name}, in the operator's management namespace.`,
      };
    },
  };
}

/** A binding has the access of its instance. */
function accessOf({ lost, instance, formerInstance }: OrphanQuery): AccessQuery {
  const owner = lost.ref.kind === bindingKind ? (instance ?? formerInstance) : lost.manifest;
  const namespace = owner ? namespaceOf(owner) : instanceOf(lost.manifest)?.namespace;
  return { namespace: namespace ?? lost.ref.namespace, named: ungatedName(namedAccessSecretOf(owner)) };
}

function lastOperationOf(service: JsonObject | undefined): Operation {
  const state = textAt(service, "last_operation.state");
  return {
    type: textAt(service, "last_operation.type"),
    state: state === "pending" ? "in progress" : state,
    description: textAt(service, "last_operation.errors.description"),
  };
}

function remoteService(
  api: ServiceManagerApi,
  kind: ServiceKind,
  found: JsonObject,
  id: string,
): RemoteService {
  if (found.id !== id)
    throw new Failure(`Service Manager answered with something else than the ${kind.noun} ${id}`);
  const path = pathOf(kind, id);
  return {
    id,
    label: `the ${kind.noun} ${textAt(found, "name") ?? id}`,
    last: lastOperationOf(found),
    bindings: async () => (kind === bindingKind ? [] : bindingsOf(api, id)),
    async delete() {
      await api.delete(path);
      return async () => {
        const now = await api.get(path);
        const { state, description } = lastOperationOf(now);
        const isNew = textAt(now, "last_operation.id") !== textAt(found, "last_operation.id");
        return isNew && state === "failed" ? (description ?? "its operation has failed") : undefined;
      };
    },
  };
}

/** A list leaves out the last operations. What it holds is checked, as all of it is about to be deleted. */
async function bindingsOf(api: ServiceManagerApi, instanceId: string): Promise<RemoteService[]> {
  const fieldQuery = `service_instance_id eq '${instanceId.replaceAll("'", "''")}'`;
  const listed = await api.list("/v1/service_bindings", { fieldQuery });
  const ids = listed.flatMap((one) =>
    one.service_instance_id === instanceId ? (textAt(one, "id") ?? []) : [],
  );
  const bindings = await inParallel(ids, async (id) => {
    const found = await api.get(pathOf(bindingKind, id));
    return found ? [remoteService(api, bindingKind, found, id)] : [];
  });
  return bindings.flat();
}
