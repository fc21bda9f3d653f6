import type { Kind, KubeObject } from "../../k8s/objects.ts";
import type { ReadSession } from "./reader.ts";

/** Completes portable manifests for one cluster. */
export interface Resolving {
  /** The kinds that a resolver must be shown. */
  kinds: Kind[];
  /** `manifests` are all that is applied together: those of `kinds`, and the Secrets that they name. */
  createResolver(manifests: KubeObject[], validate: boolean, session: ReadSession): Resolver;
}

export interface Resolver {
  /** Instances come first, since a binding takes its defaults from its instance's plan. */
  instance(manifest: KubeObject): Promise<KubeObject>;
  binding(manifest: KubeObject): Promise<KubeObject>;
  /** Whether applying the manifest creates the object. */
  isNew(kind: Kind, manifest: KubeObject): Promise<boolean>;
}
