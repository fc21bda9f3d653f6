import type { Advice } from "../../base/advice.ts";
import type { JsonObject } from "../../base/values.ts";
import type { PlanEntry } from "../../catalog/entries.ts";
import type { Difference } from "../../catalog/parameters/compare.ts";
import type { ParameterInput } from "../../catalog/parameters/input.ts";
import type { Origin } from "../../catalog/parameters/merge.ts";
import type { SecretPaths } from "../../catalog/parameters/secrets.ts";
import type { PlanQuery } from "../../catalog/selection.ts";
import type { KubeObject } from "../../k8s/objects.ts";
import type { ServiceKind, Subject } from "./kinds.ts";
import type { CachedReader, Forbidden, ReadSession } from "./reader.ts";
import type { Procedure } from "./steps.ts";
import type { Unsupported } from "./unsupported.ts";

/** A flag that one operator adds to a command. Giving it chooses that operator. */
export interface OperatorFlag {
  /** Without the dashes: `cluster-space`. */
  name: string;
  /** What help calls its value: `name`. Without it the flag is a switch, whose value is "true". */
  value?: string;
  /** Starts with the operator's title. */
  description: string;
  /** Among several installed operators, this one is meant only when a flag marked so is given. */
  needed?: boolean;
  /** The dotted path in the spec that holds its value, and the label under which `describe` shows it. */
  field?: { path: string; label: string };
}

/** The values of an operator's own flags, by `OperatorFlag.name`. */
export type OwnFlags = Record<string, string | undefined>;

export interface InstanceRequest {
  name: string;
  namespace: string;
  class?: string;
  plan?: string;
  /** This and the next three reach only an operator that has a catalog. */
  type?: string;
  broker?: string;
  scope?: "cluster" | "namespace";
  byKubeName?: boolean;
  parameters: ParameterInput;
  flags: OwnFlags;
  /** Added by `withPlans`, where the catalog could be read. */
  chosenPlan?: PlanEntry;
}

export interface UpdateRequest {
  plan?: string;
  /** Merged over the parameters that the instance has. */
  parameters: ParameterInput;
  /** Names of parameters to remove. */
  unset: string[];
}

export interface Draft {
  /**
   * The object to create. When one of that name exists, each field of this `spec` is compared with it instead;
   * a field set to undefined must be absent there, and a field left out is not compared.
   */
  object: KubeObject;
  /** Where each parameter came from, for a dry run. */
  origins?: Origin[];
  /** How the existing object differs in ways that its `spec` does not show. */
  differences?: Difference[];
  /** The fields of the spec whose values a list of differences must not show. */
  maskedPaths?: SecretPaths;
}

/** Each method throws a `Failure` to refuse, and may warn through the session. */
export interface Provisioning {
  /** Whether the parameters of this kind are the fields of its spec, and not those of `spec.parameters`. */
  hasParametersInSpec?(kind: ServiceKind): boolean;
  /** Set where no parameter can come from a Secret. `withPlans` refuses one, and advises this for a secret value. */
  inlineOnly?: { refusal(kind: ServiceKind): string; advice?: Advice[] };
  flags: OperatorFlag[];
  /** Throws for a request that cannot be meant for this operator. */
  kindFor(request: InstanceRequest): ServiceKind;
  /** In place of `kindFor`, where the catalog may have to say which kind it is. */
  chooseKind?(request: InstanceRequest, session: ReadSession): Promise<ServiceKind>;
  /** What the request asks of the catalog, where the operator's own flags add to that. */
  queryOf?(request: InstanceRequest): PlanQuery;
  /** `existing` is the object of that name, if any: what was chosen for it then need not be chosen again. */
  draft(request: InstanceRequest, existing: KubeObject | undefined, session: ReadSession): Promise<Draft>;
  /** Patches only what the request names, and is done once the object says what was asked. */
  update(resource: Subject, request: UpdateRequest, session: ReadSession): Procedure | Promise<Procedure>;
  /** The bindings whose credentials the operator revokes, and issues anew, once the instance has changed. */
  revokedByUpdate?(resource: Subject, reader: CachedReader): Promise<Subject[] | Forbidden>;
  /** The schemas that speak of the parameters of an instance or a binding, as far as they can be read. */
  schemasOf?(resource: Subject, reader: CachedReader): Promise<(JsonObject | undefined)[]>;
  /** Has the operator look at the instance again. Done once the object shows the request. */
  touch: ((resource: Subject, session: ReadSession) => Procedure) | Unsupported;
}
