import { type Advice, inNamespace, svcat } from "../../base/advice.ts";
import { groupBy } from "../../base/group-by.ts";
import { isTerminating, nameOf, namespaceOf, uidOf } from "../../k8s/objects.ts";
import { labelFor, labelsFor, removalOf } from "../../operators/naming.ts";
import { holdsOwnFinalizer, type Resource } from "../../operators/operator.ts";
import type { Diagnosis } from "../diagnose.ts";

/** A deletion that the operator still has to carry out. */
export function isBeingDeleted(resource: Resource): boolean {
  return isTerminating(resource.object) && holdsOwnFinalizer(resource);
}

/**
 * Abandons the ends of these chains by name: a selection by age would miss young failures, and take in strangers.
 * Never offered for a deletion that only waits for a binding which can simply be removed.
 */
export function lastResortsFor(chains: Diagnosis[]): Advice[] {
  const ends = new Map(chains.flatMap(stuckEnds).map((end) => [uidOf(end.object), end]));
  const commands = groupBy(ends.values(), ({ operator, kind, object }) =>
    JSON.stringify([
      operator.id,
      namespaceOf(object),
      kind.role === "broker" ? uidOf(object) : kind.role === "binding",
    ]),
  );
  const instanceOf = new Map(
    chains
      .filter(({ resource }) => isBeingDeleted(resource))
      .flatMap(({ resource, waitsFor }) =>
        waitsFor.filter(isBinding).map((binding) => [uidOf(binding.resource.object), resource]),
      ),
  );
  return [...commands.values()].map((together) => {
    const freed = [...new Set(together.flatMap(({ object }) => instanceOf.get(uidOf(object)) ?? []))];
    const effect =
      freed.length === 0
        ? "the broker may go on charging"
        : `the broker is then asked to delete ${labelsFor(freed)}, data and all`;
    return {
      say: `Last resort, for administrators; ${effect}:`,
      run: svcat(...removal(together), "--abandon"),
    };
  });
}

function isBinding({ resource }: Diagnosis): boolean {
  return resource.kind.role === "binding";
}

function stuckEnds(link: Diagnosis): Resource[] {
  const bindings = link.waitsFor.filter(isBinding);
  if (bindings.length > 0) return bindings.flatMap(stuckEnds);
  return isBeingDeleted(link.resource) ? [link.resource] : [];
}

function removal(together: [Resource, ...Resource[]]): string[] {
  const [first] = together;
  if (together.length === 1) return removalOf(first);
  const where = inNamespace(namespaceOf(first.object));
  if (first.kind.role === "binding")
    return ["unbind", "--name", together.map(({ object }) => nameOf(object)).join(","), ...where];
  return ["deprovision", ...together.map(labelFor), ...where];
}
