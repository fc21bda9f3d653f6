import type { JsonObject } from "../../base/values.ts";
import type { ParameterInput } from "../../catalog/parameters/input.ts";
import type { KubeObject } from "../../k8s/objects.ts";
import type { ServiceKind } from "./kinds.ts";
import type { Draft, OperatorFlag, OwnFlags } from "./provisioning.ts";
import type { ReadSession } from "./reader.ts";

/** `bind` has already refused a Secret name that is taken, by a Secret or by another binding. */
export interface Binding {
  flags: OperatorFlag[];
  kind: ServiceKind;
  transformsSecrets?: boolean;
  /** A binding may be in another namespace than its instance. */
  crossesNamespaces?: boolean;
  draft(request: BindingRequest, existing: KubeObject | undefined, session: ReadSession): Promise<Draft>;
}

export interface BindingRequest {
  name: string;
  namespace: string;
  instanceName: string;
  /** Reaches only an operator that `crossesNamespaces`. */
  instanceNamespace?: string;
  /** Undefined when the user may not read it. */
  instance: KubeObject | undefined;
  secretName: string;
  parameters: ParameterInput;
  /** Reaches only an operator that `transformsSecrets`. */
  secretTransforms?: JsonObject[];
  flags: OwnFlags;
}
