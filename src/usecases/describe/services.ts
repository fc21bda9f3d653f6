import { Failure } from "../../base/errors.ts";
import { attempt, inParallel } from "../../base/in-parallel.ts";
import type { SecretPaths } from "../../catalog/parameters/secrets.ts";
import { type Diagnosis, defaultStuckAfter, diagnose } from "../../engine/diagnose.ts";
import { createHolderIndex } from "../../engine/holders.ts";
import { preferDiscovered } from "../../engine/kind-names.ts";
import { nounFor, type ResourceName, requireResource } from "../../engine/locate.ts";
import { dependentsOf } from "../../engine/relatives.ts";
import { addOfferings, type Summary, summarize } from "../../engine/summaries.ts";
import { ConnectionError } from "../../k8s/errors.ts";
import type { Role } from "../../operators/interface/kinds.ts";
import type { CachedReader } from "../../operators/interface/reader.ts";
import type { Resource } from "../../operators/operator.ts";
import { secretPathsOf } from "../../operators/shared/parameters/inline-secrets.ts";
import type { Branch } from "../../render/tree.ts";
import { requireBrokerResource } from "../catalog/list-brokers.ts";
import type { UseCaseContext } from "../context.ts";
import { consultLedger } from "../doctor/consult-ledger.ts";
import { type Finding, findingsOf } from "../doctor/findings.ts";
import { readCredentials } from "../get/credentials.ts";
import { describeFlaggedFields } from "../provision/operator-flags.ts";
import { describeRetries } from "../retry/describe.ts";
import { type History, historyOf } from "./history.ts";
import { type UsedBy, usedBy } from "./used-by.ts";

export interface DescribeRequest {
  targets: Omit<ResourceName, "namespace">[];
  /** Nothing but the objects is read. */
  objectsOnly: boolean;
  showSecrets: boolean;
  /** Only discovered kinds are meant. */
  isDiscovered?: boolean;
}

export interface Description {
  resource: Resource;
  summary: Summary;
  /** What its operator and its retries have to add. */
  details: [string, string][];
  diagnosis: Diagnosis;
  findings: Finding[];
  /** The fields of its spec whose values must not be shown. */
  secretPaths: SecretPaths;
  dependents?: Resource[];
  usedBy?: UsedBy;
  history: History;
  tree?: Branch;
  /** Its Secret's values, or why they cannot be had. */
  credentials?: Record<string, Buffer> | Failure;
}

export async function describeServices(
  context: UseCaseContext,
  { targets, objectsOnly, showSecrets, isDiscovered }: DescribeRequest,
): Promise<{ resources: Resource[]; descriptions: Description[] }> {
  const resources = await inParallel(targets, (target) =>
    nounFor(context.allOperators, target.word) === "broker"
      ? requireBrokerResource(context, target)
      : requireResource(
          context,
          isDiscovered ? preferDiscovered(context.operators, target.word) : context.operators,
          target,
        ),
  );
  const index = createHolderIndex(context, context.ledger, context.allOperators);
  const descriptions = await inParallel(objectsOnly ? [] : resources, async (resource) => {
    const reader = context.cachedReader();
    const summary = summarize(resource, false);
    const dependents = visibleDependents(context, resource, reader);
    const [own = [], diagnosis, used, history, credentials, secretPaths, tree] = await Promise.all([
      resource.operator.details?.(resource, reader),
      diagnose(resource, reader),
      dependents.then((found) => usedBy(context, resource, found, reader)),
      historyOf(resource, reader),
      summary.facts.secretName === undefined ? undefined : tryCredentials(context, resource),
      showSecrets ? [] : secretPathsOf(resource, reader),
      resource.operator.tree?.(resource, reader),
      addOfferings(context, [summary], "whole"),
    ]);
    const findings = await consultLedger(findingsOf([diagnosis], defaultStuckAfter), index);
    const details = [...describeFlaggedFields(resource), ...own, ...describeRetries(resource, reader.now)];
    return {
      resource,
      summary,
      details,
      diagnosis,
      findings,
      secretPaths,
      dependents: await dependents,
      usedBy: used,
      history,
      credentials,
      tree,
    };
  });
  return { resources, descriptions };
}

const dependentNouns: Partial<Record<Role, string>> = { instance: "bindings", environment: "instances" };

async function visibleDependents(
  { reporter }: UseCaseContext,
  resource: Resource,
  reader: CachedReader,
): Promise<Resource[] | undefined> {
  const noun = dependentNouns[resource.kind.role];
  const dependents = noun === undefined ? undefined : await dependentsOf(resource, reader);
  if (dependents !== "forbidden") return dependents;
  reporter.warn(`you may not list its ${noun}, so they are not shown`);
  return undefined;
}

async function tryCredentials(
  context: UseCaseContext,
  resource: Resource,
): Promise<Description["credentials"]> {
  const outcome = await attempt(() => readCredentials(context, resource));
  if ("value" in outcome) return outcome.value;
  if (outcome.error instanceof Failure && !(outcome.error instanceof ConnectionError)) return outcome.error;
  throw outcome.error;
}
