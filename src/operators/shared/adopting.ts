import { svcat } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import { type JsonObject, objectAt } from "../../base/values.ts";
import {
  annotationOf,
  isTerminating,
  type KubeObject,
  manifestOf,
  type ObjectRef,
} from "../../k8s/objects.ts";
import { type AdoptionRequest, adoptedKey } from "../interface/adoption.ts";
import type { ServiceKind, Subject } from "../interface/kinds.ts";
import type { CachedReader } from "../interface/reader.ts";
import type { Status } from "../interface/status.ts";
import { done, type Procedure, type RefuseStep, type Step } from "../interface/steps.ts";
import { argumentsFor } from "./naming.ts";

/** The service is taken as it is, so another plan in the object would only be untrue. */
export function refuseAnotherPlan({ lost, className, planName }: AdoptionRequest): void {
  if (lost === undefined) return;
  const was = lost.identity;
  if ((className ?? was.className) === was.className && (planName ?? was.planName) === was.planName) return;
  throw new Failure("this operator cannot move a service to another class or plan while adopting it", {
    advice: [{ say: "Leave out --class and --plan." }],
  });
}

/** These describe the object that was, not its service. */
const bygoneAnnotation =
  /^(kubectl-svcat\/(?!issued-at$)|kubectl\.kubernetes\.io\/last-applied-configuration$)/;

/** A new object, marked as adopted. An annotation given as undefined is not carried over. */
export function adoptedManifest(
  { kind, namespace, name }: ObjectRef,
  former: KubeObject | undefined,
  spec: JsonObject,
  annotations: Record<string, string | undefined> = {},
): KubeObject {
  const carried = Object.entries(objectAt(former, "metadata.annotations") ?? {}).filter(
    ([key]) => !bygoneAnnotation.test(key),
  );
  const metadata = {
    name,
    namespace,
    labels: objectAt(former, "metadata.labels"),
    annotations: { ...Object.fromEntries(carried), ...annotations, [adoptedKey]: "true" },
  };
  return manifestOf(kind, metadata, spec);
}

interface Readoption {
  kind: ServiceKind;
  manifest: KubeObject;
  expectedId: string | undefined;
  idOf(subject: Subject): string | undefined;
  status(subject: Subject): Status;
  /** What is left to write once the object exists. */
  tidy?(subject: Subject, reader: CachedReader): Step | undefined | Promise<Step | undefined>;
}

/** These operators find the service by name, so whether they found the right one shows only afterwards. */
export function createAndVerify({ kind, manifest, expectedId, idOf, status, tidy }: Readoption): Procedure {
  return async (object, reader) => {
    if (!object) return { action: "create", does: "create the object", kind, object: manifest };
    const subject = { kind, object };
    if (annotationOf(object, adoptedKey) !== "true" || isTerminating(object)) {
      return nameTaken;
    }
    const tidying = await tidy?.(subject, reader);
    if (tidying) return tidying;

    const id = idOf(subject);
    if (id !== undefined && expectedId !== undefined && id !== expectedId) {
      const say =
        "Check which service that is before you deprovision it: it may hold data that someone needs:";
      return {
        action: "refuse",
        reason: `the operator has tied the object to ${id}, not to ${expectedId}`,
        advice: [{ say, run: svcat("describe", ...argumentsFor(subject)) }],
      };
    }
    return untilTakenUp(status(subject)) ?? done;
  };
}

export const nameTaken: RefuseStep = { action: "refuse", reason: "another object already has that name" };

/** Undefined once the adopted object is ready. */
export function untilTakenUp({ phase, reason, message = reason }: Status): Step | undefined {
  if (phase === "ready") return undefined;
  return phase === "failed"
    ? { action: "refuse", reason: `the operator has given up: ${message}` }
    : { action: "wait", for: `the operator to take it up (${message})` };
}
