import { type JsonObject, objectAt } from "../../base/values.ts";
import { type Difference, differences } from "../../catalog/parameters/compare.ts";
import { maskDifferences } from "../../catalog/parameters/secrets.ts";
import { type ResourceName, requireResource } from "../../engine/locate.ts";
import type { Session } from "../../engine/session.ts";
import { annotationOf, labelOf } from "../../k8s/objects.ts";
import type { UpdateRequest } from "../../operators/interface/provisioning.ts";
import type { Procedure } from "../../operators/interface/steps.ts";
import { supported } from "../../operators/interface/unsupported.ts";
import type { Resource } from "../../operators/operator.ts";
import { argumentsFor, labelFor } from "../../operators/shared/naming.ts";
import { secretPathsOf } from "../../operators/shared/parameters/inline-secrets.ts";
import type { UseCaseContext } from "../context.ts";
import { type Outcome, type OutcomeListener, type OutcomeOptions, reportAndWait } from "../outcome.ts";
import { change } from "./change.ts";

export interface InstanceTarget extends OutcomeOptions {
  target: Omit<ResourceName, "namespace">;
}

export async function update(
  context: UseCaseContext,
  request: InstanceTarget & UpdateRequest,
  listener: OutcomeListener,
): Promise<Resource> {
  const before = await findTarget(context, request);
  const procedure = await supported(before.operator.provisioning).update(before, request, context);
  return reportAndWait(context, await applyUpdate(context, before, procedure, request), request, listener);
}

/** Runs the operator's procedure for this request, and says what it changed. */
export async function applyUpdate(
  context: UseCaseContext,
  before: Resource,
  procedure: Procedure,
  request: UpdateRequest & OutcomeOptions,
): Promise<Outcome> {
  const { reporter } = context;
  const { object, isChanged } = await change(context, before, procedure, request);
  const after = { ...before, object };
  const changes = changesBetween(before, after, request.plan);
  if (
    request.unset.length > 0 &&
    changes.some(({ path, wanted }) => path[0] === "parameters" && wanted === undefined)
  ) {
    reporter.notice("A parameter that is removed is no longer sent, but many brokers keep its last value.");
  }
  for (const unset of request.unset) {
    const isRemoved = changes.some(({ path }) => `.${path.join(".")}.`.includes(`.${unset}.`));
    if (!isRemoved) reporter.warn(`${labelFor(before)} has no parameter ${unset} to remove`);
  }
  if (isChanged) noteHelmOwner(context, before);
  const reader = context.cachedReader();
  const compared = request.dryRun && !request.parameters.showSecrets ? [before, after] : [];
  const secretPaths = await Promise.all(compared.map((resource) => secretPathsOf(resource, reader)));
  const result = isChanged ? "updated" : "unchanged";
  const masked = maskDifferences(changes, secretPaths.flat());
  return { resource: after, result, changes: masked };
}

export async function touch(
  context: UseCaseContext,
  request: InstanceTarget,
  listener: OutcomeListener,
): Promise<Resource> {
  const resource = await findTarget(context, request);
  const procedureFor = supported(supported(resource.operator.provisioning).touch, argumentsFor(resource));
  const { object } = await change(context, resource, procedureFor(resource, context), request);
  return reportAndWait(context, { resource: { ...resource, object }, result: "touched" }, request, listener);
}

function findTarget(context: UseCaseContext, { target }: InstanceTarget): Promise<Resource> {
  return requireResource(context, context.operators, target);
}

/** The fields that name a plan may hold IDs, so together they show as the one change that was asked for. */
function changesBetween(before: Resource, after: Resource, plan: string | undefined): Difference[] {
  const specOf = ({ object }: Resource): JsonObject => ({ parameters: {}, ...objectAt(object, "spec") });
  const changes = differences(specOf(before), specOf(after));
  const others = changes.filter(({ path }) => !/plan/i.test(path[0] ?? ""));
  if (others.length === changes.length) return changes;
  return [{ path: ["plan"], present: before.operator.facts(before).planName, wanted: plan }, ...others];
}

/** Says what the next `helm upgrade` does to a change made behind its back. */
function noteHelmOwner({ reporter }: Session, resource: Resource): void {
  const { object } = resource;
  const release = annotationOf(object, "meta.helm.sh/release-name");
  if (release === undefined && labelOf(object, "app.kubernetes.io/managed-by") !== "Helm") return;
  reporter.notice(
    `${labelFor(resource)} belongs to ${release ? `the Helm release ${release}` : "a Helm release"}.`,
    [
      {
        say: "If the chart sets a field that you changed, the next upgrade fails with a conflict (Helm 4), or keeps your value until the chart's changes (Helm 3).",
      },
      { say: "Make the same change in the release's values, and the two will agree." },
    ],
  );
}
