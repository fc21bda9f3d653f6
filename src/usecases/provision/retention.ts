import { svcat } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import { isRetained } from "../../engine/delete.ts";
import type { Draft } from "../../operators/interface/provisioning.ts";
import type { DeletionPolicy } from "../../operators/interface/retention.ts";
import { supported } from "../../operators/interface/unsupported.ts";
import type { Operator, Resource } from "../../operators/operator.ts";
import { argumentsFor, labelFor } from "../../operators/shared/naming.ts";
import type { UseCaseContext } from "../context.ts";
import type { Outcome, OutcomeOptions } from "../outcome.ts";
import { withProgress } from "../progress.ts";
import { applyDeletionPolicy, leavesToSet, type PolicyOutcome } from "../retention/set-deletion-policy.ts";
import { retryUntilReady } from "../retry/retry-until-ready.ts";
import { waitWithProgress } from "../wait/wait-with-progress.ts";

export interface RetentionOptions extends OutcomeOptions {
  deletionPolicy?: DeletionPolicy;
  maxRetries?: number;
  backoff?: number;
}

/** Hears the steps that follow the creation of an instance that is retried or retained. */
export interface RetentionListener {
  onStage(resource: Resource, stage: "is ready" | "would be retained once ready"): void;
  onRetained(outcome: PolicyOutcome): void;
}

/** The request is on the object from the start, so that one which never comes into force shows as such. */
export function withDeletionPolicy(
  draft: Draft,
  operator: Operator,
  { deletionPolicy }: RetentionOptions,
): Draft {
  if (deletionPolicy !== "retain") return draft;
  return { ...draft, object: supported(operator.retention).requested?.(draft.object) ?? draft.object };
}

/** Waits, with retries if asked for, and then puts retention in force if asked for. */
export async function waitAndRetain(
  context: UseCaseContext,
  outcome: Outcome,
  options: RetentionOptions,
  listener: RetentionListener,
): Promise<Resource> {
  const { deletionPolicy, dryRun, timeout } = options;
  let { resource } = outcome;
  try {
    if (dryRun) {
      if (deletionPolicy === "retain") listener.onStage(resource, "would be retained once ready");
      return resource;
    }
    resource = await waitUntilReady(context, resource, options);
    listener.onStage(resource, "is ready");
    if (deletionPolicy !== "retain") return resource;
    for (const leaf of await leavesToSet(context, resource, "retain")) {
      const retained = await applyDeletionPolicy(context, leaf, "retain", { timeout });
      listener.onRetained({ ...retained, changed: retained.changed || outcome.result === "created" });
      if (leaf === resource) resource = retained.resource;
    }
    return resource;
  } catch (error) {
    if (deletionPolicy === "retain" && !isRetained(resource)) {
      context.reporter.warn(`${labelFor(resource)} is NOT retained: deleting it would delete the service`, [
        {
          say: "Run the same command again, or once it is ready:",
          run: svcat("set", "deletion-policy", ...argumentsFor(resource), "retain"),
        },
      ]);
    }
    throw error;
  }
}

export async function waitUntilReady(
  context: UseCaseContext,
  resource: Resource,
  { maxRetries, backoff, timeout }: RetentionOptions,
): Promise<Resource> {
  if (maxRetries === undefined)
    return (await waitWithProgress(context, [resource], "ready", { timeout }))[0] ?? resource;
  const overrides = { maxRetries, backoff };
  const retried = await withProgress(context, labelFor(resource), ({ onProgress }) =>
    retryUntilReady(context, resource, { overrides, timeout, fromTheStart: true, onProgress }),
  );
  return retried.resource;
}

export function refuseIfRetained(resource: Resource): void {
  if ((resource.operator.facts(resource).deletionPolicy ?? "delete") === "delete") return;
  throw new Failure(`${labelFor(resource)} already exists, and its deletion policy is retain`, {
    advice: [
      { say: "To change that:", run: svcat("set", "deletion-policy", ...argumentsFor(resource), "delete") },
    ],
  });
}
