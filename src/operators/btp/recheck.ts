// Has the operator look for a service just before its deletion, so that the status can be believed.

import { second } from "../../base/duration.ts";
import { isTrueAt, textAt } from "../../base/values.ts";
import { annotationOf, type KubeObject, refOf, resourceVersionOf } from "../../k8s/objects.ts";
import type { Subject } from "../interface/kinds.ts";
import type { ReadSession } from "../interface/reader.ts";
import { done, type Procedure, patchAnnotations, type Step } from "../interface/steps.ts";
import {
  describesLatestRequest,
  isAtRest,
  isNotFound,
  mayPatchStatus,
  outdatedConditions,
  statusStep,
} from "./conditions.ts";
import { instanceKind } from "./kinds.ts";

const recheckedKey = "kubectl-svcat/rechecked";

export const longestRecheck = 3 * second;

/** A write that sets off a pass, which begins by looking the ID up. */
interface Probe {
  send(subject: Subject): Step;
  isPending(object: KubeObject): boolean;
}

const instanceProbe: Probe = {
  send: (subject) => statusStep(subject, "have the operator look for it", { hashedSpec: undefined }),
  isPending: (object) => textAt(object, "status.hashedSpec") === undefined,
};

const bindingProbe: Probe = {
  send: (subject) =>
    statusStep(subject, "have the operator look for it", { conditions: outdatedConditions(subject.object) }),
  isPending: (object) => !describesLatestRequest(object),
};

/** This needs no right to the status, but the operator answers only if the service is missing. */
function annotationProbe(stamp: string): Probe {
  return {
    send: ({ kind, object }) =>
      patchAnnotations(kind, object, "have the operator look for it", { [recheckedKey]: stamp }),
    isPending: (object) => annotationOf(object, recheckedKey) === stamp,
  };
}

/** Any pass may begin a rotation that is due, which must not meet the deletion. */
export function canRecheck(object: KubeObject): boolean {
  return isAtRest(object) && !isTrueAt(object, "spec.credentialsRotationPolicy.enabled");
}

/** Left to itself, the operator looks for a service once in ten hours. */
export async function recheck({ kind, object: shown }: Subject, session: ReadSession): Promise<Procedure> {
  if (!canRecheck(shown)) return () => done;
  const ref = refOf(kind, shown);
  const statusProbe = kind === instanceKind ? instanceProbe : bindingProbe;
  const probe = (await mayPatchStatus(session, ref))
    ? statusProbe
    : annotationProbe(resourceVersionOf(shown));
  const holds = (object: KubeObject | undefined): boolean =>
    object === undefined || isNotFound(object) || !probe.isPending(object);
  let hasWaited = false;
  return (object) => {
    if (object === undefined || hasWaited) return done;
    if (!probe.isPending(object)) return isAtRest(object) ? probe.send({ kind, object }) : done;
    hasWaited = true;
    return {
      action: "wait",
      for: "the operator to look for it",
      atMost: longestRecheck,
      until: { ref, holds },
    };
  };
}
