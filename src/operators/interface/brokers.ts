import type { ScopeName } from "../../catalog/entries.ts";
import type { KubeObject, ObjectRef } from "../../k8s/objects.ts";
import type { PatchOperation } from "../../k8s/patch.ts";
import type { ServiceKind, Subject } from "./kinds.ts";

/** For `register`, `update broker` and `sync broker`. */
export interface BrokerAdmin {
  brokerKind(scope: ScopeName): ServiceKind;
  brokerManifest(request: BrokerRequest): KubeObject;
  /** How a registered broker differs from the manifest, one line for each field. `isPast` words it as a change that was made. */
  brokerDifferences(registered: KubeObject, manifest: KubeObject, isPast?: boolean): string[];
  /** The broker with this change. `namespace` is that of a new Secret, unless the broker or the change names one. */
  changedBroker(
    broker: Subject,
    change: BrokerChange,
    namespace: string,
  ): { object: KubeObject; secret?: ObjectRef };
  /** Makes the operator fetch the broker's catalog again. */
  relist(broker: KubeObject): PatchOperation[];
}

export interface BrokerRequest extends BrokerSettings {
  name: string;
  scope: ScopeName;
  /** Of the Secret, and of a namespaced broker. */
  namespace: string;
  url: string;
}

export interface BrokerSettings {
  url?: string;
  auth?: { method: "basic" | "bearer"; secret: string };
  /** PEM. */
  certificates?: string;
  skipTls?: boolean;
  classRestrictions: string[];
  planRestrictions: string[];
  relistBehavior?: "duration" | "manual";
  /** Milliseconds. */
  relistDuration?: number;
}

export const clearableSettings = ["auth", "ca", "class-restrictions", "plan-restrictions"] as const;

/** What is absent or empty stays as it is. */
export interface BrokerChange extends BrokerSettings {
  /** Removed before the rest is set. */
  clear: (typeof clearableSettings)[number][];
  secretNamespace?: string;
}
