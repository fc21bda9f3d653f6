import type { JsonObject } from "../../base/values.ts";
import type { Catalog, PlanEntry } from "../../catalog/entries.ts";
import type { PlanQuery } from "../../catalog/selection.ts";
import type { KubeObject } from "../../k8s/objects.ts";
import type { ServiceKind, Subject } from "./kinds.ts";
import type { InstanceRequest, OwnFlags } from "./provisioning.ts";
import type { ReadSession } from "./reader.ts";

/** How an operator's instances name their plan. With it, `withPlans` adds types, defaults, checks and `resolve`. */
export interface PlanNaming {
  /** What the operator's own flags say of the broker and the plan. */
  queryOf?(request: InstanceRequest): PlanQuery;
  /** The broker, class and plan that an instance asks for. With no broker, it is the one that needs no naming. */
  queryIn(instance: Subject): PlanQuery;
  /** What the operator's own `draft` is asked, to make an instance of this plan. */
  requestFor(plan: PlanEntry, catalog: Catalog): PlanRequest;
  /** The fields of the spec that say which plan it is, and where. A live instance keeps them as they are. */
  planFields: string[];
  /** Where classes are of different kinds. */
  kindOf?(plan: PlanEntry): ServiceKind;
  /** The kinds in which `resolve` looks for a live instance, where they are not a fixed list. */
  instanceKinds?(session: ReadSession): Promise<ServiceKind[]>;
  /** Where no plan of a class is marked, an instance may name none. */
  planIsOptional?: boolean;
  /** An instance's parameters, if they are not in `spec.parameters`. */
  parametersOf?(instance: KubeObject): JsonObject | undefined;
  /** A binding is one object, which `resolve` can write in place of a portable one. */
  resolvesBindings?: boolean;
}

export interface PlanRequest {
  class: string;
  plan?: string;
  flags?: OwnFlags;
  /** Set on the drafted spec, for what names alone do not say. Undefined removes a field. */
  spec?: JsonObject;
}
