// What depends on each other is abandoned together, or not at all. A binding whose instance is gone can never be
// deleted, and abandoning the bindings alone lets a terminating instance be deleted.

import { type Advice, inNamespace, svcat } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import { briefListOf } from "../../base/words.ts";
import { isTerminating, namespaceOf } from "../../k8s/objects.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFor } from "../../operators/shared/naming.ts";
import type { Candidate } from "./plan.ts";

/** Why each of these objects cannot be abandoned. Several may share one error. */
export type Refusals = Map<Resource, unknown>;

/** The candidates that may still go, and errors that name the others. */
export function applyRefusals(
  candidates: Candidate[],
  refusals: Refusals,
  labelOf: (candidate: Candidate) => string,
): { rest: Candidate[]; errors: unknown[] } {
  const refused = candidates.filter(({ resource }) => refusals.has(resource));
  const staysFor = new Map(
    refused.flatMap((cause) => ancestorsOf(cause).map((ancestor) => [ancestor, cause])),
  );
  for (const cause of refused) staysFor.set(cause, cause);
  // Parents come before their children.
  for (const candidate of candidates) {
    const cause = candidate.needsParent && candidate.parent && staysFor.get(candidate.parent);
    if (cause && !staysFor.has(candidate)) staysFor.set(candidate, cause);
  }

  const heldBack = groupBy(
    candidates.filter((candidate) => !refusals.has(candidate.resource)),
    (candidate) => staysFor.get(candidate),
  );
  const errors = [...groupBy(refused, ({ resource }) => refusals.get(resource))].map(([error, group]) =>
    notAbandoned(group.map(labelOf), error),
  );
  for (const [cause, group] of heldBack) {
    if (cause === undefined) continue;
    const message = `${subjectOf(group.map(labelOf))} left alone, because ${labelOf(cause)} cannot be abandoned too`;
    errors.push(new Failure(message, { advice: rescueAdvice(cause, group) }));
  }
  return { rest: heldBack.get(undefined) ?? [], errors };
}

export function notAbandoned(labels: string[], error: unknown): unknown {
  return error instanceof Failure
    ? new Failure(`${subjectOf(labels)} not abandoned: ${error.message}`, error)
    : error;
}

/** "instance/db was", "binding/a and binding/b were". */
function subjectOf(labels: string[]): string {
  return `${briefListOf(labels)} ${labels.length === 1 ? "was" : "were"}`;
}

function ancestorsOf({ parent }: Candidate): Candidate[] {
  return parent ? [parent, ...ancestorsOf(parent)] : [];
}

/** Leaving a terminating instance alone is no safe choice: its deletion goes on once the binding is gone. */
function rescueAdvice(cause: Candidate, heldBack: Candidate[]): Advice[] {
  const { resource: binding, parent } = cause;
  if (binding.kind.role !== "binding" || !parent || !heldBack.includes(parent)) return [];
  if (!isTerminating(parent.resource.object)) return [];
  const labels = ancestorsOf(cause).map(({ resource }) => labelFor(resource));
  return [
    {
      say: `Once its bindings are gone, ${labelFor(parent.resource)} WILL BE DELETED. To save its service, and leave them stranded:`,
      run: svcat("deprovision", ...labels, ...inNamespace(namespaceOf(parent.resource.object)), "--abandon"),
    },
  ];
}
