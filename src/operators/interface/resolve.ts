import type { Kind, KubeObject } from "../../k8s/objects.ts";
import type { Subject } from "./kinds.ts";
import type { Forbidden, ReadSession } from "./reader.ts";

/** Turns portable manifests, which are written as Service Catalog's, into this operator's for one cluster. */
export interface Resolving {
  /** The kinds that a resolver must be shown, beside the portable ones. */
  kinds: Kind[];
  /** `manifests` are all that is applied together: those of `kinds`, and the Secrets that they name. */
  createResolver(manifests: KubeObject[], validate: boolean, session: ReadSession): Resolver;
}

export interface Resolver {
  /** Instances come first, since a binding takes its defaults from its instance's plan. */
  instance(manifest: KubeObject): Promise<Subject>;
  /** Undefined when its instance has taken over its job, so that it is left out. */
  binding(manifest: KubeObject): Promise<Subject | undefined>;
  /** The operator's object of this name, which applying the result would change. */
  findLive(
    role: "instance" | "binding",
    namespace: string,
    name: string,
  ): Promise<Subject | undefined | Forbidden>;
}
