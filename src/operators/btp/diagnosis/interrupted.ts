import { type Advice, inNamespace, svcat } from "../../../base/advice.ts";
import { namespaceOf } from "../../../k8s/objects.ts";
import { addFinalizer } from "../../../k8s/patch.ts";
import type { Cause } from "../../interface/diagnosis.ts";
import { holdsOwnFinalizer, type Subject } from "../../interface/kinds.ts";
import { labelFor, removalOf } from "../../shared/naming.ts";
import { kubectlOn } from "../../shared/objects.ts";
import { isBeingAdopted } from "../adoption/gates.ts";
import { isNotFound } from "../conditions.ts";
import { bindingKind, finalizer } from "../kinds.ts";
import { isIdHidden, serviceIdOf } from "../service-id.ts";

export function dropAdvice(subject: Subject, say: string): Advice {
  const keep = subject.kind === bindingKind ? ["--keep-secret"] : [];
  return { say, run: svcat(...removalOf(subject), "--abandon", ...keep) };
}

/** What an abandon or an adoption that was cut short leaves. The object cannot be deleted as usual then. */
export function interruption(subject: Subject): Cause | undefined {
  const { object } = subject;
  if (isIdHidden(subject)) {
    return {
      code: "abandon-interrupted",
      summary: "an abandon was interrupted, so deleting it would leave the service",
      advice: [dropAdvice(subject, "Finish the abandon; after that it can be adopted:")],
    };
  }
  if (isBeingAdopted(object)) {
    const run = svcat("adopt", labelFor(subject), ...inNamespace(namespaceOf(object)));
    return {
      code: "adoption-unfinished",
      summary: "its adoption has not finished",
      advice: [{ say: "Unless that command is still running, run it again:", run }],
    };
  }
  if (holdsOwnFinalizer(subject) || serviceIdOf(subject) === undefined || isNotFound(object))
    return undefined;
  return {
    code: "finalizer-missing",
    summary: "its finalizer is gone, as after an interrupted abandon, so deleting it would leave the service",
    advice: [
      dropAdvice(subject, "To let go of it, with a record:"),
      {
        say: "To have it deleted as usual, restore the finalizer:",
        run: kubectlOn(
          subject,
          "patch",
          "--type=json",
          "-p",
          JSON.stringify([addFinalizer(object, finalizer)]),
        ),
      },
    ],
  };
}
