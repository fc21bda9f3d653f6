// Which bindings a command line means.

import type { ErrorListener } from "../../base/bulk.ts";
import { attempt } from "../../base/in-parallel.ts";
import { issuedAt } from "../../engine/credential-age.ts";
import {
  collectResources,
  findResource,
  notFound,
  type ResourceName,
  sourcesOf,
} from "../../engine/locate.ts";
import { nameOf, namespaceOf } from "../../k8s/objects.ts";
import { isUnsupported } from "../../operators/interface/unsupported.ts";
import type { Resource } from "../../operators/operator.ts";
import { rotationOf } from "../../operators/shared/rotating.ts";
import type { UseCaseContext } from "../context.ts";

export interface Selection {
  /** With none, every binding that the rest selects. */
  targets: ResourceName[];
  allNamespaces: boolean;
  selector?: string;
  /** In milliseconds. An unfinished rotation is selected whatever its age. */
  olderThan?: number;
}

export async function selectBindings(
  context: UseCaseContext,
  { targets, allNamespaces, selector, olderThan }: Selection,
  listener: ErrorListener,
): Promise<Resource[]> {
  const bindings = targets.length === 0 ? await listAll(context, allNamespaces, selector) : [];
  for (const target of targets) {
    const outcome = await attempt(() => findNamed(context, target));
    if ("value" in outcome) bindings.push(outcome.value);
    else listener.onError(outcome.error);
  }
  if (olderThan === undefined) return bindings;
  const latest = context.clock.now() - olderThan;
  return bindings.filter((binding) => rotationOf(binding.object) || issuedAt(binding) <= latest);
}

async function findNamed(context: UseCaseContext, target: ResourceName): Promise<Resource> {
  const found = await findResource(context, context.operators, target);
  if (found) return found;
  const listed = await attempt(() => listAll(context, false, undefined));
  const successor = "value" in listed && listed.value.find(({ object }) => nameOf(object) === target.name);
  if (successor && [successor.kind.noun, ...successor.kind.aliases].includes(target.word)) return successor;
  throw await notFound(context, context.operators, target);
}

/** With those that a killed rotation has yet to create again. */
async function listAll(
  context: UseCaseContext,
  allNamespaces: boolean,
  labelSelector: string | undefined,
): Promise<Resource[]> {
  const sources = sourcesOf(context.operators, ({ role }) => role === "binding");
  const namespace = allNamespaces ? undefined : context.cluster.namespace;
  const { items } = await collectResources(context, sources, { namespace, labelSelector }, (each) => each);
  const keyOf = ({ operator, object }: Resource): string =>
    `${operator.id} ${namespaceOf(object)} ${nameOf(object)}`;
  const present = new Set(items.map(keyOf));
  return items.flatMap((binding) => {
    const { operator } = binding;
    if (isUnsupported(operator.rotation)) return [binding];
    const successor = operator.rotation.successorOf?.(binding);
    if (successor) return [{ ...successor, operator }].filter((each) => !present.has(keyOf(each)));
    return operator.rotation.isTransient?.(binding) || operator.holding.isPurging?.(binding) ? [] : [binding];
  });
}
