import { addressOf } from "../k8s/objects.ts";
import type { Operator, Resource } from "../operators/operator.ts";
import type { Session } from "../operators/session.ts";
import { createSurvey, type Hidden, type Survey, visible } from "../operators/survey.ts";
import { ambiguous, installedOperators, sourcesOf } from "./locate.ts";

export function dependentsOf(
  { operator, kind, object }: Resource,
  survey: Survey,
): Promise<Resource[] | Hidden> {
  return operator.dependents({ ...addressOf(kind, object), kind }, survey);
}

export async function bindingsOf(instance: Resource, survey: Survey): Promise<Resource[] | Hidden> {
  const dependents = await dependentsOf(instance, survey);
  return dependents === "hidden" ? dependents : dependents.filter(({ kind }) => kind.role === "binding");
}

/** Undefined when it is gone or may not be read. */
export async function instanceOf(binding: Resource, survey: Survey): Promise<Resource | undefined> {
  const { operator } = binding;
  const address = operator.facts(binding).instance;
  const kind = operator.kinds.find((candidate) => candidate === address?.kind);
  const object = address && visible(await survey.find(address));
  return kind && object && { operator, kind, object };
}

/** The bindings that still name an instance which is gone, or which may not be read. */
export async function strandedBindings(
  session: Session,
  operators: Operator[],
  name: string,
): Promise<Resource[]> {
  const { namespace } = session.cluster;
  const survey = createSurvey(session);
  const sources = sourcesOf(await installedOperators(session, operators), (kind) => kind.role === "instance");
  const found = await Promise.all(
    sources.map(({ operator, kind }) => operator.dependents({ kind, namespace, name }, survey)),
  );
  const groups = sources
    .map((source, index) => ({
      ...source,
      bindings: (visible(found[index]) ?? []).filter(({ kind }) => kind.role === "binding"),
    }))
    .filter(({ bindings }) => bindings.length > 0);
  if (groups.length > 1) throw ambiguous(name, groups);
  return groups[0]?.bindings ?? [];
}
