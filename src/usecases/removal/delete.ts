// The ordinary deletion, which the operator passes on to the broker.

import { changeOne, type ErrorListener, tryOrReport } from "../../base/bulk.ts";
import type { DryRun } from "../../base/dry-run.ts";
import { attempt } from "../../base/in-parallel.ts";
import { closingRecords } from "../../engine/consequences/close-records.ts";
import type { Change, Consequence } from "../../engine/consequences/consequence.ts";
import { forecastChanges } from "../../engine/consequences/forecast.ts";
import { checkDeletion, concludeDeletion, type Deletion, requestDeletion } from "../../engine/delete.ts";
import { type Diagnosis, diagnose } from "../../engine/diagnose.ts";
import { uidOf } from "../../k8s/objects.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFrom } from "../../operators/shared/naming.ts";
import { SecretAtRisk } from "../../operators/shared/secret-at-risk.ts";
import { confirmConsequences } from "../confirm-consequences.ts";
import type { UseCaseContext } from "../context.ts";
import { waitWithProgress } from "../wait/wait-with-progress.ts";
import type { Selection } from "./select.ts";

export interface DeleteRequest {
  dryRun?: DryRun;
  wait: boolean;
  timeout: number;
  /** The user has not named the objects, and so is shown them and always asked. */
  selection?: Selection;
}

export interface DeletePreview {
  resources: Resource[];
  consequences: Consequence[];
}

export interface DeleteListener extends ErrorListener {
  /** For a selection, before the question. */
  onDeletePreview(preview: DeletePreview): Promise<void>;
  /** The object is still there. The diagnosis says why, if one could be made; a dry run makes none. */
  onScheduled(deletion: Deletion, diagnosis?: Diagnosis): void;
  onDeleted(deletion: Deletion): void;
}

/** Deletes objects that need no order among them. */
export function deleteAll(
  context: UseCaseContext,
  resources: Resource[],
  request: DeleteRequest,
  listener: DeleteListener,
): Promise<void> {
  const changes = resources.map((resource): Change => ({ action: "delete", resource }));
  return confirmAndDelete(context, changes, request, listener, (allowed) =>
    deleteEach(context, [...allowed], request, listener),
  );
}

/**
 * Says what the changes destroy, asks if that is more than was named, has `deleteAllowed` make those that are
 * not refused, and waits for them if the request says so.
 */
export async function confirmAndDelete(
  context: UseCaseContext,
  changes: Change[],
  request: DeleteRequest,
  listener: DeleteListener,
  deleteAllowed: (allowed: Set<Resource>) => Promise<Deletion[]>,
): Promise<void> {
  const forecast = await forecastChanges(context, changes);
  for (const { error } of forecast.refusals) listener.onError(error);
  const { consequences } = forecast;
  const resources = forecast.allowed.map(({ resource }) => resource);
  if (request.selection === undefined) await confirmConsequences(context, consequences, request.dryRun);
  else if (resources.length > 0) {
    await listener.onDeletePreview({ resources, consequences });
    const total = String(resources.length);
    if (!request.dryRun)
      await context.ui.confirm(`Type the number of objects, ${total}, to delete them:`, total);
  }
  const work = async (): Promise<void> => {
    const deletions = await deleteAllowed(new Set(resources));
    if (request.wait)
      await tryOrReport(listener, () => waitForDeletions(context, deletions, request, listener));
  };
  if (request.dryRun) return work();
  await closingRecords(context, forecast, { waits: request.wait }, work);
}

/** Requests each deletion and says how it stands. Those that were refused are left out of the result. */
export async function deleteEach(
  context: UseCaseContext,
  resources: Resource[],
  { dryRun }: DeleteRequest,
  listener: DeleteListener,
): Promise<Deletion[]> {
  const deletions: Deletion[] = [];
  const check = (resource: Resource): Promise<void> => checkDeletion(resource, context.cachedReader());
  const deleteOne = (resource: Resource): Promise<void> =>
    changeOne(labelFrom(context.cluster.namespace, resource), async () => {
      const deletion = await requestDeletion(context, resource, dryRun);
      deletions.push(deletion);
      if (dryRun) return listener.onScheduled(deletion);
      if (deletion.gone) return listener.onDeleted(await concludeDeletion(context, deletion));
      if (deletion.parts?.length) return listener.onScheduled(deletion);
      const outcome = await attempt(() => diagnose(deletion.resource, context.cachedReader()));
      listener.onScheduled(deletion, "value" in outcome ? outcome.value : undefined);
    });

  // Each is checked again, as a question may have stood for a while.
  // One deletion can lift the objection to another, as when two bindings name one Secret.
  const postponed: Resource[] = [];
  for (const resource of resources) {
    if ("error" in (await attempt(() => check(resource)))) postponed.push(resource);
    else await tryOrReport(listener, () => deleteOne(resource));
  }
  const ignoreIfOwnerDeleted = (error: unknown): void => {
    const owner = error instanceof SecretAtRisk ? error.ownerUid : undefined;
    if (!deletions.some(({ resource }) => uidOf(resource.object) === owner)) throw error;
  };
  for (const resource of postponed) {
    await tryOrReport(listener, async () => {
      await check(resource).catch(ignoreIfOwnerDeleted);
      await deleteOne(resource);
    });
  }
  return deletions;
}

export async function waitForDeletions(
  context: UseCaseContext,
  deletions: Deletion[],
  { timeout, dryRun, selection }: DeleteRequest,
  listener: DeleteListener,
): Promise<void> {
  if (dryRun) return;
  const pending = deletions.filter(({ gone }) => !gone);
  const membersOf = (deletion: Deletion): Resource[] =>
    [deletion, ...(deletion.parts ?? [])].map(({ resource }) => resource);
  const entries = pending.map((deletion) => ({ deletion, left: membersOf(deletion).length }));
  const byUid = new Map(
    entries.flatMap((entry) =>
      membersOf(entry.deletion).map(({ object }) => [uidOf(object), entry] as const),
    ),
  );
  // They are verified side by side, and reported in the order in which they went.
  let reported: Promise<unknown> = Promise.resolve();
  const onDone = (resource: Resource, isFinal?: boolean): void => {
    const entry = byUid.get(uidOf(resource.object));
    if (entry === undefined) return;
    if (uidOf(resource.object) === uidOf(entry.deletion.resource.object))
      entry.deletion = { ...entry.deletion, resource, isFinal };
    if (--entry.left > 0) return;
    const concluded = attempt(() => concludeDeletion(context, { ...entry.deletion, gone: true }));
    reported = Promise.all([concluded, reported]).then(([outcome]) =>
      "value" in outcome ? listener.onDeleted(outcome.value) : listener.onError(outcome.error),
    );
  };
  const onFailed = selection && listener.onError;
  await waitWithProgress(context, pending.flatMap(membersOf), "deleted", {
    timeout,
    onDone,
    onFailed,
  }).finally(() => reported);
}
