import { type Advice, svcat } from "../../base/advice.ts";
import { objectsAt, textAt } from "../../base/values.ts";
import { coreKinds, isTerminating, type KubeObject, namespaceOf } from "../../k8s/objects.ts";
import { argumentsFor } from "../naming.ts";
import type { Cause, Resource } from "../operator.ts";
import type { Survey } from "../survey.ts";
import type { Subject } from "./objects.ts";

export function retryAdvice(resource: Subject, say: string): Advice {
  return { say, run: svcat("retry", ...argumentsFor(resource)) };
}

export async function missingSecret(
  name: string | undefined,
  namespace: string | undefined,
  purpose: "parameters" | "credentials",
  survey: Survey,
): Promise<Cause | undefined> {
  if (name === undefined || (await survey.find({ kind: coreKinds.secret, namespace, name })))
    return undefined;
  return {
    code: `${purpose}-secret-missing`,
    summary: `the Secret ${name}, which should hold its ${purpose}, does not exist`,
    advice: [{ say: `Create the Secret ${name} in namespace ${namespace}.` }],
    culprit: `secret ${namespace}/${name}`,
  };
}

export async function missingParameters(object: KubeObject, survey: Survey): Promise<Cause | undefined> {
  for (const source of objectsAt(object, "spec.parametersFrom")) {
    const name = textAt(source, "secretKeyRef.name");
    const cause = await missingSecret(name, namespaceOf(object), "parameters", survey);
    if (cause) return cause;
  }
  return undefined;
}

export function deletionUnderWay(platform: string): Cause {
  return {
    code: "deletion-in-progress",
    summary: `${platform} has accepted the deletion and has not finished it`,
    advice: [{ say: `If it does not end, ask ${platform} for the state of the last operation.` }],
    transient: true,
  };
}

export function waitsForInstance(instance: Resource): Cause {
  return {
    code: "instance-not-ready",
    summary: isTerminating(instance.object) ? "its instance is being deleted" : "its instance is not ready",
    advice: [],
    transient: true,
    blockedBy: [instance],
  };
}
