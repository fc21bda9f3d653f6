import { kubectl } from "../../base/advice.ts";
import { textAt } from "../../base/values.ts";
import { coreKinds, isTerminating, labelOf, namespaceOf, type ObjectRef } from "../../k8s/objects.ts";
import type { Cause } from "../interface/diagnosis.ts";
import type { Subject } from "../interface/kinds.ts";
import { type CachedReader, visible } from "../interface/reader.ts";

export const operatorLabel = "rabbitmq.com/topology-operator";

/** The operator's cache, and so its webhook, holds only the Secrets that have its label. */
export async function secretTrouble(ref: ObjectRef, reader: CachedReader): Promise<Cause | undefined> {
  const { name, namespace = "" } = ref;
  const secret = await reader.find(ref);
  if (secret === "forbidden" || (secret && labelOf(secret, operatorLabel) === "true")) return undefined;
  const culprit = `Secret ${namespace}/${name}`;
  const label = `${operatorLabel}=true`;
  if (secret) {
    return {
      code: "secret-unlabelled",
      summary: `the operator cannot see the ${culprit}, which lacks the label ${label}`,
      advice: [
        { say: "Label it:", run: kubectl("label", "secret", name, "-n", namespace, "--overwrite", label) },
      ],
      culprit,
    };
  }
  const home = visible(await reader.find({ kind: coreKinds.namespace, name: namespace }));
  const say =
    home && isTerminating(home)
      ? `It cannot be created again, with its label ${label}, because its namespace is being deleted.`
      : `Create the ${culprit}, with the label ${label}.`;
  return {
    code: "credentials-secret-missing",
    summary: `the ${culprit} does not exist`,
    advice: [{ say }],
    culprit,
  };
}

/** Without the Secret that its spec names, the webhook denies every write, the removal of the finalizer included. */
export async function ownSecretTrouble(
  { object }: Subject,
  reader: CachedReader,
): Promise<Cause | undefined> {
  const name =
    textAt(object, "spec.uriSecret.name") ??
    textAt(object, "spec.upstreamSecret.name") ??
    // The webhook makes an exception for a user that is being deleted.
    (isTerminating(object) ? undefined : textAt(object, "spec.importCredentialsSecret.name"));
  if (!name) return undefined;
  const trouble = await secretTrouble(
    { kind: coreKinds.secret, namespace: namespaceOf(object), name },
    reader,
  );
  return (
    trouble && { ...trouble, summary: `${trouble.summary}, so its webhook denies every change to the object` }
  );
}
