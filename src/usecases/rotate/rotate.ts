import { changeOne, type ErrorListener } from "../../base/bulk.ts";
import type { DryRun } from "../../base/dry-run.ts";
import { prefixed } from "../../base/errors.ts";
import { attempt, inParallel } from "../../base/in-parallel.ts";
import { findConsumers } from "../../engine/consumers.ts";
import { secretOf } from "../../engine/relatives.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFrom } from "../../operators/shared/naming.ts";
import type { UseCaseContext } from "../context.ts";
import { readLedger } from "../find-orphan.ts";
import { withProgress } from "../progress.ts";
import { rightsCheck } from "../rights.ts";
import { executeRotation, mark, type RotationEvents } from "./execute.ts";
import type { Treatment } from "./fate.ts";
import { type PreparedRotation, prepareRotation } from "./prepare.ts";
import { type Selection, selectBindings } from "./select.ts";

export interface RotateRequest extends Selection, Treatment {
  dryRun?: DryRun;
  /** For each wait. */
  timeout: number;
}

export type LabelledRotation = PreparedRotation & { label: string };

export interface RotateListener extends ErrorListener {
  /** Called before the question. */
  onPreview(rotations: LabelledRotation[]): void;
  eventsOf(rotation: LabelledRotation): RotationEvents;
}

/** One binding after the other, so that a bad rollout is not made everywhere at once. Carries on past a failure. */
export async function rotate(
  context: UseCaseContext,
  request: RotateRequest,
  listener: RotateListener,
): Promise<void> {
  const { dryRun, timeout, restart, keepOld } = request;
  const labelOf = (binding: Resource): string =>
    labelFrom(request.allNamespaces ? undefined : context.cluster.namespace, binding);
  const bindings = await selectBindings(context, request, listener);
  if (bindings.length === 0) {
    if (request.targets.length === 0 || request.olderThan !== undefined)
      context.reporter.notice("No binding is to be rotated.");
    return;
  }

  const lookups = {
    index: readLedger(context),
    consumersOf: await findConsumers(
      context,
      bindings.flatMap((binding) => secretOf(binding) ?? []),
    ),
    requireRights: rightsCheck(context, "svcat-rotator"),
  };
  const outcomes = await inParallel(bindings, async (binding) => ({
    label: labelOf(binding),
    outcome: await attempt(() => prepareRotation(context, binding, request, lookups)),
  }));
  const rotations: LabelledRotation[] = [];
  const failed: string[] = [];
  const fail = (label: string, error: unknown, isRotated = false): void => {
    failed.push(label);
    const outcome = isRotated ? "has new credentials, but its rotation is not finished" : "is not rotated";
    listener.onError(prefixed(`${label} ${outcome}`, error));
  };
  for (const { label, outcome } of outcomes) {
    if ("value" in outcome) rotations.push({ ...outcome.value, label });
    else fail(label, outcome.error);
  }

  if (rotations.length > 0) listener.onPreview(rotations);
  if (!dryRun && rotations.some(({ fate }) => fate.isRevoked)) await context.ui.confirm("Are you sure?");
  for (const rotation of rotations) {
    const { label } = rotation;
    const events = listener.eventsOf(rotation);
    let isRotated = false;
    const onRotated = (): void => {
      isRotated = true;
      events.onRotated();
    };
    const outcome = await attempt(async () => {
      if (dryRun && !rotation.isResumed) await mark(context, rotation, { dryRun });
      if (dryRun) return onRotated();
      await withProgress(context, label, ({ onStep }) =>
        changeOne(label, () =>
          executeRotation(context, rotation, { restart, keepOld, timeout, onStep }, { ...events, onRotated }),
        ),
      );
    });
    if ("error" in outcome) fail(label, outcome.error, isRotated);
  }
  if (failed.length > 0 && bindings.length > 1)
    context.reporter.warn(`${failed.length} of ${bindings.length} rotations did not finish`, [], failed);
}
