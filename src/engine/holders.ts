import { groupBy } from "../base/group-by.ts";
import { memoize } from "../base/memoize.ts";
import type { Reporter } from "../base/reporter.ts";
import { briefListOf, listOf } from "../base/words.ts";
import { isTerminating, type KubeObject, namespaceOf, type ObjectRef, refOf, uidOf } from "../k8s/objects.ts";
import type { HolderCheck } from "../operators/interface/adoption.ts";
import type { ServiceKind } from "../operators/interface/kinds.ts";
import type { CachedReader } from "../operators/interface/reader.ts";
import type { Operator, Resource } from "../operators/operator.ts";
import { heldByAnother } from "../operators/shared/held-by-another.ts";
import { labelFor } from "../operators/shared/naming.ts";
import { isRetained } from "./delete.ts";
import type { Ledger } from "./ledger/ledger.ts";
import { asLostService, type Orphan, type OrphanReader, orphanReader } from "./ledger/orphans.ts";
import { isSameCluster, type LedgerRecord, labelOfRecord } from "./ledger/record.ts";
import type { Source } from "./locate.ts";
import { bindingsOutliveInstances } from "./relatives.ts";
import type { Session } from "./session.ts";

/** A service, or one set of credentials, by the ID that its operator knows it by. */
export interface ServiceRef extends Source {
  id: string;
}

export interface Holders {
  /** Live objects, terminating ones included. */
  objects: Resource[];
  /** Open records that no object in `objects` stands for, oldest first. */
  orphans: Orphan[];
  /** Where more may be, as what completes "you may not read …". Empty when the answer is whole. */
  unchecked: string[];
}

/** One look at the cluster and the ledger: each is listed once, on first use, however much is asked. */
export interface HolderIndex extends OrphanReader {
  /** Who else holds the service of this object, draft or record. One without an ID has no other holder. */
  othersOf(holder: Resource | Orphan): Promise<Holders>;
  /** Every holder. `namespaces` are searched when the user may not list all of them. */
  holdersOf(service: ServiceRef, namespaces?: (string | undefined)[]): Promise<Holders>;
  /** Every record of the service, closed ones and other clusters' included. */
  recordsOf(service: ServiceRef): Promise<LedgerRecord[]>;
  /** The open records of an instance's bindings. */
  bindingsOf(service: ServiceRef): Promise<Orphan[]>;
  /** The service that a binding's record gives access to and goes with, if that is known. */
  instanceOf(binding: LedgerRecord): Promise<ServiceRef | undefined>;
  /** Every record that a name in this namespace could mean. */
  recordsNamed(ref: Omit<ObjectRef, "kind">): Promise<LedgerRecord[]>;
  /** The open records that `wanted` accepts, with what is known of their objects. */
  openRecords(wanted: (record: LedgerRecord) => boolean): Promise<Orphan[]>;
  reader: CachedReader;
  /** The ledger as it was read, and the parts of it that the user may not read. */
  scan(): ReturnType<Ledger["scan"]>;
}

export function serviceOf(holder: Resource | Omit<Orphan, "presence">): ServiceRef | undefined {
  if ("record" in holder) {
    const { record, source } = holder;
    const id = source?.operator.holding.idOf(asLostService(record, source));
    return source && id ? { operator: source.operator, kind: source.kind, id } : undefined;
  }
  const { operator, kind } = holder;
  const id = operator.facts(holder).externalId;
  return id === undefined ? undefined : { operator, kind, id };
}

export function keyOfService({ kind, id }: ServiceRef): string {
  return JSON.stringify([kind.group, kind.kind, id]);
}

function keyOfName({ namespace, name }: Omit<ObjectRef, "kind">): string {
  return JSON.stringify([namespace, name]);
}

export function hasSameName(one: Omit<ObjectRef, "kind">, other: Omit<ObjectRef, "kind">): boolean {
  return keyOfName(one) === keyOfName(other);
}

/** Equal for the holders of one service. A holder without an ID stands alone. */
export function keyOfHolder(holder: Resource | Orphan): string {
  const service = serviceOf(holder);
  if (service) return keyOfService(service);
  return "record" in holder ? holder.record.uid : uidOf(holder.object);
}

export function isSameService(one: Resource | Orphan, other: Resource | Orphan): boolean {
  return keyOfHolder(one) === keyOfHolder(other);
}

/** The first item of each service, so that a total counts none twice. */
export function distinctServices<T>(items: T[], holderOf: (item: T) => Resource | Orphan): T[] {
  return [...groupBy(items, (item) => keyOfHolder(holderOf(item))).values()].map(([first]) => first);
}

