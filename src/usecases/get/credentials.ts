import { inNamespace, kubectl } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import { objectAt, textAt } from "../../base/values.ts";
import { doctorAdvice } from "../../engine/diagnose.ts";
import { requireResource } from "../../engine/locate.ts";
import { secretOf } from "../../engine/relatives.ts";
import type { Session } from "../../engine/session.ts";
import { controllerOf, uidOf } from "../../k8s/objects.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFor } from "../../operators/shared/naming.ts";
import { BinaryValue, type CredentialFormat, renderCredentials } from "../../render/credentials.ts";
import type { UseCaseContext } from "../context.ts";

/** The values in the object's own Secret. A Secret of that name with another owner holds someone else's. */
export async function readCredentials(
  { cluster }: Session,
  resource: Resource,
): Promise<Record<string, Buffer>> {
  const { object } = resource;
  const ref = secretOf(resource);
  if (ref === undefined) throw new Failure(`${labelFor(resource)} has no Secret`);
  const { name } = ref;
  const secret = await cluster.get(ref);
  const advice = [doctorAdvice(resource)];
  if (secret === undefined)
    throw new Failure(`the Secret "${name}" of ${labelFor(resource)} does not exist`, { advice });
  const owner = controllerOf(secret);
  if (owner?.uid !== uidOf(object)) {
    const whose = owner ? `${textAt(owner, "kind")} ${textAt(owner, "name")}` : "nothing";
    throw new Failure(`the Secret "${name}" is owned by ${whose}, not by ${labelFor(resource)}`, { advice });
  }
  return Object.fromEntries(
    Object.entries(objectAt(secret, "data") ?? {}).map(([key, value]) => [
      key,
      Buffer.from(String(value ?? ""), "base64"),
    ]),
  );
}

/** As the text of a file, or of a script. */
export async function getCredentials(
  context: UseCaseContext,
  { format, ...target }: { word: string; name: string; format: CredentialFormat },
): Promise<string> {
  const { namespace } = context.cluster;
  const resource = await requireResource(context, context.operators, { ...target, namespace });
  const values = await readCredentials(context, resource);
  try {
    return renderCredentials(values, format);
  } catch (error) {
    const secret = [resource.operator.facts(resource).secretName ?? "", ...inNamespace(namespace)];
    const run = kubectl("get", "secret", ...secret, "-o", "json");
    if (error instanceof BinaryValue) error.advice.push({ say: "Read it in base64:", run });
    throw error;
  }
}
