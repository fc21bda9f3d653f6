// A User that `bind` did not make has one password, in the Secret that the operator generated.

import { annotationOf, coreKinds, isTerminating, namespaceOf } from "../../k8s/objects.ts";
import { setAnnotations } from "../../k8s/patch.ts";
import { visible } from "../interface/reader.ts";
import { issuedAtKey, type RotationPlan, type RotationRequest } from "../interface/rotation.ts";
import { done, type Procedure, patchStatus, patchUnchanged } from "../interface/steps.ts";
import { rightsTo } from "../shared/rotating.ts";
import { userKind } from "./kinds.ts";
import { newPassword } from "./login.ts";
import { facts } from "./status.ts";
import { untilReady } from "./until-ready.ts";

export function preparePasswordRotation({ binding: shown, state }: RotationRequest): RotationPlan {
  const namespace = namespaceOf(shown.object);
  const ref = { kind: coreKinds.secret, namespace, name: facts(shown).secretName ?? "" };
  const runId = crypto.randomUUID();
  let isCleared = false;
  const install: Procedure = async (user, reader) => {
    const secret = visible(await reader.find(ref));
    if (!user || !secret || isTerminating(user))
      return { action: "refuse", reason: "the user or its Secret has just been deleted" };
    if (annotationOf(secret, issuedAtKey) !== state.at) {
      return patchUnchanged(ref.kind, secret, "put a new password in the Secret", [
        ...setAnnotations(secret, { [issuedAtKey]: state.at }),
        { op: "add", path: "/stringData", value: { password: newPassword() } },
      ]);
    }
    // A new password changes nothing in the status. So Ready is taken away, and its return shows a pass.
    const waiting = untilReady(userKind, user, runId);
    if (waiting || isCleared) {
      isCleared = true;
      return waiting ?? done;
    }
    return patchStatus(userKind, user, "clear its conditions", [
      { op: "add", path: "/status/conditions", value: [] },
    ]);
  };
  return {
    install,
    noOverlap: "a RabbitMQ user has one password, so the old and the new cannot overlap",
    rights: [
      ...rightsTo(["get", "patch"], coreKinds.secret, namespace),
      { verb: "patch", kind: userKind, namespace, subresource: "status" },
    ],
  };
}
