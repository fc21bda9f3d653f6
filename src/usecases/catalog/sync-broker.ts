import type { ScopeName } from "../../catalog/entries.ts";
import { findResource, inScope, NotFound, requireResource, whichOperator } from "../../engine/locate.ts";
import { pinned, runSteps } from "../../engine/run-steps.ts";
import type { Session } from "../../engine/session.ts";
import { unlessForbidden } from "../../k8s/errors.ts";
import { generationOf, isTerminating, type KubeObject } from "../../k8s/objects.ts";
import { done, type Procedure, patchStep } from "../../operators/interface/steps.ts";
import { supported } from "../../operators/interface/unsupported.ts";
import type { Operator, Resource } from "../../operators/operator.ts";
import type { KnownBroker } from "../../operators/shared/catalog/brokers.ts";
import { labelFor } from "../../operators/shared/naming.ts";
import type { UseCaseContext } from "../context.ts";
import { type Outcome, type OutcomeListener, type OutcomeOptions, reportAndWait } from "../outcome.ts";
import { type ChangeOptions, confirmClusterWide, noteClusterBroker } from "./cluster-wide.ts";
import { brokerKindOf, brokerResource, knownBrokers, providerOf, unknownBroker } from "./known-brokers.ts";
import { hasBrokerObjects, orNotFound } from "./list-brokers.ts";
import { type Answer, askCatalogs } from "./operator.ts";
import { publishCatalog } from "./publish.ts";

export interface SyncRequest extends ChangeOptions, OutcomeOptions {
  name: string;
}

export async function syncBroker(
  context: UseCaseContext,
  request: SyncRequest,
  listener: OutcomeListener,
): Promise<Resource> {
  const { operator, answer: broker } = await chooseBroker(context, request);
  if (!("kind" in broker)) return syncFromPlatform(context, operator, broker, request, listener);
  if (!broker.kind.namespaced) {
    await confirmClusterWide(context, `the catalog of broker ${request.name}`, request);
    noteClusterBroker(context, request.name);
  }
  const resource = { ...broker, object: await requestRelist(context, broker, request) };
  return reportAndWait(context, { resource, result: "sync requested" }, request, listener);
}

async function chooseBroker(
  context: UseCaseContext,
  request: SyncRequest,
): Promise<Answer<Resource | KnownBroker>> {
  const { name, scope } = request;
  const { namespace } = context.cluster;
  const known: KnownBroker[] = [];
  const answers = await askCatalogs(context, async (operator) => {
    if (hasBrokerObjects(operator)) return orNotFound(findBroker(context, operator, request));
    const all = await knownBrokers(context, operator, namespace, [name]);
    known.push(...all);
    const named = all.filter((broker) => broker.name === name && inScope(scope)(brokerKindOf(broker)));
    if (named.length > 1) noteNamesake(context, name);
    return named.find((broker) => broker.namespace !== undefined) ?? named[0];
  });
  const found = answers.flatMap(({ operator, answer }) =>
    answer && !(answer instanceof NotFound) ? [{ operator, answer }] : [],
  );
  if (found.length > 1)
    throw whichOperator(
      `"${name}" is the name of a broker under`,
      found.map(({ operator }) => operator),
    );
  if (found[0]) return found[0];
  throw answers.find(({ answer }) => answer)?.answer ?? unknownBroker(name, known, namespace);
}

async function syncFromPlatform(
  context: UseCaseContext,
  operator: Operator,
  broker: KnownBroker,
  request: SyncRequest,
  listener: OutcomeListener,
): Promise<Resource> {
  let outcome: Outcome;
  if (providerOf(operator)?.isBuiltIn) {
    context.reporter.notice(`The catalog of ${operator.title} is built in, so there is nothing to publish.`);
    outcome = {
      resource: brokerResource(operator, broker, { url: undefined, syncedAt: undefined }),
      result: "unchanged",
    };
  } else {
    if (broker.namespace === undefined)
      await confirmClusterWide(context, `the catalog of broker ${broker.name}`, request);
    outcome = await publishCatalog(context, operator, broker, request.dryRun);
  }
  await listener.onOutcome(outcome);
  return outcome.resource;
}

function noteNamesake({ reporter }: Session, name: string): void {
  reporter.notice(`A cluster broker is named ${name} too; --scope cluster syncs that one.`);
}

/** As in Go svcat, a name that both scopes have means the namespace's own broker. */
async function findBroker(
  session: Session,
  operator: Operator,
  { name, scope }: SyncRequest,
): Promise<Resource> {
  supported(operator.brokers);
  const target = { word: "broker", name, namespace: session.cluster.namespace };
  const findIn = (one: ScopeName): Promise<Resource | undefined> =>
    unlessForbidden(findResource(session, [operator], { ...target, accepts: inScope(one) }), undefined);
  const own = scope === "all" ? await findIn("namespace") : undefined;
  if (own && (await findIn("cluster"))) noteNamesake(session, name);
  return own ?? requireResource(session, [operator], { ...target, accepts: inScope(scope) });
}

/** Returns the broker as the request left it. */
export async function requestRelist(
  session: Session,
  broker: Resource,
  { dryRun }: SyncRequest,
): Promise<KubeObject> {
  const brokers = supported(broker.operator.brokers);

  const procedure: Procedure = (object) => {
    if (object === undefined || isTerminating(object)) {
      return { action: "refuse", reason: `${labelFor(broker)} is being deregistered` };
    }
    // Any change to the spec makes the controller fetch the catalog, so a racer's request is as good as ours.
    if (generationOf(object) !== generationOf(broker.object)) return done;
    return patchStep(broker.kind, object, "ask for the catalog again", brokers.relist(object));
  };
  return (await runSteps(session, pinned(broker), procedure, { dryRun })).object ?? broker.object;
}
