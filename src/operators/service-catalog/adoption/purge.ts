import { svcat } from "../../../base/advice.ts";
import { textAt } from "../../../base/values.ts";
import { isActive, plansOf } from "../../../catalog/entries.ts";
import { isTerminating, type KubeObject, nameOf, namespaceOf } from "../../../k8s/objects.ts";
import { adoptedKey, type Purge, type PurgeRequest } from "../../interface/adoption.ts";
import type { CachedReader, ReadSession } from "../../interface/reader.ts";
import { deleteUnchanged, done, type Procedure, type RefuseStep, type Step } from "../../interface/steps.ts";
import { isOpenNamespace } from "../../shared/finding.ts";
import { heldByAnother } from "../../shared/held-by-another.ts";
import { argumentsFor } from "../../shared/naming.ts";
import { deleteByHandError } from "../../shared/purging.ts";
import { holding } from "../holding.ts";
import { instanceKind } from "../kinds.ts";
import { externalIdOf, hasFinalizer, readyReason, withBrokerMessage } from "../state.ts";
import { withdraw } from "./adoption-steps.ts";
import { isHeld, marking } from "./hold.ts";
import { heldManifest, planProperties } from "./manifest.ts";
import { activePlanOf, brokerMismatch, findClassOf, requireWorkingBroker, selectionOf } from "./offering.ts";

// Only the controller has the broker's credentials. It is given a held instance with the old ID, marked as
// provisioned, to delete.

export async function prepareInstancePurge(request: PurgeRequest, session: ReadSession): Promise<Purge> {
  const { lost, unfinished, checkHolders } = request;
  const { instance_id: externalId, plan_id: planId } = lost.identity.ids;
  if (lost.ref.kind !== instanceKind || externalId === undefined) {
    throw deleteByHandError(
      lost,
      `only an instance or a binding can be purged, and this was a ${lost.ref.kind.noun}`,
    );
  }
  const reader = session.cachedReader();
  const home = lost.ref.namespace;
  const namespace = unfinished
    ? namespaceOf(unfinished)
    : (await isOpenNamespace(home, reader))
      ? home
      : "default";
  const name = unfinished ? nameOf(unfinished) : `purge-${lost.uid}`;
  const ref = { kind: instanceKind, namespace, name };
  const found = await findClassOf(lost, session, { namespace });
  // Another broker would answer that it has no such service, which reads as a confirmation.
  const mismatch = brokerMismatch(lost, found.class, await requireWorkingBroker(found.class, reader));
  if (mismatch !== undefined) throw deleteByHandError(lost, mismatch);
  if (lost.identity.broker === undefined) {
    session.reporter.warn(
      `the record does not name the service's broker; check that it is ${found.class.broker}, which now offers its class`,
    );
  }
  // The deletion names the plan in the status, so any plan of the class will do for the spec.
  const plan = activePlanOf(lost, found) ?? plansOf(found.catalog.plans, found.class).find(isActive);
  if (plan === undefined)
    throw deleteByHandError(lost, `class ${found.class.name} has no plan left to purge it through`);
  if (!(await session.cluster.can({ verb: "patch", kind: instanceKind, namespace, subresource: "status" }))) {
    throw deleteByHandError(
      lost,
      `purging needs the right to patch serviceinstances/status in namespace ${namespace}`,
    );
  }

  const selection = selectionOf(found, plan);
  const manifest = heldManifest({
    purpose: "purge",
    ref,
    externalId,
    selection,
    annotations: { [adoptedKey]: "true" },
  });
  const mark = marking(planProperties(selection, { id: planId, name: lost.identity.planName }));
  return {
    ref,
    procedure: purgeSteps(manifest, mark, (present) => checkHolders(ref, present)),
    confirms: (instance) =>
      isHeld(instance, "purge") && readyReason(instance) === "DeprovisionedSuccessfully",
  };
}

function awaitBroker(instance: KubeObject): Step {
  if (textAt(instance, "status.deprovisionStatus") !== "Failed") {
    return { action: "wait", for: withBrokerMessage("the broker to delete the service", instance) };
  }
  return {
    action: "refuse",
    reason: withBrokerMessage("the broker did not delete the service, and the controller gave up", instance),
    advice: [
      {
        say: "Mend the cause, start the deletion again, and then purge once more to close the record:",
        run: svcat("retry", ...argumentsFor({ kind: instanceKind, object: instance })),
      },
    ],
  };
}

function purgeSteps(
  manifest: KubeObject,
  mark: ReturnType<typeof marking>,
  checkHolders: (reader: CachedReader) => Promise<RefuseStep | undefined>,
): Procedure {
  let wasThere = false;
  /** Said once our object is withdrawn. */
  let verdict: RefuseStep | undefined;
  return async (instance, reader) => {
    if (instance === undefined) {
      if (wasThere) return verdict ?? done;
      return {
        action: "create",
        does: "create an instance with the service's ID",
        kind: instanceKind,
        object: manifest,
      };
    }
    if (!isHeld(instance, "purge"))
      return heldByAnother({ kind: instanceKind, object: instance }, externalIdOf(instance), holding);
    wasThere = true;
    if (verdict !== undefined || !hasFinalizer(instance)) return withdraw(instance);
    if (isTerminating(instance)) return awaitBroker(instance);
    const pending = mark(instance, reader.now);
    if (pending !== undefined) return pending;
    // An adoption may have begun since the first look.
    verdict = await checkHolders(reader);
    return verdict ? withdraw(instance) : deleteUnchanged({ kind: instanceKind, object: instance });
  };
}
