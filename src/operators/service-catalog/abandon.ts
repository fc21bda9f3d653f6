import { isTrueAt, objectsAt, textAt } from "../../base/values.ts";
import { finalizersOf, isTerminating, type KubeObject, nameOf, uidOf } from "../../k8s/objects.ts";
import { type PatchOperation, removeFields, removeFinalizers, sameObject } from "../../k8s/patch.ts";
import type { Subject } from "../interface/kinds.ts";
import { type CachedReader, visible } from "../interface/reader.ts";
import {
  type ClusterWrite,
  deleteUnchanged,
  done,
  patchStatus,
  patchStep,
  patchUnchanged,
  type Step,
} from "../interface/steps.ts";
import { labelFor } from "../shared/naming.ts";
import { clusterScope, finalizer, group, instanceKind } from "./kinds.ts";
import { classOf } from "./references.ts";
import { hasFinalizer, isMitigating } from "./state.ts";
import { statusOf } from "./status.ts";

const classRef = "spec.clusterServiceClassRef";
const operationFields = ["currentOperation", "operationStartTime", "inProgressProperties", "lastOperation"];
/** The garbage collector holds an object by this finalizer while it releases the dependents. */
const orphaning = "orphan";

/** The finalizer goes first, always: a deletion with it in place reaches the broker within milliseconds. */
export async function nextAbandonStep(resource: Subject, reader: CachedReader): Promise<Step> {
  const { kind, object } = resource;
  if (kind === clusterScope.broker) return abandonClusterBroker(resource, reader);
  if (!hasFinalizer(object)) return isTerminating(object) ? done : deleteUnchanged(resource);

  const plain = removeFinalizer(resource);
  if (kind !== instanceKind || textAt(object, `${classRef}.name`) === undefined) return plain;
  const serviceClass = await classOf(object, reader);
  if (serviceClass === undefined) return removeFinalizerWithoutClass(object);
  if (serviceClass !== "forbidden") return plain;
  return {
    ...plain,
    ifDenied: { by: `validating.${instanceKind.plural}.${group}`, take: removeFinalizerWithoutClass(object) },
  };
}

/** Abandoning sends the broker nothing, so it cannot call off what the broker was sent before. */
export function cautionsFor(resource: Subject): string[] {
  const { kind, object } = resource;
  const wasAsked =
    (textAt(object, "status.currentOperation") === "Deprovision" && statusOf(resource).phase === "working") ||
    (isMitigating(object) && hasFinalizer(object));
  if (kind !== instanceKind || !wasAsked) return [];
  return [
    `the broker was already asked to delete ${labelFor(resource)} and may still do so: abandoning does not call that off`,
  ];
}

function removeFinalizer({ kind, object }: Subject): Extract<ClusterWrite, { action: "patch" }> {
  return patchStep(kind, object, "remove the finalizer", [
    sameObject(object),
    ...removeFinalizers(object, finalizer),
  ]);
}

/**
 * Once the class is gone, the webhook refuses every update that still refers to it, and one that drops the
 * reference while an operation is recorded. The reference and the finalizer must go in one patch, and
 * `asyncOpInProgress` before them: either slip crashes the controller.
 */
function removeFinalizerWithoutClass(instance: KubeObject): ClusterWrite {
  const forgetOperation: PatchOperation[] = removeFields(
    instance,
    ...operationFields.map((field) => `status.${field}`),
  );
  if (isTrueAt(instance, "status.asyncOpInProgress")) {
    forgetOperation.push({ op: "replace", path: "/status/asyncOpInProgress", value: false });
  }
  if (forgetOperation.length > 0) {
    return patchStatus(instanceKind, instance, "clear the recorded operation", forgetOperation);
  }
  return patchUnchanged(
    instanceKind,
    instance,
    "remove the finalizer and the reference to the missing class",
    [...removeFinalizers(instance, finalizer), ...removeFields(instance, classRef)],
  );
}

/** Its classes and plans are left behind, because without them its instances could not even be annotated. */
async function abandonClusterBroker(resource: Subject, reader: CachedReader): Promise<Step> {
  const { object } = resource;
  const finalizers = finalizersOf(object);
  const keepCatalog = deleteUnchanged(resource, "Orphan");
  if (!finalizers.includes(finalizer)) {
    if (!isTerminating(object)) return keepCatalog;
    return finalizers.includes(orphaning)
      ? {
          action: "wait",
          for: `the garbage collector to release the classes of ${nameOf(object)}`,
          ifSilent: { action: "done" },
        }
      : done;
  }
  if (!isTerminating(object) || finalizers.includes(orphaning)) return removeFinalizer(resource);
  const classes = visible(await reader.all(clusterScope.class, undefined)) ?? [];
  const ownsAny = classes.some((entry) =>
    objectsAt(entry, "metadata.ownerReferences").some(({ uid }) => uid === uidOf(object)),
  );
  return ownsAny ? keepCatalog : removeFinalizer(resource);
}
