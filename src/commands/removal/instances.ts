import { svcat } from "../../base/advice.ts";
import { Declined, Failure } from "../../base/errors.ts";
import { createCachedReader } from "../../engine/cached-reader.ts";
import type { Change } from "../../engine/consequences/consequence.ts";
import { type Deletion, isRetained } from "../../engine/delete.ts";
import { bindingsOf } from "../../engine/relatives.ts";
import { isTerminating } from "../../k8s/objects.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFor, labelsFor, removalOf } from "../../operators/shared/naming.ts";
import type { Context } from "../cli/context.ts";
import type { RemovalFlags } from "../flags/removal.ts";
import { afterConsequences, awaitDeletions, deleteEach } from "./delete.ts";
import type { ErrorCollector } from "./tally.ts";

/** An instance, with the bindings that go before it. */
interface Removal {
  instance: Resource;
  bindings: Resource[];
}

/** The ordinary deletion. Every question comes before the first write, so that a "no" changes nothing. */
export async function deprovision(
  context: Context,
  instances: Resource[],
  strandedBindings: Resource[],
  flags: RemovalFlags,
  errors: ErrorCollector,
): Promise<void> {
  const removals: Removal[] = [];
  for (const instance of instances) {
    const removal = await errors.try(() => planRemoval(context, instance, flags));
    if (removal) removals.push(removal);
  }
  if (!flags.cascade) for (const removal of removals) explainUnbinding(context, removal, flags);

  const changes = [
    ...strandedBindings.map((resource): Change => ({ action: "delete", resource })),
    ...removals.flatMap(({ instance, bindings }): Change[] => [
      ...bindings.map((resource): Change => ({ action: "delete", resource, partOf: instance })),
      { action: "delete", resource: instance },
    ]),
  ];
  await afterConsequences(context, changes, flags, errors, async (allowed) => {
    const stranded = strandedBindings.filter((binding) => allowed.has(binding));
    const deletions = await deleteEach(context, stranded, flags, errors);
    for (const removal of removals.filter(({ instance }) => allowed.has(instance)))
      deletions.push(...((await errors.try(() => remove(context, removal, flags, errors))) ?? []));
    if (flags.wait) await errors.try(() => awaitDeletions(context, deletions, flags));
  });
}

export async function requireBindings(context: Context, instance: Resource): Promise<Resource[]> {
  const bindings = await bindingsOf(instance, createCachedReader(await context.session()));
  if (bindings !== "forbidden") return bindings;
  throw new Failure(
    `${labelFor(instance)} was left alone: you may not list its bindings, which have to be dealt with too`,
  );
}

/** Such an instance does not wait for its bindings, and without it they could never be unbound. */
function vanishesAtOnce(instance: Resource): boolean {
  return isRetained(instance) && !isTerminating(instance.object);
}

async function planRemoval(
  context: Context,
  instance: Resource,
  { cascade }: RemovalFlags,
): Promise<Removal> {
  const bindings = cascade || vanishesAtOnce(instance) ? await requireBindings(context, instance) : [];
  return { instance, bindings };
}

/** Nobody asked for these to be unbound, so a script has to agree with `-y`. */
function explainUnbinding(
  context: Context,
  { instance, bindings }: Removal,
  { yes, dryRun }: RemovalFlags,
): void {
  const live = bindings.filter(({ object }) => !isTerminating(object));
  if (live.length === 0) return;
  const danger = `${labelFor(instance)} is retained, so it would vanish at once and strand ${labelsFor(live)}`;
  if (!yes && !dryRun && !context.prompter.available) {
    throw new Declined(danger, {
      advice: [{ say: "To unbind first:", run: svcat(...removalOf(instance), "--cascade") }],
    });
  }
  context.io.warn(`${danger}; unbinding first`);
}

/** Returns the deletions that are still to be waited for. */
async function remove(
  context: Context,
  { instance, bindings }: Removal,
  flags: RemovalFlags,
  errors: ErrorCollector,
): Promise<Deletion[]> {
  const unbindings = await deleteEach(context, bindings, flags, errors);
  if (unbindings.length < bindings.length)
    throw new Failure(
      `${labelFor(instance)} was left alone, because not all of its bindings could be removed`,
    );
  if (!vanishesAtOnce(instance))
    return [...unbindings, ...(await deleteEach(context, [instance], flags, errors))];
  await awaitDeletions(context, unbindings, flags);
  return deleteEach(context, [instance], flags, errors);
}
