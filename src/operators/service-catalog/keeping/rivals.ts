import { svcat } from "../../../base/advice.ts";
import { type Address, type KubeObject, nameOf, namespaceOf } from "../../../k8s/objects.ts";
import { argumentsFor } from "../../naming.ts";
import type { RefuseStep } from "../../steps.ts";
import type { Hidden, Survey } from "../../survey.ts";
import { instanceKind } from "../kinds.ts";
import { externalIdOf } from "../state.ts";
import { isHeld } from "./hold.ts";

/** The live instances with this ID. An undefined namespace means all of them. */
export function holdersOf(
  id: string,
  namespace: string | undefined,
  survey: Survey,
): Promise<KubeObject[] | Hidden> {
  return survey.where(instanceKind, namespace, externalIdOf, id);
}

export function isAt(object: KubeObject, address: Address): boolean {
  return nameOf(object) === address.name && namespaceOf(object) === address.namespace;
}

export function heldByAnother(rival: KubeObject): RefuseStep {
  const words = argumentsFor({ kind: instanceKind, object: rival });
  const holder = `instance ${nameOf(rival)} in namespace ${namespaceOf(rival)}`;
  if (isHeld(rival, "purge")) {
    return {
      action: "refuse",
      reason: `this service is being purged, through ${holder}; deleting that object deletes the service`,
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
    reason: `${holder} already has the ID ${externalIdOf(rival)}, and a service can have only one object`,
    advice: [{ say: "Look at it:", run: svcat("describe", ...words) }],
  };
}
