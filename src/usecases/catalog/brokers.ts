import { inNamespace, svcat } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import { numberAt } from "../../base/values.ts";
import type { ScopeName } from "../../catalog/entries.ts";
import {
  findResource,
  inScope,
  NotFound,
  requireInstalled,
  requireResource,
  whichOperator,
} from "../../engine/locate.ts";
import { pinned, runSteps } from "../../engine/run-steps.ts";
import type { Session } from "../../engine/session.ts";
import { isStatusError, NotInstalled, unlessForbidden } from "../../k8s/errors.ts";
import { coreKinds, isTerminating, type KubeObject, refOf } from "../../k8s/objects.ts";
import type { BrokerRequest } from "../../operators/interface/brokers.ts";
import { done, type Procedure, patchStep } from "../../operators/interface/steps.ts";
import { isUnsupported, supported } from "../../operators/interface/unsupported.ts";
import type { Operator, Resource } from "../../operators/operator.ts";
import type { KnownBroker } from "../../operators/shared/catalog/brokers.ts";
import { labelFor } from "../../operators/shared/naming.ts";
import type { UseCaseContext } from "../context.ts";
import { type Outcome, type OutcomeListener, type OutcomeOptions, reportAndWait } from "../outcome.ts";
import { type ChangeOptions, confirmClusterWide } from "./cluster-wide.ts";
import { brokerKindOf, brokerResource, knownBrokers, providerOf, unknownBroker } from "./known-brokers.ts";
import { hasBrokerObjects, orNotFound } from "./list-brokers.ts";
import { type Answer, askCatalogs } from "./operator.ts";
import { publishCatalog } from "./publish.ts";

export type RegisterRequest = Omit<BrokerRequest, "namespace"> & OutcomeOptions;

/** Registering the same broker twice succeeds; the same name with other settings fails. */
export async function register(
  context: UseCaseContext,
  request: RegisterRequest,
  listener: OutcomeListener,
): Promise<Resource> {
  const wanted = { ...request, namespace: context.cluster.namespace };
  const operator =
    context.operators.find(({ brokers }) => !isUnsupported(brokers)) ?? (context.operators[0] as Operator);
  const [outcome] = await Promise.all([
    ensureRegistered(context, operator, wanted).catch(async (error: unknown) => {
      // RBAC refuses even kinds that do not exist.
      if (error instanceof NotInstalled || isStatusError(error, "forbidden"))
        await requireInstalled(context, [operator]);
      throw error;
    }),
    warnOfMissingSecret(context, wanted),
  ]);
  if (outcome.result === "registered" && request.scope === "cluster")
    noteClusterBroker(context, request.name);
  return reportAndWait(context, outcome, request, listener);
}

async function ensureRegistered(
  session: Session,
  operator: Operator,
  request: BrokerRequest & OutcomeOptions,
): Promise<Outcome> {
  const brokers = supported(operator.brokers);
  const kind = brokers.brokerKind(request.scope);
  const manifest = brokers.brokerManifest(request);
  const ref = refOf(kind, manifest);
  let result: Outcome["result"] = "unchanged";
  const procedure: Procedure = (object) => {
    if (object === undefined) {
      result = "registered";
      return { action: "create", does: "register the broker", kind, object: manifest };
    }
    const place = ["--scope", request.scope, ...inNamespace(ref.namespace)];
    const inspect = svcat("describe", "broker", request.name, ...place);
    if (isTerminating(object)) {
      const advice = [{ say: "See what it waits for:", run: inspect }];
      return { action: "refuse", reason: `broker/${request.name} is scheduled for deletion`, advice };
    }
    const details = brokers.brokerDifferences(object, manifest);
    if (details.length === 0) return done;
    throw new Failure(`broker/${request.name} is already registered, with other settings`, {
      details,
      advice: [
        { say: "Choose another name, or change that one with update broker. To see it:", run: inspect },
      ],
    });
  };
  const { object = manifest } = await runSteps(session, { ref }, procedure, { dryRun: request.dryRun });
  return { resource: { operator, kind, object }, result };
}

/** Only a warning: the controller tries again once the Secret is there. */
async function warnOfMissingSecret(session: Session, { auth, namespace }: BrokerRequest): Promise<void> {
  if (auth === undefined) return;
  const secret = await session.cachedReader().find({
    kind: coreKinds.secret,
    namespace,
    name: auth.secret,
  });
  if (secret !== undefined) return;
  const keys = auth.method === "basic" ? "the keys username and password" : "the key token";
  session.reporter.warn(`there is no Secret ${auth.secret} in namespace ${namespace}`, [
    { say: `The catalog cannot be fetched until it exists, with ${keys}.` },
  ]);
}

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

function noteClusterBroker({ reporter }: Session, name: string): void {
  reporter.notice(`broker/${name} is cluster-wide, so this affects every namespace.`);
}

/** Returns the broker as the request left it. */
export async function requestRelist(
  session: Session,
  broker: Resource,
  { dryRun }: SyncRequest,
): Promise<KubeObject> {
  const brokers = supported(broker.operator.brokers);
  const generationOf = (object: KubeObject): number | undefined => numberAt(object, "metadata.generation");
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
