import { type CommandLine, inNamespace, kubectl } from "../../base/advice.ts";
import { numberAt, textsAt, tryParseJson } from "../../base/values.ts";
import type { ApiResource } from "../../k8s/cluster.ts";
import {
  annotationOf,
  isTerminating,
  type Kind,
  type KubeObject,
  nameOf,
  namespaceOf,
  qualifiedPlural,
} from "../../k8s/objects.ts";
import type { ServiceKind } from "../interface/kinds.ts";
import type { Status } from "../interface/status.ts";

export function brokeredKinds(
  api: Pick<ServiceKind, "group" | "version" | "finalizers">,
): Record<"instanceKind" | "bindingKind", ServiceKind> {
  const kind = (name: string, noun: "instance" | "binding", short: string): ServiceKind => ({
    ...api,
    kind: name,
    plural: `service${noun}s`,
    namespaced: true,
    role: noun,
    noun,
    aliases: [`${noun}s`, short],
  });
  return {
    instanceKind: kind("ServiceInstance", "instance", "inst"),
    bindingKind: kind("ServiceBinding", "binding", "bnd"),
  };
}

/** A deletion request raises the generation too. */
export function isLatestGeneration(object: KubeObject, observed: number | undefined): boolean {
  return observed !== undefined && observed >= (numberAt(object, "metadata.generation") ?? 0);
}

export function notSeenYet(object: KubeObject): Status {
  return { phase: "working", reason: isTerminating(object) ? "Deleting" : "Pending", unseen: true };
}

/** `kubectl VERB` on this very object, whichever other groups have a kind of the same name. */
export function kubectlOn(
  { kind, object }: { kind: Kind; object: KubeObject },
  verb: string,
  ...rest: string[]
): CommandLine {
  return kubectl(verb, qualifiedPlural(kind), nameOf(object), ...inNamespace(namespaceOf(object)), ...rest);
}

/** For a matcher whose every resource is a service. */
export function discoveredInstanceKind(
  resource: ApiResource,
  finalizers: string[],
): ServiceKind & { role: "instance" } {
  return {
    ...resource,
    role: "instance",
    noun: resource.kind.toLowerCase(),
    aliases: resource.shortNames,
    finalizers,
  };
}

/** An annotation that holds a JSON list. A damaged one is empty. */
export function listInAnnotation(object: KubeObject, key: string): string[] {
  return textsAt({ list: tryParseJson(annotationOf(object, key) ?? "") }, "list");
}

/** A condition's `lastTransitionTime`, in whole seconds as a controller writes it. */
export function transitionTime(now: number): string {
  return new Date(now).toISOString().replace(/\.\d+/, "");
}
