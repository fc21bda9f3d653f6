// What an abandon or an adoption that was cut short leaves behind.

import { svcat } from "../../base/advice.ts";
import { annotationOf, finalizersOf, isTerminating } from "../../k8s/objects.ts";
import type { Cause } from "../interface/diagnosis.ts";
import type { Subject } from "../interface/kinds.ts";
import { removalOf } from "../shared/naming.ts";
import { kubectlOn } from "../shared/objects.ts";
import { isGated } from "./adoption/gate.ts";
import { abandoningFinalizer, adoptingKey, annotations } from "./keys.ts";
import { status } from "./status.ts";

/** Once the gate is open, any trouble that the object reports is its own. */
export function isHalfAdopted(resource: Subject): boolean {
  const { object } = resource;
  if (annotationOf(object, adoptingKey) === undefined || isTerminating(object)) return false;
  return isGated(object) || status(resource).phase === "ready";
}

export function interruptedAdoption(resource: Subject): Cause {
  return {
    code: "adoption-interrupted",
    summary: "its adoption is not finished",
    advice: [
      { say: "Run the same adopt command again to finish it." },
      {
        say: "Or drop the object, which keeps the service:",
        run: svcat(...removalOf(resource), "--abandon"),
      },
    ],
  };
}

export function leftoverAdoption(resource: Subject): Cause {
  return {
    code: "adoption-annotation-left",
    summary: "it still asks to be adopted, which makes the operator panic at the end of a deletion",
    advice: [
      { say: "Remove the annotation:", run: kubectlOn(resource, "annotate", `${annotations.adopt}-`) },
    ],
  };
}

export function interruptedAbandon(resource: Subject): Cause {
  const path = `/metadata/finalizers/${finalizersOf(resource.object).indexOf(abandoningFinalizer)}`;
  const patch = JSON.stringify([
    { op: "test", path, value: abandoningFinalizer },
    { op: "remove", path },
  ]);

  const effect = isTerminating(resource.object) ? "; the operator then deletes the service" : "";
  return {
    code: "abandon-interrupted",
    summary: `an abandon was interrupted, and its finalizer ${abandoningFinalizer} blocks any deletion`,
    advice: [
      {
        say: "Finish it, which keeps the service:",
        run: svcat(...removalOf(resource), "--abandon"),
      },
      { say: `Or call it off${effect}:`, run: kubectlOn(resource, "patch", "--type=json", "-p", patch) },
    ],
  };
}
