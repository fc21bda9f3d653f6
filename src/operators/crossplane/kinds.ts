import type { Kind } from "../../k8s/objects.ts";
import type { KindMatcher, ServiceKind } from "../interface/kinds.ts";

export const operatorId = "crossplane";

/** By the category that Crossplane gives a kind. */
const finalizers = {
  managed: "finalizer.managedresource.crossplane.io",
  composite: "composite.apiextensions.crossplane.io",
  claim: "finalizer.apiextensions.crossplane.io",
};

export function serviceKind(
  category: keyof typeof finalizers,
  kind: Kind,
): ServiceKind & { role: "instance" } {
  const names = { noun: kind.kind.toLowerCase(), aliases: [] };
  return {
    ...kind,
    ...names,
    role: "instance",
    finalizers: [finalizers[category]],
    isComposite: category !== "managed",
  };
}

export const kinds: KindMatcher = {
  // A provider may run without the core, and a composite may be in any group.
  apis: (served) =>
    served.some((api) => /\.(crossplane|upbound)\.io\//.test(api))
      ? served.filter((api) => api.includes(".") && !api.includes(".k8s.io/"))
      : [],
  match({ categories, shortNames, ...kind }) {
    const category = (["managed", "composite", "claim"] as const).find((each) => categories.includes(each));
    return category && { ...serviceKind(category, kind), aliases: shortNames };
  },
};

export function isClaim(kind: ServiceKind): boolean {
  return kind.finalizers[0] === finalizers.claim;
}

function kindIn(api: string, kind: string, namespaced = false): Kind {
  const [group = "", version = ""] = api.split("/");
  return { group, version, kind, plural: `${kind.toLowerCase()}s`, namespaced };
}

/** Only v1 takes a patch of a definition that has claims. */
export const definitionKind = kindIn("apiextensions.crossplane.io/v1", "CompositeResourceDefinition");
export const compositionKind = kindIn("apiextensions.crossplane.io/v1", "Composition");
export const providerKind = kindIn("pkg.crossplane.io/v1", "Provider");
export const crdKind = kindIn("apiextensions.k8s.io/v1", "CustomResourceDefinition");
export const usageKinds = [
  kindIn("protection.crossplane.io/v1beta1", "Usage", true),
  kindIn("protection.crossplane.io/v1beta1", "ClusterUsage"),
  kindIn("apiextensions.crossplane.io/v1beta1", "Usage"),
];
