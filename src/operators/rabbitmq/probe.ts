// Declaring a queue that is gone makes a new, empty one. Binding to it makes nothing, and fails with a 404.
// So the operator is asked through a short-lived Binding, which needs neither its credentials nor a route to RabbitMQ.

import { inNamespace, svcat } from "../../base/advice.ts";
import { second } from "../../base/duration.ts";
import { type JsonObject, objectAt, textAt, textsAt } from "../../base/values.ts";
import { isTerminating, type KubeObject, manifestOf, nameOf, namespaceOf, refOf } from "../../k8s/objects.ts";
import type { Subject } from "../interface/kinds.ts";
import type { LostService } from "../interface/ledger.ts";
import { type CachedReader, type ReadSession, visible } from "../interface/reader.ts";
import { deleteStep, type Procedure, type Step } from "../interface/steps.ts";
import { hasAnswered } from "./errors.ts";
import { exchangeKind, queueKind, routeKind, superStreamKind, vhostKind } from "./kinds.ts";
import { status } from "./status.ts";

const probeTimeout = 20 * second;

type Answer = "exists" | "gone" | { unknown: string };

/** Where a binding can end only if the service exists. Every vhost has the `amq.` exchanges. */
function destinationIn({ kind, object }: Subject): JsonObject | undefined {
  const [vhost, name] = [textAt(object, "spec.vhost"), textAt(object, "spec.name")];
  if (kind === vhostKind) return { vhost: name, destinationType: "exchange", destination: "amq.fanout" };
  if (kind === queueKind || kind === exchangeKind)
    return { vhost, destinationType: kind.noun, destination: name };
  if (kind !== superStreamKind) return undefined;
  const [firstKey = "0"] = textsAt(object, "spec.routingKeys");
  return { vhost, destinationType: "queue", destination: `${nameOf(object)}-${firstKey}` };
}

export function canProbe(subject: Subject): boolean {
  return destinationIn(subject) !== undefined;
}

/** No message has its routing key. Named after the record, so that a second run finds what a killed one left. */
function probeFor(draft: Subject, lost: LostService): KubeObject | undefined {
  const destination = destinationIn(draft);
  const name = `svcat-probe-${lost.uid}`;
  const rabbitmqClusterReference = objectAt(draft.object, "spec.rabbitmqClusterReference");
  const spec = { ...destination, source: "amq.direct", routingKey: name, rabbitmqClusterReference };
  return destination && manifestOf(routeKind, { name, namespace: namespaceOf(draft.object) }, spec);
}

function answerOf(object: KubeObject): Answer | undefined {
  const { phase, reason, message } = status({ kind: routeKind, object });
  if (phase === "ready") return "exists";
  if (phase !== "retrying") return undefined;
  return hasAnswered(message, 404) ? "gone" : { unknown: message ?? reason };
}

type Probing = (reader: CachedReader) => Promise<Step | Answer>;

/** Gives the next step, and at last the answer, by which time the Binding is gone again. */
export async function probing(draft: Subject, lost: LostService, { cluster }: ReadSession): Promise<Probing> {
  const { noun } = draft.kind;
  const manifest = probeFor(draft, lost);
  if (manifest === undefined) return async () => ({ unknown: "the operator has no way to ask" });
  const ref = refOf(routeKind, manifest);
  const rights = await Promise.all(
    ["get", "create", "delete"].map((verb) =>
      cluster.can({ verb, kind: routeKind, namespace: ref.namespace }),
    ),
  );
  if (rights.includes(false))
    return async () => ({ unknown: "you may not create and delete the Binding that would ask" });

  let answer: Answer | undefined;
  let deadline: number | undefined;
  let isOurs = false;
  return async (reader) => {
    const probe = visible(await reader.find(ref));
    deadline ??= reader.now + probeTimeout;
    const left = deadline - reader.now;
    if (probe && isOurs) answer ??= answerOf(probe);
    if (left <= 0) answer ??= { unknown: "the operator did not answer in time" };

    // What an earlier run left has an old answer.
    if (probe && !isTerminating(probe) && (answer || !isOurs)) return deleteStep(routeKind, probe);
    if (probe && left > 0) {
      const holds = (now: KubeObject | undefined): boolean => !now || answerOf(now) !== undefined;
      return {
        action: "wait",
        for: `RabbitMQ to say whether it has the ${noun}`,
        atMost: left,
        until: { ref, holds },
      };
    }
    if (answer !== undefined) return answer;
    isOurs = true;
    return { action: "create", does: `ask whether the ${noun} exists`, kind: routeKind, object: manifest };
  };
}

export function isStep(outcome: Step | Answer): outcome is Step {
  return typeof outcome === "object" && "action" in outcome;
}

/** Lets `adopt` create its object only once RabbitMQ has been asked whether the service is still there. */
export async function afterProbing(
  draft: Subject,
  { lost, isDryRun }: { lost: LostService; isDryRun: boolean },
  session: ReadSession,
  adopt: Procedure,
): Promise<Procedure> {
  const { noun } = draft.kind;
  const next: Probing =
    isDryRun && canProbe(draft)
      ? async () => ({ unknown: "a dry run does not ask" })
      : await probing(draft, lost, session);
  return async (object, reader) => {
    const outcome = object ? "exists" : await next(reader);
    if (isStep(outcome)) return outcome;
    if (outcome === "gone") return refusal(noun, lost);
    if (outcome !== "exists")
      session.reporter.warn(
        `whether RabbitMQ still has the ${noun} is not known (${outcome.unknown}); if it is gone, it is declared anew`,
      );
    return adopt(object, reader);
  };
}

function refusal(noun: string, { uid, ref }: LostService): Step {
  return {
    action: "refuse",
    reason: `RabbitMQ no longer has the ${noun}, so there is nothing to adopt; nothing was created`,
    advice: [
      {
        say: "To close its record, which frees the name for a new one:",
        run: svcat("forget", "orphan", uid, ...inNamespace(ref.namespace)),
      },
    ],
  };
}
