import { type Advice, inNamespace, svcat } from "../../base/advice.ts";
import { briefListOf } from "../../base/words.ts";
import { nameOf, namespaceOf } from "../../k8s/objects.ts";
import type { Subject } from "../interface/kinds.ts";

/** `instance/db`: how an object is named in messages and on the command line. */
export function labelFor({ kind, object }: Subject): string {
  return `${kind.noun}/${nameOf(object)}`;
}

/** `instance/db -n shop`, as the words of a printed command. */
export function argumentsFor(subject: Subject): string[] {
  const { kind, object } = subject;
  // A broker's name may exist in both scopes.
  const scope = kind.role === "broker" ? ["--scope", kind.namespaced ? "namespace" : "cluster"] : [];
  return [labelFor(subject), ...scope, ...inNamespace(namespaceOf(object))];
}

/** `binding/a and binding/b`; a long list ends in a count. */
export function labelsFor(all: Subject[]): string {
  return briefListOf(all.map(labelFor));
}

/** Adds the namespace when it is not the one that the user is working in. */
export function labelFrom(namespace: string | undefined, subject: Subject): string {
  const own = namespaceOf(subject.object);
  return own === undefined || own === namespace ? labelFor(subject) : `${labelFor(subject)} in ${own}`;
}

/** The words of the command that removes this object. */
export function removalOf(subject: Subject): string[] {
  const { kind, object } = subject;
  const where = kind.namespaced ? inNamespace(namespaceOf(object)) : [];
  if (kind.role === "binding") return ["unbind", "--name", nameOf(object), ...where];
  if (kind.role === "broker")
    return ["deregister", nameOf(object), ...(kind.namespaced ? where : ["--scope", "cluster"])];
  return ["deprovision", kind.noun === "instance" ? nameOf(object) : labelFor(subject), ...where];
}

export function retryAdvice(subject: Subject, say = "Once the cause is mended, try again:"): Advice {
  return { say, run: svcat("retry", ...argumentsFor(subject)) };
}

export function removalAdvice(subject: Subject, say: string): Advice {
  return { say, run: svcat(...removalOf(subject)) };
}
