import { Failure } from "../../base/errors.ts";
import { closingRecords } from "../../engine/consequences/close-records.ts";
import { forecastChange } from "../../engine/consequences/forecast.ts";
import { concludeEarlierDeletion, type Deletion, isRetained, partDeletionsOf } from "../../engine/delete.ts";
import { createHolderIndex } from "../../engine/holders.ts";
import { findResource, notFound, type ResourceName, resolveKinds } from "../../engine/locate.ts";
import { annotationOf, isTerminating, nameOf } from "../../k8s/objects.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFor } from "../../operators/shared/naming.ts";
import { confirmConsequences } from "../confirm-consequences.ts";
import type { UseCaseContext } from "../context.ts";
import { withProgress } from "../progress.ts";
import { waitWithProgress } from "../wait/wait-with-progress.ts";
import { stateKey } from "./annotations.ts";
import { discard, findPendingReplacements, finishReplacing, isObsolete } from "./pending-replacement.ts";
import type { RetryOptions } from "./retry-run.ts";
import { type RetryResult, retryUntilReady } from "./retry-until-ready.ts";

export interface RetryRequest extends Pick<RetryOptions, "overrides" | "timeout" | "dryRun"> {
  target: ResourceName;
}

/** The object is still there. */
export type RetryEnd = RetryResult & { end: Exclude<RetryResult["end"], "deleted"> };

/** Takes up whatever a killed run left under this name, even if that is no object at all. */
export async function retry(context: UseCaseContext, request: RetryRequest): Promise<RetryEnd | Deletion> {
  const { operators, ledger } = context;
  const { target, dryRun } = request;
  const kinds = (await resolveKinds(context, operators, target.word)).map(({ kind }) => kind);
  // Replacements are read first: one that is seen beside an older state of its object would look obsolete.
  const pendingReplacements = (
    await findPendingReplacements(context, operators, context.cluster.namespace)
  ).filter(({ resource }) => nameOf(resource.object) === target.name && kinds.includes(resource.kind));
  let resource = await findResource(context, operators, target);
  if (resource === undefined) {
    const replacement = pendingReplacements.at(-1);
    if (replacement === undefined) throw await notFound(context, operators, target);
    if (dryRun) return { resource: replacement.resource, end: "would be retried" };
    context.reporter.notice(
      `${labelFor(replacement.resource)}: creating it anew, finishing an earlier attempt`,
    );
    resource = await finishReplacing(context, replacement);
  }
  const { object } = resource;
  for (const replacement of pendingReplacements) {
    if (!dryRun && isObsolete(replacement, object)) await discard(context, replacement);
  }
  if (request.overrides.recreate) refuseIfReady(resource);
  const replacement = pendingReplacements.find((each) => !isObsolete(each, object));
  const subject = { ...resource, replacement };
  const doomed = isTerminating(object) && !isRetained(resource) && !dryRun ? [resource] : [];
  const holders = createHolderIndex(context, ledger, [resource.operator]);
  // Once the object is gone, nothing says what its parts were.
  const parts = isTerminating(object) && !dryRun ? await partDeletionsOf(context, resource, undefined) : [];
  const deadline = context.clock.now() + request.timeout;
  const { end, ...last } = await withProgress(
    context,
    `${target.word}/${target.name}`,
    ({ onProgress, pause }) =>
      closingRecords(context, { doomed, holders }, { waits: true }, () =>
        retryUntilReady(context, subject, {
          ...request,
          onProgress,
          async approve(change) {
            const { consequences } = await forecastChange(context, change);
            await pause();
            await confirmConsequences(context, consequences, dryRun);
          },
        }),
      ),
  );
  if (end !== "deleted") return { resource: last.resource, end };
  const awaited = parts.map((part) => part.resource);
  await waitWithProgress(context, awaited, "deleted", {
    timeout: Math.max(deadline - context.clock.now(), 0),
  });
  return concludeEarlierDeletion(context, resource, { ...last, parts });
}

/** One that still carries our count is the work of a killed run of the same command. */
function refuseIfReady(resource: Resource): void {
  const isReady = resource.operator.status(resource).phase === "ready";
  if (!isReady || resource.kind.role === "binding" || annotationOf(resource.object, stateKey) !== undefined)
    return;
  throw new Failure(`${labelFor(resource)} is ready and may hold data, so it is not recreated`, {
    advice: [{ say: "To replace it and lose its data, deprovision it and provision it again." }],
  });
}
