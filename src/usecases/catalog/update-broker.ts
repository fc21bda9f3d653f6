import { Failure } from "../../base/errors.ts";
import { objectAt } from "../../base/values.ts";
import { inScope, requireInstalled, requireResource } from "../../engine/locate.ts";
import { pinned, runSteps } from "../../engine/run-steps.ts";
import { isTerminating, type KubeObject } from "../../k8s/objects.ts";
import type { BrokerChange } from "../../operators/interface/brokers.ts";
import { done, type Procedure, patchUnchanged } from "../../operators/interface/steps.ts";
import { isUnsupported, supported } from "../../operators/interface/unsupported.ts";
import type { Operator, Resource } from "../../operators/operator.ts";
import { labelFor } from "../../operators/shared/naming.ts";
import type { UseCaseContext } from "../context.ts";
import { type OutcomeListener, type OutcomeOptions, reportAndWait } from "../outcome.ts";
import { type ChangeOptions, confirmClusterWide } from "./cluster-wide.ts";
import { providerOf } from "./known-brokers.ts";
import { requestRelist } from "./sync-broker.ts";

export interface UpdateBrokerRequest extends ChangeOptions, OutcomeOptions {
  name: string;
  change: BrokerChange;
}

export async function updateBroker(
  context: UseCaseContext,
  request: UpdateBrokerRequest,
  listener: OutcomeListener,
): Promise<Resource> {
  const { name, scope, change, dryRun } = request;
  const { cluster } = context;
  const operator = await operatorWithBrokers(context);
  const brokers = supported(operator.brokers);
  const broker = await requireResource(context, [operator], {
    word: "broker",
    name,
    accepts: inScope(scope),
  });
  const { kind } = broker;
  const label = labelFor(broker);
  const changed = (object: KubeObject): ReturnType<typeof brokers.changedBroker> =>
    brokers.changedBroker({ kind, object }, change, cluster.namespace);

  const { object: wanted, secret } = changed(broker.object);
  if (secret && (await context.cachedReader().find(secret)) === undefined) {
    throw new Failure(
      `there is no Secret ${secret.name} in namespace ${secret.namespace}, so ${label} was left alone`,
      {
        advice: [{ say: "Create it first. For a cluster's broker, -n says where it is." }],
      },
    );
  }
  const lines = brokers.brokerDifferences(broker.object, wanted, dryRun === undefined);
  if (lines.length === 0 && secret === undefined)
    return reportAndWait(context, { resource: broker, result: "unchanged" }, request, listener);
  if (!kind.namespaced) await confirmClusterWide(context, `broker ${name}`, request);
  if (lines.length === 0) {
    // The Secret may hold a new password, which the controller reads only when it fetches the catalog.
    const resource = { ...broker, object: await requestRelist(context, broker, request) };
    return reportAndWait(context, { resource, result: "sync requested" }, request, listener);
  }

  const urlOf = (object: KubeObject): string | undefined => operator.facts({ kind, object }).url;
  if (urlOf(wanted) !== urlOf(broker.object))
    context.reporter.notice(
      `note: the calls for every instance of ${label}, and its login, go to the new address`,
    );
  const procedure: Procedure = (object) => {
    if (object === undefined || isTerminating(object))
      return { action: "refuse", reason: `${label} is being deregistered` };
    const next = changed(object).object;
    if (brokers.brokerDifferences(object, next).length === 0) return done;
    const value = objectAt(next, "spec") ?? {};
    return patchUnchanged(kind, object, "change the broker", [{ op: "add", path: "/spec", value }]);
  };
  const run = await runSteps(context, pinned(broker), procedure, { dryRun });
  const resource = { ...broker, object: dryRun ? wanted : (run.object ?? wanted) };
  return reportAndWait(context, { resource, result: "updated", lines }, request, listener);
}

async function operatorWithBrokers(context: UseCaseContext): Promise<Operator> {
  const installed = await requireInstalled(context, context.operators);
  const operator = installed.find(({ brokers }) => !isUnsupported(brokers)) ?? (installed[0] as Operator);
  if (providerOf(operator) === undefined) return operator;
  throw new Failure(`${operator.title} has no broker objects to change`, {
    advice: [
      { say: "Edit the Secret that holds the platform's address and login, and then run sync broker." },
    ],
  });
}