/** Of one service's records, oldest first, the one that speaks for it. */
export function primaryOrphanOf(orphans: Orphan[]): Orphan | undefined {
  const verified = orphans.filter(({ record }) => !record.unverified);
  const trusted = verified.length > 0 ? verified : orphans;
  return trusted.findLast(({ record }) => record.action === "retained") ?? trusted.at(-1);
}

/** The same service under the same name, orphaned another time. In another cluster, a retained one may be in use. */
export function isSameHolder(orphan: Orphan, other: Orphan): boolean {
  const isGone =
    other.presence === "other-cluster" ? other.record.action === "abandoned" : other.presence === "gone";
  return isGone && hasSameName(orphan.record.object, other.record.object) && isSameService(orphan, other);
}

export function isOrphan({ presence }: Orphan): boolean {
  return presence === "gone" || presence === "unknown";
}

/** `operators` are those whose records matter. A `reader` that the caller has already saves listing again. */
export function createHolderIndex(
  session: Session,
  ledger: Pick<Ledger, "scan">,
  operators: Operator[],
  reader: CachedReader = session.cachedReader(),
): HolderIndex {
  const { sourceOf, withPresence, learnKinds } = orphanReader(session, operators, reader);
  const scan = memoize(async () => {
    const scanned = await ledger.scan();
    await learnKinds(scanned.records);
    return scanned;
  });
  const serviceIn = (record: LedgerRecord): ServiceRef | undefined =>
    serviceOf({ record, source: sourceOf(record) });
  const byService = memoize(async () =>
    groupBy((await scan()).records, (record) => {
      const service = serviceIn(record);
      return service && keyOfService(service);
    }),
  );
  const byName = memoize(async () => groupBy((await scan()).records, ({ object }) => keyOfName(object)));

  const instanceOf: HolderIndex["instanceOf"] = async (record) => {
    const source = sourceOf(record);
    if (source?.kind.role !== "binding" || bindingsOutliveInstances(source.operator)) return undefined;
    const { operator } = source;
    const kind = operator.kinds.find(({ role }) => role === "instance");
    const id = operator.holding.instanceIdOf?.(asLostService(record, source));
    if (kind && id !== undefined) return { operator, kind, id };
    // The instance went first. Its name will do, as long as only one service is known to have had it.
    const ref = operator.facts({ ...source, object: record.manifest }).instance;
    const [first, ...others] = ((ref && (await byName()).get(keyOfName(ref))) ?? [])
      .filter((other) => sourceOf(other)?.kind === kind && isSameCluster(other.cluster, record.cluster))
      .map(serviceIn);
    return others.every((other) => other?.id === first?.id) ? first : undefined;
  };
  const byInstance = memoize(async () => {
    const open = (await scan()).records.filter(({ closed }) => closed === undefined);
    const pairs = await Promise.all(open.map(async (record) => ({ record, of: await instanceOf(record) })));
    return groupBy(pairs, ({ of }) => of && keyOfService(of));
  });

  const recordsOf: HolderIndex["recordsOf"] = async (service) =>
    (await byService()).get(keyOfService(service)) ?? [];

  const find = async (
    service: ServiceRef,
    namespaces: (string | undefined)[],
    self?: { uid: string; brokerUrl?: string },
  ): Promise<Holders> => {
    const [records, { unread }] = await Promise.all([
      recordsOf(service),
      scan(),
      reader.all(service.kind, undefined),
    ]);
    const open = records.filter(({ closed, uid }) => closed === undefined && uid !== self?.uid);
    const homes = open.map(({ object }) => object.namespace);
    const live = await objectsHolding(reader, service, [session.cluster.namespace, ...namespaces, ...homes]);
    const objects = live.objects.filter(({ object }) => uidOf(object) !== self?.uid);
    const unmatched = open.filter(({ uid }) => !objects.some(({ object }) => uidOf(object) === uid));
    // An ID says nothing of another cluster unless the broker is the same.
    const orphans = (await withPresence(unmatched)).filter(
      ({ presence, record }) =>
        presence !== "other-cluster" ||
        (self?.brokerUrl !== undefined && record.broker?.url === self.brokerUrl),
    );
    return { objects, orphans, unchecked: [...live.unchecked, ...unread] };
  };

  return {
    scan,
    reader,
    sourceOf,
    withPresence,
    async recordsNamed({ namespace = session.cluster.namespace, name }) {
      const named = await byName();
      return [{ namespace, name }, { name }].flatMap((ref) => named.get(keyOfName(ref)) ?? []);
    },
    recordsOf,
    instanceOf,
    bindingsOf: async (service) =>
      withPresence((await byInstance()).get(keyOfService(service))?.map(({ record }) => record) ?? []),
    holdersOf: (service, namespaces = []) => find(service, namespaces),
    async othersOf(holder) {
      const service = serviceOf(holder);
      if (service === undefined) return { objects: [], orphans: [], unchecked: [] };
      if (!("record" in holder))
        return find(service, [namespaceOf(holder.object)], { uid: uidOf(holder.object) });
      const { uid, object, broker } = holder.record;
      return find(service, [object.namespace], { uid, brokerUrl: broker?.url });
    },
    openRecords: async (wanted) =>
      withPresence((await scan()).records.filter((record) => !record.closed && wanted(record))),
  };
}

