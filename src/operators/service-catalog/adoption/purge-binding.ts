import { Failure } from "../../../base/errors.ts";
import { textAt } from "../../../base/values.ts";
import {
  conditionOf,
  isTerminating,
  type KubeObject,
  manifestOf,
  nameOf,
  namespaceOf,
} from "../../../k8s/objects.ts";
import type { Purge, PurgeRequest } from "../../interface/adoption.ts";
import type { ReadSession } from "../../interface/reader.ts";
import {
  deleteUnchanged,
  done,
  type Procedure,
  patchStatus,
  type RefuseStep,
} from "../../interface/steps.ts";
import { heldByAnother } from "../../shared/held-by-another.ts";
import { readableMessage } from "../../shared/messages.ts";
import { deleteByHandError } from "../../shared/purging.ts";
import { holding } from "../holding.ts";
import { bindingKind } from "../kinds.ts";
import { hasFinalizer, isAtRest, readyReason } from "../state.ts";
import { awaitHold, holdFor, isHeld } from "./hold.ts";

/** The controller is given a held binding with the old ID, marked as bound, to delete. */
export async function prepareBindingPurge(request: PurgeRequest, session: ReadSession): Promise<Purge> {
  const { lost, unfinished, instance, checkHolders } = request;
  const { binding_id: externalID } = lost.identity.ids;
  const label = `binding/${lost.ref.name} is not purged`;
  if (externalID === undefined) throw deleteByHandError(lost, `${label}: its record has no ID`);
  if (instance === undefined) {
    throw deleteByHandError(
      lost,
      `${label}: no instance stands for its service. Purge it together with its instance, or adopt that first`,
    );
  }
  // The last binding to go sets off a deletion that waits.
  if (isTerminating(instance) || !isAtRest(instance))
    throw new Failure(`${label}: instance/${nameOf(instance)} is not ready, or is being deleted`);
  const namespace = namespaceOf(instance) ?? "";
  if (!(await session.cluster.can({ verb: "patch", kind: bindingKind, namespace, subresource: "status" })))
    throw deleteByHandError(
      lost,
      `purging needs the right to patch servicebindings/status in namespace ${namespace}`,
    );

  const name = unfinished ? nameOf(unfinished) : `purge-${lost.uid}`;
  const ref = { kind: bindingKind, namespace, name };
  // An unbind deletes the Secret that the binding names, so it names none that exists.
  const manifest = manifestOf(
    bindingKind,
    { name, namespace },
    {
      instanceRef: { name: nameOf(instance) },
      externalID,
      secretName: name,
      parametersFrom: [holdFor("purge")],
    },
  );

  let wasThere = false;
  let verdict: RefuseStep | undefined;
  const procedure: Procedure = async (binding, reader) => {
    if (binding === undefined) {
      if (wasThere) return verdict ?? done;
      return {
        action: "create",
        does: "create a binding with the old ID",
        kind: bindingKind,
        object: manifest,
      };
    }
    const subject = { kind: bindingKind, object: binding };
    if (!isHeld(binding, "purge")) return heldByAnother(subject, externalID, holding);
    wasThere = true;
    const unbindStatus = textAt(binding, "status.unbindStatus");
    if (unbindStatus === "Failed")
      return {
        action: "refuse",
        reason: `the broker did not revoke the credentials${unbindErrorSuffix(binding)}`,
      };
    if (isTerminating(binding))
      return { action: "wait", for: `the broker to revoke the credentials${unbindErrorSuffix(binding)}` };
    if (unbindStatus === "Required" || !hasFinalizer(binding)) return deleteUnchanged(subject);
    const pending = awaitHold(binding);
    if (pending !== undefined) return pending;
    // Unmarked, it goes with no call to the broker.
    verdict = await checkHolders(ref, reader);
    if (verdict) return deleteUnchanged(subject);
    return patchStatus(bindingKind, binding, "mark it as bound", [
      { op: "add", path: "/status/unbindStatus", value: "Required" },
    ]);
  };
  return {
    ref,
    procedure,
    confirms: (binding) => isHeld(binding, "purge") && readyReason(binding) === "UnboundSuccessfully",
  };
}

function unbindErrorSuffix(binding: KubeObject): string {
  const ready = conditionOf(binding, "Ready");
  return ready?.reason === "UnbindCallFailed" && ready.message ? `: ${readableMessage(ready.message)}` : "";
}
