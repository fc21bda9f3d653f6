import { inNamespace } from "../base/advice.ts";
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
  return [labelFor(named), ...inNamespace(namespaceOf(named.object))];
}
