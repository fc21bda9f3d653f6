// The operator answers a failed asynchronous operation by asking for it again, and reports only that one is running.

import { minute, second } from "../../base/duration.ts";
import { objectAt, objectsAt, timeAt } from "../../base/values.ts";
import { deletionRequestedAt, isTerminating } from "../../k8s/objects.ts";
import type { Subject } from "../interface/kinds.ts";
import type { CachedReader } from "../interface/reader.ts";
import type { Operation } from "../shared/platform/orphans.ts";
import { lastOperationOf, lookUp, visibleParent } from "./api/services.ts";
import { bindingKind } from "./kinds.ts";
import { isDeletionAccepted, status } from "./status.ts";

/** The operator looks at an object that waits every 10 s. */
const nextPass = 15 * second;

/** The failed operation, if Cloud Foundry can be asked and reports one. */
export async function failedOperation(
  subject: Subject,
  reader: CachedReader,
): Promise<Operation | undefined> {
  const service = await lookUp(subject, reader);
  const last = lastOperationOf(service === "gone" ? undefined : service);
  return last.state === "failed" ? last : undefined;
}

/** For an object that shows work in progress: the operation that has failed, or "suspected" on the status alone. */
export async function hiddenFailure(
  subject: Subject,
  reader: CachedReader,
): Promise<Operation | "suspected" | undefined> {
  const { phase, unseen } = status(subject);
  const askedAt = timeAt(subject.object, "status.lastModifiedAt");
  if (phase !== "working" || unseen || askedAt === undefined) return undefined;
  const isLate = askedAt > (await firstCallDue(subject, reader));
  if (!isLate && !(isTerminating(subject.object) && isDeletionAccepted(subject))) return undefined;

  const service = await lookUp(subject, reader);
  if (service === "gone") return undefined;
  const last = lastOperationOf(service);
  if (last.state === "failed") return last;
  return isLate && last.state !== "succeeded" ? "suspected" : undefined;
}

/** By when the operator has made its first call for the present request, unless something held it back. */
async function firstCallDue(subject: Subject, reader: CachedReader): Promise<number> {
  const { kind, object } = subject;
  const { reason, since = Infinity } = status(subject);
  if (!["Creating", "Updating", "Deleting"].includes(reason)) return Infinity;
  // A binding's Secret is deleted first, and an instance's bindings.
  if (isTerminating(object))
    return (deletionRequestedAt(object) ?? Infinity) + (kind === bindingKind ? nextPass : minute);

  const specWrites = objectsAt(object, "metadata.managedFields")
    .filter((entry) => objectAt(entry, "fieldsV1.f:spec"))
    .map((entry) => timeAt(entry, "time") ?? 0);
  const requested = Math.max(since, ...specWrites);
  if (reason === "Updating") return requested + 2 * second;
  const parent = await visibleParent(subject, reader);
  return Math.max(requested, (parent && status(parent).since) ?? 0) + nextPass;
}
