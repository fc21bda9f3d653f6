import { conditionOf } from "../../../k8s/objects.ts";
import type { Cause } from "../../interface/diagnosis.ts";
import type { Subject } from "../../interface/kinds.ts";
import { type CachedReader, visible } from "../../interface/reader.ts";
import { mendAsReported } from "../../shared/causes.ts";
import { removalAdvice, retryAdvice } from "../../shared/naming.ts";
import { accessSecret, namedAccessSecretOf } from "../api/credentials.ts";
import { isAtRest } from "../conditions.ts";
import { instanceKind } from "../kinds.ts";
import { findInstance } from "../references.ts";
import { rotationCondition } from "../rotated-out.ts";
import { status } from "../status.ts";
import { dropAdvice } from "./interrupted.ts";

/** A binding uses its instance's access. */
export async function noAccess(subject: Subject, reader: CachedReader): Promise<Cause> {
  const { kind, object } = subject;
  const named = namedAccessSecretOf(
    kind === instanceKind ? object : visible(await findInstance(object, reader)),
  );
  const say =
    named === undefined
      ? `Check the Secret ${accessSecret} that applies to the instance's namespace.`
      : `Check the Secret ${named} in the operator's management namespace.`;
  const wake = isAtRest(object)
    ? [retryAdvice(subject, "Once that is mended, have the operator look again:")]
    : [];
  return {
    code: "no-access",
    summary: "the operator cannot get at Service Manager",
    advice: [{ say }, ...wake],
  };
}

export function rotationFailing(words: string | undefined): Cause {
  const summary = "the rotation of its credentials fails, and the old ones stay in use";
  return { code: "rotation-failing", summary, words, advice: [mendAsReported] };
}

export async function failure(subject: Subject, reader: CachedReader): Promise<Cause> {
  const { phase, reason, message } = status(subject);
  const destroys = subject.kind === instanceKind ? subject : undefined;
  switch (reason) {
    case "Failed":
      return noAccess(subject, reader);
    case "ShareFailed":
    case "ShareNotSupported":
      return sharingFailed("share", "Only some plans can be shared. If this one cannot, remove spec.shared.");
    case "UnShareFailed":
      return sharingFailed(
        "stop sharing",
        "Delete the instances that refer to it, or set spec.shared back to true.",
      );
    case "UpdateDropped":
      return {
        code: "update-dropped",
        summary: "Service Manager was too busy to take the update, and the operator does not repeat it",
        advice: [retryAdvice(subject, "Send it again:")],
      };
    case "NotFound":
      return {
        code: "service-gone",
        summary: "it is gone from Service Manager, or its access Secret now opens another subaccount",
        advice: [
          dropAdvice(subject, "If the Secret has changed, put it back, abandon the object, and adopt it:"),
          removalAdvice(subject, "Delete the object if the service is gone, then create it anew:"),
        ],
        destroys,
      };
  }
  if (phase === "retrying") {
    if (conditionOf(subject.object, rotationCondition)) return rotationFailing(message);
    return {
      code: "operation-failing",
      summary: "the operation fails, and the operator keeps trying at growing intervals",
      advice: [mendAsReported],
    };
  }
  if (reason === "UpdateFailed") {
    return {
      code: "update-failed",
      summary:
        "the last update failed, and the operator does not repeat it, so its plan and parameters may not be in force",
      advice: [retryAdvice(subject, "Once the cause is mended, send it again:")],
    };
  }
  if (reason === "DeleteFailed") {
    return {
      code: "deletion-inherited",
      summary: "the operator found it by its name, with a deletion that had failed",
      advice: [dropAdvice(subject, "To keep it, abandon the object, and adopt it:")],
    };
  }
  return {
    code: "service-failed",
    summary: "it has failed in Service Manager, and the operator does not create it again",
    advice: [removalAdvice(subject, "Delete the object and whatever it holds, then create it anew:")],
    destroys,
  };
}

function sharingFailed(verb: string, say: string): Cause {
  return { code: "sharing-failed", summary: `Service Manager refuses to ${verb} it`, advice: [{ say }] };
}
