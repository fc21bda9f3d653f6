import type { Advice } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import { objectsAt, textAt } from "../../base/values.ts";
import {
  controllerOf,
  coreKinds,
  isTerminating,
  type KubeObject,
  namespaceOf,
  uidOf,
} from "../../k8s/objects.ts";
import type { Cause } from "../interface/diagnosis.ts";
import type { Subject } from "../interface/kinds.ts";
import { type CachedReader, visible } from "../interface/reader.ts";
import { labelFor } from "./naming.ts";
import { asForeign, SecretAtRisk } from "./secret-at-risk.ts";

export const mendAsReported: Advice = { say: "Mend what the message names; the operator then carries on." };

export async function missingSecret(
  name: string | undefined,
  namespace: string | undefined,
  purpose: "parameters" | "credentials",
  reader: CachedReader,
): Promise<Cause | undefined> {
  if (name === undefined || namespace === undefined) return undefined;
  if (await reader.find({ kind: coreKinds.secret, namespace, name })) return undefined;
  return {
    code: `${purpose}-secret-missing`,
    summary: `the Secret ${name}, which should hold its ${purpose}, does not exist`,
    advice: [{ say: `Create the Secret ${name} in namespace ${namespace}.` }],
    culprit: `secret ${namespace}/${name}`,
  };
}

export async function missingParameters(
  object: KubeObject,
  reader: CachedReader,
): Promise<Cause | undefined> {
  for (const source of objectsAt(object, "spec.parametersFrom")) {
    const name = textAt(source, "secretKeyRef.name");
    const cause = await missingSecret(name, namespaceOf(object), "parameters", reader);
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

export function waitsForInstance(instance: Subject): Cause {
  return {
    code: "instance-not-ready",
    summary: isTerminating(instance.object) ? "its instance is being deleted" : "its instance is not ready",
    advice: [],
    transient: true,
    blockedBy: [instance],
  };
}

/** Unbinding deletes the Secret of the binding's Secret name, whoever owns it. */
export async function refuseToDeleteOthersSecret(
  binding: Subject,
  name: string | undefined,
  reader: CachedReader,
): Promise<void> {
  const { object } = binding;
  if (name === undefined || isTerminating(object)) return;
  const secret = visible(await reader.find({ kind: coreKinds.secret, namespace: namespaceOf(object), name }));
  if (secret && controllerOf(secret)?.uid !== uidOf(object))
    throw new SecretAtRisk(binding, asForeign(secret));
}

export function refusalFor(subject: Subject, { summary, advice }: Cause): Failure {
  return new Failure(`${labelFor(subject)}: ${summary}`, { advice });
}

/** An object stays ready when its Secret is deleted, and on some operators when it could not be written. */
export async function missingGeneratedSecret(
  { object }: Subject,
  name: string | undefined,
  reader: CachedReader,
  advice: Advice[],
  namespace = namespaceOf(object),
): Promise<Cause | undefined> {
  if (name === undefined) return undefined;
  if (await reader.find({ kind: coreKinds.secret, namespace, name })) return undefined;
  return {
    code: "secret-missing",
    summary: `its Secret "${name}" does not exist, so pods that need it cannot start`,
    advice,
  };
}
