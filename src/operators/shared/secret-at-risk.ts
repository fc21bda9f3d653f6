import { svcat } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import { textAt } from "../../base/values.ts";
import { controllerOf, type KubeObject, nameOf } from "../../k8s/objects.ts";
import type { Subject } from "../interface/kinds.ts";
import { labelFor, removalOf } from "./naming.ts";

/** Unbinding deletes the Secret of the binding's Secret name, and this one is somebody else's. */
export class SecretAtRisk extends Failure {
  /** Once its owner is being deleted too, the Secret is no loss. */
  readonly ownerUid: string | undefined;

  constructor(binding: Subject, { name, owner, ownerUid }: ForeignSecret) {
    super(`unbinding ${labelFor(binding)} would delete the Secret "${name}", which belongs to ${owner}`, {
      advice: [
        { say: "Delete that Secret yourself first, if nothing needs it." },
        {
          say: "Otherwise an administrator can drop the binding and leave the Secret alone:",
          run: svcat(...removalOf(binding), "--abandon"),
        },
      ],
    });
    this.ownerUid = ownerUid;
  }
}

/** A Secret that has a binding's Secret name, but is not the binding's. */
export interface ForeignSecret {
  name: string;
  /** Completes "belongs to …". */
  owner: string;
  ownerUid: string | undefined;
}

export function asForeign(secret: KubeObject): ForeignSecret {
  const controller = controllerOf(secret);
  const owner = controller ? `${textAt(controller, "kind")} ${textAt(controller, "name")}` : "no binding";
  return { name: nameOf(secret), owner, ownerUid: textAt(controller, "uid") };
}
