import { inNamespace, svcat } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import { textAt } from "../../base/values.ts";
import {
  conditionOf,
  controllerOf,
  coreKinds,
  isTerminating,
  type KubeObject,
  nameOf,
  namespaceOf,
  uidOf,
} from "../../k8s/objects.ts";
import { labelFor } from "../naming.ts";
import type { Resource } from "../operator.ts";
import { type Survey, visible } from "../survey.ts";
import { bindingKind } from "./kinds.ts";
import { secretNameOf } from "./references.ts";

/** A Secret that has the binding's Secret name, but is not the binding's. */
export interface ForeignSecret {
  name: string;
  /** Completes "belongs to …". */
  owner: string;
  /** Its owner is a binding that is being deleted itself. */
  doomed: boolean;
}

export async function foreignSecretOf(
  binding: KubeObject,
  survey: Survey,
): Promise<ForeignSecret | undefined> {
  const name = secretNameOf(binding);
  const namespace = namespaceOf(binding);
  if (name === undefined) return undefined;
  const secret = await survey.find({ kind: coreKinds.secret, namespace, name });
  const controller = secret && secret !== "hidden" ? controllerOf(secret) : undefined;
  if (secret === undefined || controller?.uid === uidOf(binding)) return undefined;

  const rivals = visible(await survey.where(bindingKind, namespace, secretNameOf, name)) ?? [];
  // Without the right to read the Secret, another binding that is ready under its name must be its owner.
  const rival = rivals.find((other) =>
    secret === "hidden"
      ? uidOf(other) !== uidOf(binding) && conditionOf(other, "Ready")?.status === "True"
      : uidOf(other) === controller?.uid,
  );
  if (rival) return { name, owner: `binding/${nameOf(rival)}`, doomed: isTerminating(rival) };
  if (secret === "hidden") return undefined;
  const owner = controller ? `${textAt(controller, "kind")} ${textAt(controller, "name")}` : "no binding";
  return { name, owner, doomed: false };
}

/** The controller starts an unbind by deleting the Secret of that name, whoever owns it. */
export async function checkDeletion(resource: Resource, survey: Survey): Promise<void> {
  const { kind, object } = resource;
  if (kind !== bindingKind || isTerminating(object)) return;
  const foreign = await foreignSecretOf(object, survey);
  if (foreign === undefined || foreign.doomed) return;
  throw new Failure(
    `unbinding ${labelFor(resource)} would delete the Secret "${foreign.name}", which belongs to ${foreign.owner}`,
    {
      advice: [
        { say: "Delete that Secret yourself first, if nothing needs it." },
        {
          say: "Otherwise an administrator can drop the binding and leave the Secret alone:",
          run: svcat("unbind", "--name", nameOf(object), ...inNamespace(namespaceOf(object)), "--abandon"),
        },
      ],
    },
  );
}
