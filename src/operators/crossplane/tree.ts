// A claim names its composite, and a composite names its resources, which may be of any kind.

import { Failure } from "../../base/errors.ts";
import { inParallel } from "../../base/in-parallel.ts";
import { type JsonObject, objectAt, objectsAt, textAt } from "../../base/values.ts";
import { ConnectionError, isStatusError } from "../../k8s/errors.ts";
import { isObjectName } from "../../k8s/names.ts";
import {
  controllerOf,
  coreKinds,
  isOfKind,
  type Kind,
  type KubeObject,
  nameOf,
  namespaceOf,
  uidOf,
} from "../../k8s/objects.ts";
import type { ServiceKind, Subject } from "../interface/kinds.ts";
import { type CachedReader, type Forbidden, visible } from "../interface/reader.ts";
import { labelFor } from "../shared/naming.ts";
import { isClaim } from "./kinds.ts";

export interface Reference {
  apiVersion: string;
  kind: string;
  name: string;
  namespace?: string;
}

export interface Node {
  /** `configmap/settings` */
  label: string;
  /** Undefined when it does not exist, or belongs to something else. */
  found: { kind: Kind; object: KubeObject } | undefined | Forbidden;
  /** Set if it is one of Crossplane's own. */
  subject?: Subject;
  children: Node[];
}

/** Crossplane 2 keeps its own fields apart from the user's. */
export function machineryOf(object: KubeObject): JsonObject | undefined {
  return objectAt(object, "spec.crossplane") ?? objectAt(object, "spec");
}

function readReference(entry: JsonObject | undefined): Reference[] {
  const [apiVersion, kind, name] = ["apiVersion", "kind", "name"].map((field) => textAt(entry, field));
  return apiVersion && kind && name
    ? [{ apiVersion, kind, name, namespace: textAt(entry, "namespace") }]
    : [];
}

export function referencesOf(object: KubeObject): Reference[] {
  const keyOf = ({ apiVersion, kind, name, namespace = namespaceOf(object) }: Reference): string =>
    JSON.stringify([apiVersion, kind, namespace, name]);
  return [...new Map(listedIn(object).map((each) => [keyOf(each), each])).values()];
}

function listedIn(object: KubeObject): Reference[] {
  const entries = [objectAt(object, "spec.resourceRef"), ...objectsAt(machineryOf(object), "resourceRefs")];
  return entries.flatMap(readReference);
}

/** Any kind at all. Undefined if the cluster does not serve it. */
export async function findKind(
  { apiVersion, kind }: Pick<Reference, "apiVersion" | "kind">,
  reader: CachedReader,
): Promise<Kind | undefined> {
  // The reader knows this one, and leaves out its values.
  if (isOfKind({ apiVersion, kind }, coreKinds.secret)) return coreKinds.secret;
  if (!apiVersion.split("/").every((part, index) => index < 2 && isObjectName(part))) return undefined;
  const served = await reader.remote(`crossplane ${apiVersion}`, (cluster) =>
    cluster.apiResources(apiVersion).catch((error) => {
      if (isStatusError(error, "not-found")) return [];
      throw error;
    }),
  );
  return served.find((each) => each.kind === kind);
}

/** For looking, never for deciding a change: a kind that fails, as by its conversion webhook, reads as forbidden. */
export function tolerant(reader: CachedReader): CachedReader {
  const find: CachedReader["find"] = (ref) =>
    reader.find(ref).catch((error) => {
      if (
        isStatusError(error, "server-error", "webhook-down") ||
        (error instanceof ConnectionError && error.sent)
      )
        return "forbidden";
      throw error;
    });
  return { ...reader, find };
}

function belongsTo(object: KubeObject, parent: Subject): boolean {
  if (!isClaim(parent.kind))
    return objectsAt(object, "metadata.ownerReferences").some(({ uid }) => uid === uidOf(parent.object));
  const [claim] = readReference(objectAt(object, "spec.claimRef"));
  // A claim deletes the composite that it names, unless that is bound to another.
  return (
    claim === undefined ||
    (claim.name === nameOf(parent.object) && claim.namespace === namespaceOf(parent.object))
  );
}

const deepestTree = 32;
const mostNodes = 10_000;

/** What deleting it would destroy cannot be told. */
export class TreeTooLarge extends Failure {
  readonly problem: string;

