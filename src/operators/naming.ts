import { inNamespace } from "../base/advice.ts";
import { listOf } from "../base/words.ts";
import { type KubeObject, nameOf, namespaceOf } from "../k8s/objects.ts";
import type { ServiceKind } from "./operator.ts";

interface Named {
  kind: ServiceKind;
  object: KubeObject;
}

/** `instance/db`: how an object is named in messages and on the command line. */
export function labelFor({ kind, object }: Named): string {
  return `${kind.noun}/${nameOf(object)}`;
}

/** `instance/db -n shop`, as the words of a printed command. */
export function argumentsFor(named: Named): string[] {
  const { kind, object } = named;
  // A broker's name may exist in both scopes.
  const scope = kind.role === "broker" ? ["--scope", kind.namespaced ? "namespace" : "cluster"] : [];
  return [labelFor(named), ...scope, ...inNamespace(namespaceOf(object))];
}

const mostLabels = 5;

/** `binding/a and binding/b`; a long list ends in a count. */
export function labelsFor(all: Named[]): string {
  const labels = all.slice(0, mostLabels).map(labelFor);
  return listOf(all.length > mostLabels ? [...labels, `${all.length - mostLabels} more`] : labels);
}

/** Adds the namespace when it is not the one that the user is working in. */
export function labelFrom(namespace: string | undefined, named: Named): string {
  const own = namespaceOf(named.object);
  return own === undefined || own === namespace ? labelFor(named) : `${labelFor(named)} in ${own}`;
}
