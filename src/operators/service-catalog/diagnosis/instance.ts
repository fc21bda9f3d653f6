import { type Advice, inNamespace, svcat } from "../../../base/advice.ts";
import { isTrueAt, textAt } from "../../../base/values.ts";
import { isTerminating, nameOf, namespaceOf, refOf } from "../../../k8s/objects.ts";
import type { Cause } from "../../interface/diagnosis.ts";
import type { Subject } from "../../interface/kinds.ts";
import { type CachedReader, visible } from "../../interface/reader.ts";
import type { Status } from "../../interface/status.ts";
import { abandonAdvice } from "../../shared/deletion-advice.ts";
import { argumentsFor, labelsFor, retryAdvice } from "../../shared/naming.ts";
import { heldFor, resumeCommand } from "../adoption/hold.ts";
import { dependentsOf } from "../dependents.ts";
import { factsOf } from "../facts.ts";
import { namesIn } from "../provisioning/naming.ts";
import { type Lineage, lineageOf } from "../references.ts";
import { hasFinalizer, isLockedOut, isMitigating, isProvisioned } from "../state.ts";
import { statusOf } from "../status.ts";
import { blockingBroker, deregistered } from "./broker.ts";
import { givenUp, unresolved } from "./common.ts";
import { explainReason } from "./reasons.ts";

export async function diagnoseInstance(resource: Subject, reader: CachedReader): Promise<Cause | undefined> {
  const lineage = await lineageOf(resource.object, reader);
  const cause = deregistered(resource.object, lineage) ?? (await troubleOf(resource, lineage, reader));
  return cause && withPlanRollbackAdvice(resource, lineage, { speaker: lineage.brokerName, ...cause });
}

async function troubleOf(
  resource: Subject,
  lineage: Lineage,
  reader: CachedReader,
): Promise<Cause | undefined> {
  const { object } = resource;
  const status = statusOf(resource);
  if (status.phase === "ready") return retentionNotInForce(resource);
  if (status.phase === "failed")
    return isTerminating(object) ? givenUp(resource, status) : failed(resource, status);
  return (
    heldBack(resource) ??
    lockedOut(resource) ??
    stalledMitigation(resource, status) ??
    (await blockingBroker(lineage, status, reader)) ??
    explainReason(status) ??
    (isTerminating(object)
      ? (queued(resource, status) ?? (await bindingsRemain(resource, status, reader)))
      : undefined) ??
    unresolved(resource, status)
  );
}

/** A failed plan change stays in the spec, and the instance takes no new binding until it is undone. */
function withPlanRollbackAdvice(resource: Subject, { requestedPlanName }: Lineage, cause: Cause): Cause {
  const { object } = resource;
  const inForce = factsOf(resource).planName;
  if (!requestedPlanName || !inForce || cause.transient || isTerminating(object)) return cause;
  if (cause.code === "broker-deregistered") return cause;
  const back: Advice = {
    say: `Plan ${inForce} is still in force, not ${requestedPlanName}. To go back to it:`,
    run: svcat("update", "instance", nameOf(object), "--plan", inForce, ...inNamespace(namespaceOf(object))),
  };
  // The advice is this object's own, so it cannot share a finding with others.
  return { ...cause, culprit: undefined, advice: [...cause.advice, back] };
}

function retentionNotInForce(resource: Subject): Cause | undefined {
  if (factsOf(resource).deletionPolicy !== "retain-requested") return undefined;
  return {
    code: "retention-not-in-force",
    summary: "retain requested, NOT in force: deleting it would delete the service",
    advice: [
      { say: "Put it in force:", run: svcat("set", "deletion-policy", ...argumentsFor(resource), "retain") },
    ],
  };
}

function failed(resource: Subject, status: Status): Cause {
  const operation = isProvisioned(resource.object) ? "update" : "provision";
  return (
    explainReason(status) ?? {
      code: `${operation}-failed`,
      summary: `the ${operation} failed, and the controller has stopped trying`,
      words: status.message,
      advice: [retryAdvice(resource)],
    }
  );
}

/** Its status asks for a Secret. Creating that Secret would release a provision that can delete the service. */
function heldBack({ object }: Subject): Cause | undefined {
  const purpose = heldFor(object);
  if (purpose === undefined || isTerminating(object)) return undefined;
  return {
    code: `${purpose}-unfinished`,
    summary: `an unfinished ${purpose} holds it back on purpose; do NOT create the Secret that it names`,
    advice: [
      {
        say: "Run the same command again:",
        run: resumeCommand(object, purpose),
      },
    ],
  };
}

function lockedOut({ object }: Subject): Cause | undefined {
  const { plan } = namesIn(object);
  if (!isLockedOut(object) || isTerminating(object) || plan === undefined) return undefined;
  const run = svcat(
    "update",
    "instance",
    nameOf(object),
    "--plan",
    plan,
    ...inNamespace(namespaceOf(object)),
  );
  return {
    code: "update-locked",
    summary:
      "an update that was called off is recorded again, and keeps the controller from starting the next",
    advice: [{ say: "Call it off once more:", run }],
  };
}

/** Where a failed adoption stops. The missing finalizer is all that keeps the clean-up from the real service. */
function stalledMitigation({ object }: Subject, status: Status): Cause | undefined {
  if (!isMitigating(object) || hasFinalizer(object)) return undefined;
  return {
    code: "adoption-stalled",
    summary: "the broker failed while it was adopted; putting its finalizer back would DELETE the service",
    words: status.message,
    advice: [
      {
        say: "Once the broker is mended, adopt it again:",
        run: resumeCommand(object, "adopt"),
      },
    ],
  };
}

function queued(resource: Subject, status: Status): Cause | undefined {
  const operation = textAt(resource.object, "status.currentOperation");
  if (!isTrueAt(resource.object, "status.asyncOpInProgress") || operation === "Deprovision") return undefined;
  return {
    code: "queued-behind-operation",
    summary: `the deletion waits for the broker to finish the ${operation?.toLowerCase() ?? "operation"}`,
    words: status.message,
    transient: true,
    advice: [
      {
        say: "It starts as soon as the broker is done:",
        run: svcat("wait", ...argumentsFor(resource), "--for", "deleted"),
      },
    ],
  };
}

async function bindingsRemain(
  resource: Subject,
  status: Status,
  reader: CachedReader,
): Promise<Cause | undefined> {
  const { kind, object } = resource;
  const bindings = visible(await dependentsOf({ ...refOf(kind, object), kind }, reader));
  const isBlocked =
    bindings === undefined
      ? status.reason === "DeprovisionBlockedByExistingCredentials"
      : bindings.length > 0;
  if (!isBlocked) return undefined;
  const allGoing = bindings?.every((binding) => isTerminating(binding.object)) ?? false;
  return {
    code: "bindings-remain",
    summary: `the deletion waits for ${bindings ? labelsFor(bindings) : "its bindings"}`,
    blockedBy: bindings,
    transient: allGoing,
    destroys: resource,
    advice: allGoing
      ? []
      : [
          abandonAdvice(resource),
          {
            say: "Unbind, and the broker deletes the service and all its data:",
            run: svcat("unbind", nameOf(object), ...inNamespace(namespaceOf(object))),
          },
        ],
  };
}
