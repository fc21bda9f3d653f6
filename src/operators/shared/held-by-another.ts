import { svcat } from "../../base/advice.ts";
import { nameOf, namespaceOf } from "../../k8s/objects.ts";
import type { Holding } from "../interface/holders.ts";
import type { Subject } from "../interface/kinds.ts";
import type { RefuseStep } from "../interface/steps.ts";
import { argumentsFor } from "./naming.ts";

/** Why no further object may have this ID. */
export function heldByAnother(holder: Subject, id: string | undefined, holding: Holding): RefuseStep {
  const { kind, object } = holder;
  const words = argumentsFor(holder);
  const label = `${kind.noun} ${nameOf(object)} in namespace ${namespaceOf(object)}`;
  if (holding.isPurging?.(holder)) {
    return {
      action: "refuse",
      reason: `this service is being purged, through ${label}; deleting that object deletes the service`,
      advice: [
        {
          say: "To call the purge off, if it is not too late:",
          run: svcat("deprovision", ...words, "--abandon"),
        },
      ],
    };
  }
  return {
    action: "refuse",
    reason: holding.isShareable
      ? `${label} declares it too`
      : `${label} already has the ID ${id}, and a service can have only one object`,
    advice: [{ say: "Look at it:", run: svcat("describe", ...words) }],
  };
}
