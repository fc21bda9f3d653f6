import type { JsonObject } from "../../base/values.ts";
import type { ParameterInput } from "../../catalog/parameters/input.ts";
import type { KubeObject } from "../../k8s/objects.ts";
import type { ServiceKind } from "./kinds.ts";
import type { Draft, OperatorFlag, OwnFlags } from "./provisioning.ts";
import type { ReadSession } from "./reader.ts";
import type { Procedure } from "./steps.ts";

/** `bind` has already refused a Secret name that is taken, by a Secret or by another binding. */
export interface Binding {
  flags: OperatorFlag[];
  kind: ServiceKind;
  transformsSecrets?: boolean;
  /** A binding may be in another namespace than its instance. */
  crossesNamespaces?: boolean;
  /** A binding is made from its instance, which must therefore exist and be readable. */
  needsInstance?: boolean;
  /** An instance's deletion neither waits for its bindings nor revokes them. */
  outlivesInstance?: boolean;
  /**
   * For a binding of several objects: creates whichever are missing, the drafted one included. It is run on a
   * binding that exists too, and so finishes what a killed run began.
   */
  assemble?(draft: KubeObject, request: BindingRequest, session: ReadSession): Promise<Procedure>;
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
