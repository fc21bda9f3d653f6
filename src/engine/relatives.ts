import { inParallel } from "../base/in-parallel.ts";
import { coreKinds, namespaceOf, type ObjectRef, refOf } from "../k8s/objects.ts";
import { type CachedReader, type Forbidden, visible } from "../operators/interface/reader.ts";
import { isUnsupported } from "../operators/interface/unsupported.ts";
import type { Operator, Resource } from "../operators/operator.ts";
import { ambiguous, installedOperators, type ResourceName, sourcesFor, sourcesOf } from "./locate.ts";
import type { Session } from "./session.ts";

export async function dependentsOf(
  { operator, kind, object }: Resource,
  reader: CachedReader,
): Promise<Resource[] | Forbidden> {
  const found = await operator.dependents({ ...refOf(kind, object), kind }, reader);
  return found === "forbidden" ? found : found.map((dependent) => ({ ...dependent, operator }));
}

export async function bindingsOf(instance: Resource, reader: CachedReader): Promise<Resource[] | Forbidden> {
  const dependents = await dependentsOf(instance, reader);
  return dependents === "forbidden" ? dependents : dependents.filter(({ kind }) => kind.role === "binding");
}

export function bindingsOutliveInstances({ binding }: Operator): boolean {
  return !isUnsupported(binding) && binding.outlivesInstance === true;
}

/** The bindings that an instance's deletion waits for, as far as they can be seen. */
export async function blockingBindingsOf(instance: Resource, reader: CachedReader): Promise<Resource[]> {
  return bindingsOutliveInstances(instance.operator)
    ? []
    : (visible(await bindingsOf(instance, reader)) ?? []);
}

/** Each object, after those that have to be abandoned with it. */
export async function withWhatGoesAlong(resources: Resource[], reader: CachedReader): Promise<Resource[]> {
  const groups = await inParallel(resources, async (resource) => {
    const { operator } = resource;
    const along = (await operator.abandonedWith?.(resource, reader)) ?? [];
    return [...along.map((subject) => ({ ...subject, operator })), resource];
  });
  return groups.flat();
}

/** None where they may not be listed, of which `deletedWith` warns. */
export async function partsOf(resource: Resource, reader: CachedReader): Promise<Resource[]> {
  const { operator } = resource;
  return (visible(await operator.parts?.(resource, reader)) ?? []).map((part) => ({ ...part, operator }));
}

/** The objects that hold its services: a composite's, at any depth, and otherwise itself. */
export async function leavesOf(resource: Resource, reader: CachedReader): Promise<Resource[]> {
  if (!resource.kind.isComposite) return [resource];
  return (await partsOf(resource, reader)).filter(({ kind }) => !kind.isComposite);
}

export function secretOf(owner: Resource): ObjectRef | undefined {
  const { secretName: name, secretNamespace: namespace = namespaceOf(owner.object) } =
    owner.operator.facts(owner);
  return name === undefined ? undefined : { kind: coreKinds.secret, namespace, name };
}

/** Undefined when it is gone or may not be read. */
export async function instanceOf(binding: Resource, reader: CachedReader): Promise<Resource | undefined> {
  const { operator } = binding;
  const ref = operator.facts(binding).instance;
  const kind = operator.kinds.find((candidate) => candidate === ref?.kind);
  const object = ref && visible(await reader.find(ref));
  return kind && object && { operator, kind, object };
}

/** The bindings that still name an instance which is gone, or which may not be read. */
export async function strandedBindings(
  session: Session,
  operators: Operator[],
  { word, name }: ResourceName,
): Promise<Resource[]> {
  const { namespace } = session.cluster;
  const reader = session.cachedReader();
  // A live instance of another kind may have the same name.
  const meant = sourcesFor(operators, word).map(({ kind }) => kind);
  const sources = sourcesOf(
    await installedOperators(session, operators),
    (kind) => kind.role === "instance" && meant.includes(kind),
  );
  const found = await Promise.all(
    sources.map(({ operator, kind }) => operator.dependents({ kind, namespace, name }, reader)),
  );
  const groups = sources
    .map((source, index) => ({
      ...source,
      bindings: (visible(found[index]) ?? []).filter(({ kind }) => kind.role === "binding"),
    }))
    .filter(({ bindings }) => bindings.length > 0);
  if (groups.length > 1) throw ambiguous(name, groups);
  return groups.flatMap(({ operator, bindings }) => bindings.map((binding) => ({ ...binding, operator })));
}
