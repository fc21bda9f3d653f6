import { svcat } from "../../../base/advice.ts";
import type { JsonObject } from "../../../base/values.ts";
import { annotationOf, isTerminating, type KubeObject, nameOf } from "../../../k8s/objects.ts";
import { removeFinalizers } from "../../../k8s/patch.ts";
import { adoptedKey } from "../../interface/adoption.ts";
import type { CachedReader } from "../../interface/reader.ts";
import {
  coolingOff,
  deleteUnchanged,
  done,
  type Procedure,
  patchUnchanged,
  type RefuseStep,
  type Step,
} from "../../interface/steps.ts";
import { heldByAnother } from "../../shared/held-by-another.ts";
import { argumentsFor } from "../../shared/naming.ts";
import { holding } from "../holding.ts";
import { finalizer, instanceKind } from "../kinds.ts";
import {
  externalIdOf,
  hasFailed,
  hasFinalizer,
  isMitigating,
  isProvisionRejected,
  lastSuccess,
  withBrokerMessage,
} from "../state.ts";
import { awaitHold, isHeld, marking, removeHold } from "./hold.ts";

export interface AdoptionPlan {
  manifest: KubeObject;
  /** The status to mark it with. Without one, the broker gets a provision. */
  properties: JsonObject | undefined;
  checkHolders(reader: CachedReader): Promise<RefuseStep | undefined>;
}

function dropFinalizer(instance: KubeObject): Step {
  const patch = removeFinalizers(instance, finalizer);
  return patchUnchanged(instanceKind, instance, "remove the finalizer", patch);
}

/** Takes away an object of ours without a word to the broker. */
export function withdraw(instance: KubeObject): Step {
  if (hasFinalizer(instance)) return dropFinalizer(instance);
  if (isTerminating(instance)) return { action: "wait", for: "other finalizers to let it go" };
  return deleteUnchanged({ kind: instanceKind, object: instance });
}

function isOurs(instance: KubeObject, manifest: KubeObject): boolean {
  return (
    externalIdOf(instance) === externalIdOf(manifest) &&
    (isHeld(instance, "adopt") || (annotationOf(instance, adoptedKey) === "true" && !hasFinalizer(instance)))
  );
}

function refuseExisting(instance: KubeObject, manifest: KubeObject): RefuseStep {
  const id = externalIdOf(manifest);
  if (externalIdOf(instance) === id)
    return heldByAnother({ kind: instanceKind, object: instance }, id, holding);
  return {
    action: "refuse",
    reason: `there is already an instance named ${nameOf(instance)}, for another service`,
    advice: [
      { say: "Adopt under another name with --name, or into another namespace." },
      {
        say: "Look at the one that is there:",
        run: svcat("describe", ...argumentsFor({ kind: instanceKind, object: instance })),
      },
    ],
  };
}

/**
 * Create it held, remove the finalizer, mark it as provisioned, remove the hold. The finalizer goes first: until
 * then the status says that there is nothing to deprovision, and from then on the controller cannot. So no state
 * that a killed run leaves behind lets anything delete the service.
 */
export function adoptionSteps({ manifest, properties, checkHolders }: AdoptionPlan): Procedure {
  const mark = properties === undefined ? awaitHold : marking(properties);
  let isUnderWay = false;
  let isNameJustFreed = false;
  /** Said once our object is withdrawn. */
  let verdict: RefuseStep | undefined;

  const begin = async (reader: CachedReader): Promise<Step> => {
    if (isUnderWay)
      return verdict ?? { action: "refuse", reason: "the instance was deleted during its adoption" };
    if (isNameJustFreed) {
      isNameJustFreed = false;
      return { action: "wait", for: "the controller to forget the failed attempt", atMost: coolingOff };
    }
    const refusal = await checkHolders(reader);
    if (refusal) return refusal;
    return {
      action: "create",
      does: "create it, held back from the broker",
      kind: instanceKind,
      object: manifest,
    };
  };

  const liftHold = async (instance: KubeObject, reader: CachedReader): Promise<Step> => {
    if (hasFinalizer(instance)) return dropFinalizer(instance);
    const pending = mark(instance, reader.now);
    if (pending !== undefined) return pending;
    verdict = await checkHolders(reader);
    if (verdict === undefined) {
      return patchUnchanged(instanceKind, instance, "release it to the broker", [removeHold(instance)]);
    }
    return withdraw(instance);
  };

  return (instance, reader) => {
    if (instance === undefined) return begin(reader);
    if (!isOurs(instance, manifest)) return refuseExisting(instance, manifest);
    if (verdict !== undefined || isTerminating(instance)) return withdraw(instance);
    if (isHeld(instance, "adopt")) {
      isUnderWay = true;
      return liftHold(instance, reader);
    }
    if (lastSuccess(instance) > 0) return done;
    if (!hasFailed(instance) && !isMitigating(instance) && !isProvisionRejected(instance)) {
      isUnderWay = true;
      return { action: "wait", for: withBrokerMessage("the broker to accept it", instance) };
    }
    // Left in place, it would delete the service if its finalizer ever came back. One from an earlier run is redone.
    if (isUnderWay) {
      verdict = {
        action: "refuse",
        reason: withBrokerMessage("the broker did not accept the adoption", instance),
        advice: [
          {
            say: "The object was removed again, and the service is untouched. Mend the cause and run this again.",
          },
        ],
      };
    }
    isNameJustFreed = true;
    return withdraw(instance);
  };
}