  constructor(root: Subject, limit: string) {
    const problem = `has more than the limit of ${limit} beneath it`;
    const say =
      "Look for a Composition that composes its own kind. The resources at the bottom can still be named.";
    super(`${labelFor(root)} ${problem}`, { advice: [{ say }] });
    this.problem = problem;
  }
}

/** With "own", other controllers' objects are left out, and their kinds are not looked up. */
export function treeOf(root: Subject, reader: CachedReader, extent: "own" | "all" = "all"): Promise<Node[]> {
  return childrenOf(root, [], { root, reader, extent, nodes: 0 });
}

interface Walk {
  root: Subject;
  reader: CachedReader;
  extent: "own" | "all";
  /** How many it has come to. One that has several owners counts for each. */
  nodes: number;
}

async function childrenOf(parent: Subject, above: string[], walk: Walk): Promise<Node[]> {
  const { root, reader, extent } = walk;
  if (!parent.kind.isComposite || above.includes(uidOf(parent.object))) return [];
  const references = referencesOf(parent.object).filter(
    (each) => extent === "all" || parent.kind.sibling?.(each),
  );
  walk.nodes += references.length;
  if (walk.nodes > mostNodes) throw new TreeTooLarge(root, `${mostNodes} resources`);
  if (references.length > 0 && above.length === deepestTree)
    throw new TreeTooLarge(root, `${deepestTree} levels`);
  return inParallel(references, async (reference): Promise<Node> => {
    const { name, namespace = namespaceOf(parent.object) } = reference;
    const own = parent.kind.sibling?.(reference);
    const kind = own ?? (await findKind(reference, reader));
    const label = `${own?.noun ?? reference.kind.toLowerCase()}/${name}`;
    const object = kind && (await reader.find({ kind, namespace, name }));
    if (object === "forbidden") return { label, found: object, children: [] };
    if (!kind || !object || !belongsTo(object, parent)) return { label, found: undefined, children: [] };
    const subject = own && { kind: own, object };
    const children = subject ? await childrenOf(subject, [...above, uidOf(parent.object)], walk) : [];
    return { label, found: { kind, object }, subject, children };
  });
}

export function flatten(nodes: Node[]): Node[] {
  return nodes.flatMap((node) => [node, ...flatten(node.children)]);
}

export async function nodesBeneath(subject: Subject, reader: CachedReader): Promise<Node[]> {
  return flatten(await treeOf(subject, reader));
}

export function subjectsIn(nodes: Node[]): Subject[] {
  return nodes.flatMap(({ subject }) => subject ?? []);
}

export async function partsOf(subject: Subject, reader: CachedReader): Promise<Subject[]> {
  return subjectsIn(flatten(await treeOf(subject, reader, "own")));
}

/** Those of other controllers, such as a ConfigMap. */
export function foreignIn(nodes: Node[]): { label: string; kind: Kind; object: KubeObject }[] {
  return nodes.flatMap(({ label, found, subject }) => {
    const other = subject ? undefined : visible(found);
    return other ? [{ label, ...other }] : [];
  });
}

export function hiddenIn(nodes: Node[]): string[] {
  return nodes.filter(({ found }) => found === "forbidden").map(({ label }) => label);
}

/** The composites and the claim above it, nearest first. */
export async function ownersOf(subject: Subject, reader: CachedReader): Promise<Subject[] | Forbidden> {
  const owners = new Map<string, Subject>();
  for (let child = subject; ; ) {
    const owner = await ownerOf(child, reader);
    if (owner === "forbidden") return owner;
    if (!owner || owners.has(uidOf(owner.object))) return [...owners.values()];
    owners.set(uidOf(owner.object), owner);
    child = owner;
  }
}

async function ownerOf(
  { kind, object }: Subject,
  reader: CachedReader,
): Promise<Subject | undefined | Forbidden> {
  const claimRef = kind.isComposite ? objectAt(object, "spec.claimRef") : undefined;
  const [reference] = readReference(claimRef ?? controllerOf(object));
  const ownerKind: ServiceKind | undefined = reference && kind.sibling?.(reference);
  if (!reference || !ownerKind?.isComposite) return undefined;
  const { name, namespace = namespaceOf(object) } = reference;
  const found = await reader.find({ kind: ownerKind, namespace, name });
  if (found === undefined || found === "forbidden") return found;
  const owner = { kind: ownerKind, object: found };
  const isListed = listedIn(found).some((each) => each.name === nameOf(object) && isOfKind(each, kind));
  return isListed && belongsTo(object, owner) ? owner : undefined;
}