/** The reader indexes a list once for each function, so each kind keeps its own. */
const idReaders = new WeakMap<ServiceKind, (object: KubeObject) => string | undefined>();

/** The live half of the answer, which a procedure asks again just before its last write. */
async function objectsHolding(
  reader: CachedReader,
  { operator, kind, id }: ServiceRef,
  namespaces: (string | undefined)[],
): Promise<Omit<Holders, "orphans">> {
  const idOf = idReaders.get(kind) ?? ((object: KubeObject) => operator.facts({ kind, object }).externalId);
  idReaders.set(kind, idOf);
  const asResource = (object: KubeObject): Resource => ({ operator, kind, object });

  const everywhere = await reader.where(kind, undefined, idOf, id);
  if (everywhere !== "forbidden") return { objects: everywhere.map(asResource), unchecked: [] };
  const objects: Resource[] = [];
  const seen: string[] = [];
  for (const namespace of new Set(kind.namespaced ? namespaces : [])) {
    if (namespace === undefined) continue;
    const found = await reader.where(kind, namespace, idOf, id);
    if (found === "forbidden") continue;
    seen.push(namespace);
    objects.push(...found.map(asResource));
  }
  const plural = kind.aliases[0] ?? kind.plural;
  const outside = `${plural} outside namespace${seen.length > 1 ? "s" : ""} ${listOf(seen)}`;
  return { objects, unchecked: [seen.length > 0 ? outside : plural] };
}

/** Without the objects whose own deletion would delete the service: those do not want it. */
export function activeHolders(holders: Holders): Holders {
  const wants = (resource: Resource): boolean =>
    !resource.operator.holding.isPurging?.(resource) &&
    (!isTerminating(resource.object) || isRetained(resource));
  return { ...holders, objects: holders.objects.filter(wants) };
}

export function isHeld({ objects, orphans }: Holders): boolean {
  return objects.length + orphans.length > 0;
}

/** "instance/db in namespace shop", "the retained orphan instance/db in namespace shop". */
export function describeHolder(holder: Resource | Orphan): string {
  const place = (namespace: string | undefined): string => (namespace ? ` in namespace ${namespace}` : "");
  if (!("record" in holder)) return `${labelFor(holder)}${place(namespaceOf(holder.object))}`;
  const { record, presence } = holder;
  const cluster = presence === "other-cluster" ? ` of ${record.cluster.server}` : "";
  const what = isOrphan(holder) ? `the ${record.action} orphan` : `the ${record.action}`;
  return `${what} ${labelOfRecord(record)}${place(record.object.namespace)}${cluster}`;
}

/** All of them in one phrase; a long list ends in a count. */
export function describeHolders({ objects, orphans }: Omit<Holders, "unchecked">): string {
  return briefListOf([...objects, ...orphans].map(describeHolder));
}

/** A warning that names no object, so that bulk work shows it once. Undefined when the answer is whole. */
export function describeUnchecked({ unchecked }: Pick<Holders, "unchecked">): string | undefined {
  if (unchecked.length === 0) return undefined;
  return `you may not read ${listOf(unchecked, "or")}, so another holder of the same service would go unseen`;
}

export function warnOfUnchecked(reporter: Reporter, holders: Pick<Holders, "unchecked">): void {
  const warning = describeUnchecked(holders);
  if (warning !== undefined) reporter.warn(warning);
}

/** `namespaces` are searched when the user may not list all of them. */
export function holderCheck(
  session: Session,
  service: ServiceRef | undefined,
  namespaces: (string | undefined)[],
): HolderCheck {
  return async (own, reader) => {
    if (service === undefined) return undefined;
    const { objects } = await objectsHolding(reader, service, [
      session.cluster.namespace,
      own.namespace,
      ...namespaces,
    ]);
    const other = objects.find(({ kind, object }) => !hasSameName(refOf(kind, object), own));
    return other && heldByAnother(other, service.id, service.operator.holding);
  };
}
