// Crossplane has no bindings. A portable one becomes a field of its instance, which then writes that Secret.

import { Failure } from "../../../base/errors.ts";
import { groupBy } from "../../../base/group-by.ts";
import { memoize } from "../../../base/memoize.ts";
import { objectAt, textAt } from "../../../base/values.ts";
import { isOfKind, type KubeObject, nameOf, namespaceOf } from "../../../k8s/objects.ts";
import type { Resolver, Resolving } from "../../interface/resolve.ts";
import { instanceNameIn, portableKinds } from "../../shared/catalog/portable.ts";
import { secretField } from "./schema.ts";

function secretOf(bindings: KubeObject[]): string | undefined {
  const [binding, second] = bindings;
  if (second)
    throw new Failure(`it has ${bindings.length} bindings, and on Crossplane an instance writes one Secret`);
  if (binding === undefined) return undefined;
  const extra = Object.keys(objectAt(binding, "spec") ?? {}).find(
    (field) => !["instanceRef", "secretName"].includes(field),
  );
  if (extra)
    throw new Failure(`its binding/${nameOf(binding)} has spec.${extra}, and Crossplane has nothing like it`);
  return textAt(binding, "spec.secretName") ?? nameOf(binding);
}

export function withBindingsFolded(resolving: Resolving): Resolving {
  const createResolver: Resolving["createResolver"] = (manifests, validate, session): Resolver => {
    const resolver = resolving.createResolver(manifests, validate, session);
    const placeOf = (manifest: KubeObject): string => namespaceOf(manifest) ?? session.cluster.namespace;
    const byInstance = memoize(() =>
      groupBy(
        manifests.filter((each) => isOfKind(each, portableKinds.binding)),
        (binding) => `${placeOf(binding)}/${instanceNameIn(binding)}`,
      ),
    );
    const folded = new Set<KubeObject>();
    return {
      ...resolver,
      async instance(manifest) {
        const bindings = byInstance().get(`${placeOf(manifest)}/${nameOf(manifest)}`) ?? [];
        const name = secretOf(bindings);
        const given = objectAt(manifest, "spec");
        const parameters = { ...objectAt(given, "parameters"), [secretField]: { name } };
        const { kind, object } = await resolver
          .instance(name ? { ...manifest, spec: { ...given, parameters } } : manifest)
          .catch((error) => {
            if (
              name &&
              error instanceof Failure &&
              [error.message, ...error.details].join().includes(secretField)
            )
              error.advice.unshift({
                say: `For a binding, the definition needs spec.${secretField}.name, and a Composition that writes that Secret.`,
              });
            throw error;
          });
        for (const binding of bindings) folded.add(binding);
        // The live object's list of resources must not get into a release, whose rollback would bring it back.
        const compositionRef = objectAt(object, "spec.crossplane.compositionRef");
        const spec = { ...objectAt(object, "spec"), crossplane: compositionRef && { compositionRef } };
        return { kind, object: { ...object, spec } };
      },
      async binding(manifest) {
        if (folded.has(manifest)) return undefined;
        throw new Failure(
          "on Crossplane a binding is a field of its instance, which is not among these manifests",
        );
      },
    };
  };
  return { ...resolving, createResolver };
}
