import { inNamespace, svcat } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import { requireInstalled } from "../../engine/locate.ts";
import { runSteps } from "../../engine/run-steps.ts";
import type { Session } from "../../engine/session.ts";
import { isStatusError, NotInstalled } from "../../k8s/errors.ts";
import { coreKinds, isTerminating, refOf } from "../../k8s/objects.ts";
import type { BrokerRequest } from "../../operators/interface/brokers.ts";
import { done, type Procedure } from "../../operators/interface/steps.ts";
import { isUnsupported, supported } from "../../operators/interface/unsupported.ts";
import type { Operator, Resource } from "../../operators/operator.ts";
import type { UseCaseContext } from "../context.ts";
import { type Outcome, type OutcomeListener, type OutcomeOptions, reportAndWait } from "../outcome.ts";
import { noteClusterBroker } from "./cluster-wide.ts";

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
