import type { ScopeName } from "../../catalog/entries.ts";
import type { KubeObject } from "../../k8s/objects.ts";
import type { PatchOperation } from "../../k8s/patch.ts";
import type { ServiceKind } from "./kinds.ts";

/** For `register` and `sync broker`. */
export interface BrokerAdmin {
  brokerKind(scope: ScopeName): ServiceKind;
  brokerManifest(request: BrokerRequest): KubeObject;
  /** How a registered broker differs from the manifest, one line for each field. */
  brokerDifferences(registered: KubeObject, manifest: KubeObject): string[];
  /** Makes the operator fetch the broker's catalog again. */
  relist(broker: KubeObject): PatchOperation[];
}

export interface BrokerRequest {
  name: string;
  scope: ScopeName;
  /** Of the Secret, and of a namespaced broker. */
  namespace: string;
  url: string;
  auth?: { method: "basic" | "bearer"; secret: string };
  /** PEM. */
  certificates?: string;
  skipTls: boolean;
  classRestrictions: string[];
  planRestrictions: string[];
  relistBehavior?: "duration" | "manual";
  /** Milliseconds. */
  relistDuration?: number;
}
