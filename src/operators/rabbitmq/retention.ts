import { svcat } from "../../base/advice.ts";
import { textAt } from "../../base/values.ts";
import { listOf } from "../../base/words.ts";
import { type KubeObject, nameOf, namespaceOf } from "../../k8s/objects.ts";
import { unchanged } from "../../k8s/patch.ts";
import type { DeletionPolicy } from "../keeping.ts";
import { argumentsFor, labelFor } from "../naming.ts";
import type { Recorded, Subject } from "../operator.ts";
import type { Session } from "../session.ts";
import { done, patchStep, type Step } from "../steps.ts";
import { type Survey, visible } from "../survey.ts";
import { brokerLabel, brokerOf } from "./broker.ts";
import { queueKind, retainableKinds, vhostKind } from "./kinds.ts";
import { deletionPolicyOf } from "./status.ts";

function next(subject: Subject, policy: DeletionPolicy): Step {
  const { kind, object } = subject;
  const present = deletionPolicyOf(subject);
  if (present === policy) return done;
  if (present === undefined) {
    const reason = retainableKinds.includes(kind)
      ? "this cluster's CRD has no deletionPolicy, which came with version 1.17 of the RabbitMQ topology operator"
      : "the RabbitMQ topology operator retains only queues, vhosts, shovels and federations";
    const run = svcat("deprovision", ...argumentsFor(subject), "--abandon");
    return {
      action: "refuse",
      reason,
      advice: [{ say: "To drop the object and keep the rest, abandon it:", run }],
    };
  }
  return patchStep(kind, object, `set spec.deletionPolicy to ${policy}`, [
    ...unchanged(object),
    { op: "replace", path: "/spec/deletionPolicy", value: policy },
  ]);
}

export const retention = { next };

function placeOf(object: KubeObject, vhost = textAt(object, "spec.vhost") ?? "/"): string {
  return `${brokerLabel(brokerOf(object))} ${vhost}`;
}

/** Retaining a queue stops the operator from deleting it, not the broker from deleting it with its vhost. */
export async function warnOfRetainedQueues(
  subject: Subject,
  survey: Survey,
  session: Session,
  recorded: Recorded,
): Promise<void> {
  const { kind, object } = subject;
  if (kind !== vhostKind || deletionPolicyOf(subject) === "retain") return;
  const place = placeOf(object, textAt(object, "spec.name"));
  const present =
    visible(await survey.where(queueKind, undefined, placeOf, place)) ??
    visible(await survey.where(queueKind, namespaceOf(object), placeOf, place)) ??
    [];
  const kept = [
    ...present.filter((object) => deletionPolicyOf({ kind: queueKind, object }) === "retain"),
    ...(await recorded(queueKind)).filter((queue) => placeOf(queue) === place),
  ];
  if (kept.length === 0) return;
  const names = [...new Set(kept.map((queue) => textAt(queue, "spec.name") ?? nameOf(queue)))];
  session.reporter.warn(
    `deleting ${labelFor(subject)} deletes every queue in it, retained or not: ${listOf(names)}`,
  );
}
