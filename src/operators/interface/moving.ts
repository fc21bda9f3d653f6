import type { Access } from "../../k8s/cluster.ts";
import type { Subject } from "./kinds.ts";

/** An instance and its bindings can be abandoned in one namespace, and adopted in another. */
export interface Moving {
  /** The Secrets beside it that its spec names. They are copied first. */
  secretsNamedBy(subject: Subject): string[];
  /** What its adoption needs in that namespace, beyond creating and patching it. */
  rights?(subject: Subject, namespace: string): Access[];
}
