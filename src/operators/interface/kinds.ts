import type { ApiResource } from "../../k8s/cluster.ts";
import { finalizersOf, type Kind, type KubeObject } from "../../k8s/objects.ts";

/**
 * An `accessory` is deleted like an instance but not listed as one. An `environment` is what instances are
 * made in; it can be diagnosed and abandoned, but is never deleted from here.
 */
export type Role = "instance" | "binding" | "broker" | "accessory" | "environment";

export interface ServiceKind extends Kind {
  role: Role;
  /** What users type and read: `instance`, `queue`. */
  noun: string;
  /** The plural first, then any short forms. */
  aliases: string[];
  /** Those that the operator puts on it. Any other is left alone. */
  finalizers: string[];
  /** Set by the engine on what a matcher returned. It also adds the group to the noun. */
  discovered?: boolean;
  /** Likewise set by the engine: finds another of the operator's kinds, by a reference in an object. */
  sibling?(reference: { apiVersion: string; kind: string }): ServiceKind | undefined;
  /** Its objects have no service of their own, and stand for their `parts`. */
  isComposite?: boolean;
}

/** Kinds that are not known in advance, as a match on what the API server's discovery returns. */
export interface KindMatcher {
  /** Which of the served "group/version"s to look in. Return none if the operator is absent, which saves a request. */
  apis(served: string[]): string[];
  /** Undefined for a resource that is not the operator's. Of a kind's versions, the first that matches is used. */
  match(resource: ApiResource): DiscoveredKind | undefined;
}

/** A command line is checked against the other roles before the cluster is asked, so those need a fixed list. */
type DiscoveredKind = ServiceKind & { role: "instance" | "accessory" };

/** One of an operator's objects. */
export interface Subject {
  kind: ServiceKind;
  object: KubeObject;
}

export function holdsOwnFinalizer({ kind, object }: Subject): boolean {
  return finalizersOf(object).some((finalizer) => kind.finalizers.includes(finalizer));
}

export function foreignFinalizers({ kind, object }: Subject): string[] {
  return finalizersOf(object).filter((finalizer) => !kind.finalizers.includes(finalizer));
}
