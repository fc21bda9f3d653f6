import { svcat } from "../../base/advice.ts";
import { tryOrReport } from "../../base/bulk.ts";
import { Declined, Failure } from "../../base/errors.ts";
import type { Change } from "../../engine/consequences/consequence.ts";
import { type Deletion, isRetained } from "../../engine/delete.ts";
import { bindingsOf, bindingsOutliveInstances } from "../../engine/relatives.ts";
import { isTerminating } from "../../k8s/objects.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFor, labelsFor, removalOf } from "../../operators/shared/naming.ts";
import type { UseCaseContext } from "../context.ts";
import {
  confirmAndDelete,
  type DeleteListener,
  type DeleteRequest,
  deleteEach,
  waitForDeletions,
} from "../removal/delete.ts";

/** An instance, with the bindings that go before it. */
interface Removal {
  instance: Resource;
  bindings: Resource[];
}

/**
 * Every question comes before the first write, so that a "no" changes nothing.
 * `stranded` are bindings whose instance is gone already.
 */
export async function deleteInstances(
  context: UseCaseContext,
  { instances, stranded }: { instances: Resource[]; stranded: Resource[] },
  request: DeleteRequest & { cascade: boolean },
  listener: DeleteListener,
): Promise<void> {
  const removals: Removal[] = [];
  const reader = context.cachedReader();
  for (const instance of instances) {
    await tryOrReport(listener, async () => {
      const unbindsFirst =
        request.cascade || vanishesAtOnce(instance) || bindingsOutliveInstances(instance.operator);
      removals.push({
        instance,
        bindings: unbindsFirst ? await requireBindings(context, instance, reader) : [],
      });
    });
  }
  if (!request.cascade) for (const removal of removals) explainUnbinding(context, removal, request);

  const changes = [
    ...stranded.map((resource): Change => ({ action: "delete", resource })),
    ...removals.flatMap(({ instance, bindings }): Change[] => [
      ...bindings.map((resource): Change => ({ action: "delete", resource, partOf: instance })),
      { action: "delete", resource: instance },
    ]),
  ];
  await confirmAndDelete(context, changes, request, listener, async (allowed) => {
    const bindings = stranded.filter((binding) => allowed.has(binding));
    const deletions = await deleteEach(context, bindings, request, listener);
    for (const removal of removals.filter(({ instance }) => allowed.has(instance))) {
      await tryOrReport(listener, async () => {
        deletions.push(...(await unbindAndDelete(context, removal, request, listener)));
      });
    }
    return deletions;
  });
}

export async function requireBindings(
  context: UseCaseContext,
  instance: Resource,
  reader = context.cachedReader(),
): Promise<Resource[]> {
  const bindings = await bindingsOf(instance, reader);
  if (bindings !== "forbidden") return bindings;
  if (bindingsOutliveInstances(instance.operator)) {
    context.reporter.warn(
      `you may not list the bindings of ${labelFor(instance)}; any that it has will stay`,
    );
    return [];
  }
  throw new Failure(
    `${labelFor(instance)} was left alone: you may not list its bindings, which have to be dealt with too`,
  );
}

/** Such an instance does not wait for its bindings, and without it they could never be unbound. */
function vanishesAtOnce(instance: Resource): boolean {
  return isRetained(instance) && !isTerminating(instance.object);
}

/** Nobody asked for these to be unbound, so a script has to agree in advance. */
function explainUnbinding(
  { ui, reporter }: UseCaseContext,
  { instance, bindings }: Removal,
  { dryRun }: DeleteRequest,
): void {
  const live = bindings.filter(({ object }) => !isTerminating(object));
  if (live.length === 0) return;
  const danger = isRetained(instance)
    ? `${labelFor(instance)} is retained, so it would vanish at once and strand ${labelsFor(live)}`
    : `${labelFor(instance)} does not wait for its bindings, so the credentials of ${labelsFor(live)} would outlive it`;
  if (!dryRun && !ui.canConfirm) {
    throw new Declined(danger, {
      advice: [{ say: "To unbind first:", run: svcat(...removalOf(instance), "--cascade") }],
    });
  }
  reporter.warn(`${danger}; unbinding first`);
}

/** Returns the deletions that are still to be waited for. */
async function unbindAndDelete(
  context: UseCaseContext,
  { instance, bindings }: Removal,
  request: DeleteRequest,
  listener: DeleteListener,
): Promise<Deletion[]> {
  const unbindings = await deleteEach(context, bindings, request, listener);
  if (unbindings.length < bindings.length)
    throw new Failure(
      `${labelFor(instance)} was left alone, because not all of its bindings could be removed`,
    );
  if (!vanishesAtOnce(instance))
    return [...unbindings, ...(await deleteEach(context, [instance], request, listener))];
  // A binding that fails must stop this instance, also where the run carries on past failures.
  await waitForDeletions(context, unbindings, { ...request, selection: undefined }, listener);
  return deleteEach(context, [instance], request, listener);
}
