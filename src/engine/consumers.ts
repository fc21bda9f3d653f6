// Which workloads use a Secret.

import { groupBy } from "../base/group-by.ts";
import { numberAt, textAt } from "../base/values.ts";
import { briefListOf, compareText } from "../base/words.ts";
import type { Query } from "../k8s/cluster.ts";
import { unlessForbidden } from "../k8s/errors.ts";
import {
  conditionOf,
  controllerOf,
  type KubeObject,
  nameOf,
  namespaceOf,
  type ObjectRef,
  uidOf,
} from "../k8s/objects.ts";
import {
  hasPodEnded,
  type SecretUse,
  secretUsesOf,
  type WorkloadKind,
  workloadKinds,
} from "../k8s/workloads.ts";
import type { Session } from "./session.ts";

/** What people manage: a Deployment stands for its ReplicaSets and their pods. */
export interface Workload extends ObjectRef {
  kind: WorkloadKind;
  uid: string;
  uses: SecretUse[];
  /** Those of its pods that use the Secret and have not ended. A template counts even with none. */
  pods: { name: string; uid: string }[];
}

export interface Consumers {
  workloads: Workload[];
  /** The plurals of the kinds that the user may not list. Unless it is empty, no Secret is known to be unused. */
  unchecked: string[];
}

type SecretRef = Omit<ObjectRef, "kind">;
export type ConsumerLookup = (secret: SecretRef) => Consumers;

/** The little that is kept of each listed object. */
interface Member extends ObjectRef {
  kind: WorkloadKind;
  uid: string;
  ownerUid: string | undefined;
  secrets: [string, SecretUse][];
}

/** With more namespaces than this, each kind is listed once for the whole cluster. */
const mostNamespaces = 3;

/** The present state, fit to decide a write. The lookup answers for these Secrets' namespaces. */
export async function findConsumers(session: Session, secrets: SecretRef[]): Promise<ConsumerLookup> {
  const namespaces = [...new Set(secrets.map(({ namespace }) => namespace))];
  if (namespaces.length > mostNamespaces) return listConsumers(session, {});
  const lookups = await Promise.all(namespaces.map((namespace) => listConsumers(session, { namespace })));
  return (secret) =>
    lookups[namespaces.indexOf(secret.namespace)]?.(secret) ?? { workloads: [], unchecked: ["workloads"] };
}

/** One list of each kind, for one namespace or for all. */
export async function listConsumers(
  { cluster }: Session,
  query: Pick<Query, "namespace" | "displayOnly">,
): Promise<ConsumerLookup> {
  const kinds = Object.values(workloadKinds);
  const lists = await Promise.all(
    kinds.map((kind) =>
      unlessForbidden(
        cluster.collect(kind, query, (object) => memberOf(kind, object)),
        undefined,
      ),
    ),
  );
  const unchecked = kinds.filter((_, index) => lists[index] === undefined).map(({ plural }) => plural);
  const members = lists.flatMap((list) => list ?? []);
  const byUid = new Map(members.map((member) => [member.uid, member]));
  const bySecret = groupBy(
    members.flatMap((member) => member.secrets.map(([name, use]) => ({ member, name, use }))),
    ({ member, name }) => `${member.namespace}/${name}`,
  );
  return ({ namespace, name }) => {
    const byTop = groupBy(bySecret.get(`${namespace}/${name}`) ?? [], ({ member }) => topOf(member, byUid));
    const workloads = [...byTop].map(
      ([top, found]): Workload => ({
        kind: top.kind,
        namespace,
        name: top.name,
        uid: top.uid,
        uses: [...new Set(found.map(({ use }) => use))].sort(compareText),
        pods: [...new Set(found.map(({ member }) => member))]
          .filter(({ kind }) => kind === workloadKinds.pod)
          .map((pod) => ({ name: pod.name, uid: pod.uid })),
      }),
    );
    workloads.sort((one, other) => compareText(labelOfWorkload(one), labelOfWorkload(other)));
    return { workloads, unchecked };
  };
}

function memberOf(kind: WorkloadKind, object: KubeObject): Member | undefined {
  const ownerUid = textAt(controllerOf(object), "uid");
  const secrets = startsNoMore(kind, object, ownerUid) ? [] : secretUsesOf(kind, object);
  // Any other kind may own a pod that a webhook gave a Secret.
  if (kind === workloadKinds.pod && secrets.length === 0) return undefined;
  return {
    kind,
    namespace: namespaceOf(object),
    name: nameOf(object),
    uid: uidOf(object),
    ownerUid,
    secrets,
  };
}

/** A pod or a Job that has ended, or a ReplicaSet that is kept only for a rollback. */
function startsNoMore(kind: WorkloadKind, object: KubeObject, ownerUid: string | undefined): boolean {
  if (kind === workloadKinds.pod) return hasPodEnded(object);
  if (kind === workloadKinds.job)
    return ["Complete", "Failed"].some((type) => conditionOf(object, type)?.status === "True");
  return (
    kind === workloadKinds.replicaSet && ownerUid !== undefined && numberAt(object, "spec.replicas") === 0
  );
}

/** No chain of these kinds is longer than three, and owner references can be made to form a circle. */
function topOf(member: Member, byUid: Map<string, Member>): Member {
  const ownerOf = (owned: Member): Member => {
    const owner = byUid.get(owned.ownerUid ?? "");
    return owner !== undefined && owner.namespace === owned.namespace ? owner : owned;
  };
  return ownerOf(ownerOf(member));
}

/** `deployment/shop`, as kubectl takes it. */
export function labelOfWorkload({ kind, name }: ObjectRef): string {
  return `${kind.kind.toLowerCase()}/${name}`;
}

export function isUnused({ workloads, unchecked }: Consumers): boolean {
  return workloads.length === 0 && unchecked.length === 0;
}

/** "you may not list pods and jobs". Undefined when the answer is whole. */
export function describeUnlisted({ unchecked }: Pick<Consumers, "unchecked">): string | undefined {
  if (unchecked.length === 0) return undefined;
  const isAll = unchecked.length === Object.keys(workloadKinds).length;
  return `you may not list ${isAll ? "pods or other workloads" : briefListOf(unchecked)}`;
}
