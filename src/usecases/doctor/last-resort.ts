import { type Advice, inNamespace, svcat } from "../../base/advice.ts";
import { groupBy } from "../../base/group-by.ts";
import type { Diagnosis } from "../../engine/diagnose.ts";
import { isTerminating, nameOf, namespaceOf, uidOf } from "../../k8s/objects.ts";
import { holdsOwnFinalizer } from "../../operators/interface/kinds.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFor, labelsFor, removalOf } from "../../operators/shared/naming.ts";

/** A deletion that the operator still has to carry out. */
export function isBeingDeleted(resource: Resource): boolean {
  return isTerminating(resource.object) && holdsOwnFinalizer(resource);
}

/**
 * Abandons the ends of these chains by name: a selection by age would miss young failures, and take in strangers.
 * Never offered for a deletion that only waits for a binding which can simply be removed. Under a `sharedCause`,
 * such as a dead broker, an instance would be stuck next, so it goes together with its stuck bindings.
 */
export function lastResortsFor(chains: Diagnosis[], sharedCause: boolean): Advice[] {
  const ends = new Map(chains.flatMap(stuckEnds).map((end) => [uidOf(end.object), end]));
  const isEnd = ({ resource }: Diagnosis): boolean => ends.has(uidOf(resource.object));
  const freed = chains.filter(
    ({ resource, waitsFor }) =>
      isBeingDeleted(resource) &&
      waitsFor.length > 0 &&
      waitsFor.every((link) => isBinding(link) && isEnd(link)),
  );
  const instanceOf = new Map<string, Resource>();
  const cascading = new Set<Resource>();
  for (const { resource, waitsFor } of freed) {
    for (const uid of waitsFor.map((binding) => uidOf(binding.resource.object))) {
      if (sharedCause) ends.delete(uid);
      else instanceOf.set(uid, resource);
    }
    if (!sharedCause) continue;
    ends.set(uidOf(resource.object), resource);
    cascading.add(resource);
  }

  const commands = groupBy(ends.values(), ({ operator, kind, object }) =>
    JSON.stringify([
      operator.id,
      namespaceOf(object),
      kind.role === "broker" ? uidOf(object) : kind.role === "binding",
    ]),
  );
  return [...commands.values()].map((together) => {
    const deleted = [...new Set(together.flatMap(({ object }) => instanceOf.get(uidOf(object)) ?? []))];
    const effect =
      deleted.length === 0
        ? "the broker may go on charging"
        : `the broker is then asked to delete ${labelsFor(deleted)}, data and all`;
    const cascade = together.some((end) => cascading.has(end)) ? ["--cascade"] : [];
    return {
      say: `Last resort, for administrators; ${effect}:`,
      run: svcat(...removal(together), "--abandon", ...cascade),
    };
  });
}

function isBinding({ resource }: Diagnosis): boolean {
  return resource.kind.role === "binding";
}

function stuckEnds(link: Diagnosis): Resource[] {
  const bindings = link.waitsFor.filter(isBinding);
  if (bindings.length > 0) return bindings.flatMap(stuckEnds);
  const { resource, cause } = link;
  return isBeingDeleted(resource) && !resource.operator.isReadOnly
    ? [{ ...resource, ...cause?.abandonedThrough }]
    : [];
}

function removal(together: [Resource, ...Resource[]]): string[] {
  const [first] = together;
  if (together.length === 1) return removalOf(first);
  const where = inNamespace(namespaceOf(first.object));
  if (first.kind.role === "binding")
    return ["unbind", "--name", together.map(({ object }) => nameOf(object)).join(","), ...where];
  return ["deprovision", ...together.map(labelFor).sort(), ...where];
}
