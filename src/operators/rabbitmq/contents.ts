// What RabbitMQ deletes along with something else. No deletion policy stops that.

import { textAt } from "../../base/values.ts";
import { listOf } from "../../base/words.ts";
import { type KubeObject, nameOf, namespaceOf } from "../../k8s/objects.ts";
import type { Recorded } from "../interface/deletion.ts";
import type { ServiceKind, Subject } from "../interface/kinds.ts";
import type { LostService } from "../interface/ledger.ts";
import { type CachedReader, type IndexKey, visible } from "../interface/reader.ts";
import { labelsFor } from "../shared/naming.ts";
import { brokerLabel, brokerOf } from "./broker.ts";
import {
  bindingKind,
  exchangeKind,
  isUser,
  kindsInVhost,
  permissionKinds,
  queueKind,
  routeKind,
  vhostKind,
} from "./kinds.ts";
import { partsOf } from "./ownership.ts";
import { deletionPolicyOf, hasDeclared } from "./status.ts";

const placeIn = (object: KubeObject, vhost = "/"): string => `${brokerLabel(brokerOf(object))} ${vhost}`;
const placeOfContent = (object: KubeObject): string => placeIn(object, textAt(object, "spec.vhost"));
const placeOfVhost = (object: KubeObject): string => placeIn(object, textAt(object, "spec.name"));

/** In every namespace, or for a user who may not list those, in the one of `beside`. */
export async function findAround(
  beside: KubeObject,
  kind: ServiceKind,
  [key, value]: [IndexKey, string],
  reader: CachedReader,
): Promise<Subject[]> {
  const found =
    visible(await reader.where(kind, undefined, key, value)) ??
    visible(await reader.where(kind, namespaceOf(beside), key, value));
  return (found ?? []).map((object) => ({ kind, object }));
}

export async function containers({ kind, object }: Subject, reader: CachedReader): Promise<Subject[]> {
  if (!kindsInVhost.includes(kind)) return [];
  return findAround(object, vhostKind, [placeOfVhost, placeOfContent(object)], reader);
}

export function takesAlong(
  { kind, object }: Subject,
  { ref, manifest, identity: { ids } }: LostService,
): boolean {
  if (kind === vhostKind)
    return kindsInVhost.includes(ref.kind) && placeOfContent(manifest) === placeOfVhost(object);
  if (isUser(kind)) {
    const isTheirs = ids.user !== undefined && ids.user === textAt(object, "status.username");
    return permissionKinds.includes(ref.kind) && isTheirs && placeIn(manifest) === placeIn(object);
  }
  if (ref.kind !== routeKind || placeOfContent(manifest) !== placeOfContent(object)) return false;
  const name = textAt(object, "spec.name");
  const isDestination = ids.destination_type === kind.noun && ids.destination === name;
  return isDestination || (kind === exchangeKind && ids.exchange === name);
}

export async function deletedWith(
  subject: Subject,
  reader: CachedReader,
  recorded: Recorded,
): Promise<string[]> {
  if (subject.kind === vhostKind) return contentsOf(subject.object, reader, recorded);
  if (subject.kind === bindingKind) return [];
  const parts = await partsOf(subject, reader);
  if (parts === "forbidden") return ["the objects that it owns, which you may not list"];
  const doomed = parts.filter((part) => deletionPolicyOf(part) !== "retain");
  return doomed.length > 0 ? [`the objects that it owns: ${labelsFor(doomed)}`] : [];
}

/** The live objects that have declared something in this vhost. */
export async function occupantsOf(vhost: KubeObject, reader: CachedReader): Promise<Subject[]> {
  const lists = await Promise.all(
    kindsInVhost.map((kind) => findAround(vhost, kind, [placeOfContent, placeOfVhost(vhost)], reader)),
  );
  return lists.flat().filter(({ object }) => hasDeclared(object));
}

export async function contentsOf(
  vhost: KubeObject,
  reader: CachedReader,
  recorded: Recorded,
): Promise<string[]> {
  const live = await occupantsOf(vhost, reader);
  const lists = await Promise.all(
    kindsInVhost.map(async (kind) => [
      ...live.filter((subject) => subject.kind === kind),
      ...(await recorded(kind))
        .filter((object) => placeOfContent(object) === placeOfVhost(vhost))
        .map((object) => ({ kind, object })),
    ]),
  );
  const queues = lists.flat().filter(({ kind }) => kind === queueKind);
  const others = lists.flat().filter(({ kind }) => kind !== queueKind);
  const stay = live.some(({ kind }) => kind === queueKind)
    ? "; their objects stay, and show Ready until the operator's next pass"
    : "";
  const names = [...new Set(queues.map(({ object }) => textAt(object, "spec.name") ?? nameOf(object)))];
  return [
    // Applications declare queues too, and those have no object.
    names.length > 0
      ? `every queue in it, retained or not, among them ${listOf(names)}${stay}`
      : "any queue that an application has declared in it",
    ...(others.length > 0 ? [`all else that is declared in it: ${labelsFor(others)}`] : []),
  ];
}
