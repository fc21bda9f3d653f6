import { ApiError, ignore } from "../../api/client.ts";
import type { Json } from "../../http.ts";
import { type Again, controlledBy, isDeleted } from "../stand-in.ts";
import { annotation, hashOf, isReady, prefixed, report, stateOf } from "./conventions.ts";
import { FOREIGN_FINALIZERS, type Pass } from "./pass.ts";

export async function reconcileBinding(pass: Pass, found: Json | undefined, instance: Json): Promise<Again> {
  const { object } = pass;
  const { spec, status } = object;
  if (isDeleted(object)) {
    if (pass.hasForeignFinalizer) return pass.blocked(FOREIGN_FINALIZERS);
    const hadSecret = await pass.api.delete("secret", spec.secretName).catch(ignore(404));
    return hadSecret ? pass.blocked("Waiting for deletion of binding secret") : pass.delete(found);
  }

  await pass.setFinalizer(true);
  if (!isReady(instance)) {
    const message = `Referenced ServiceInstance is not ready, name: ${instance.metadata.name}`;
    return report(object, "Unknown", "ServiceInstanceNotReady", message);
  }
  const parameters = await pass.parameters();
  const { serviceInstanceDigest, serviceInstanceGuid, spaceGuid } = instance.status;
  const rotatesOn = (what: string): boolean => annotation(object, `rotate-on-${what}-change`) === "true";
  if (!found) {
    await pass.create({ service_instance: serviceInstanceGuid }, { type: "key", parameters });
  } else if (stateOf(found) !== "Deleting") {
    const isReplaced =
      stateOf(found).endsWith("Failed") ||
      (rotatesOn("parameter") && annotation(found, "parameter-hash") !== hashOf(parameters)) ||
      (rotatesOn("instance") && status.serviceInstanceDigest !== serviceInstanceDigest);
    if (isReplaced) await pass.change("DELETE", found);
    else if (pass.isBehind(found)) await pass.change("PATCH", found, { metadata: pass.metadata() });
  }
  status.serviceInstanceDigest = serviceInstanceDigest;

  const resource = await pass.findAgain(found);
  if (!resource) return true;
  Object.assign(status, { spaceGuid, serviceInstanceGuid, serviceBindingGuid: resource.guid });
  const reason = stateOf(resource);
  const { description } = resource.last_operation;
  if (reason !== "Ready")
    return report(object, reason.endsWith("Failed") ? "False" : "Unknown", reason, description);
  const { credentials } = await pass.client.call(
    "GET",
    `service_credential_bindings/${resource.guid}/details`,
  );
  // The operator drops this error, and reports Ready.
  await storeSecret(pass, credentials).catch((error) => {
    if (!(error instanceof ApiError)) throw error;
  });
  return report(object, "True", reason, description);
}

/** Every pass makes the binding the Secret's controller again, even a pass over a binding that has just gone. */
async function storeSecret({ api, object }: Pass, credentials: Json): Promise<void> {
  const { secretName: name, secretKey } = object.spec;
  const secret = await api.get("secret", name);
  const owners: Json[] = secret?.metadata.ownerReferences ?? [];
  const others = owners.filter((owner) => owner.kind !== object.kind || owner.name !== object.metadata.name);
  if (others.some((owner) => owner.controller)) return;
  const metadata = {
    ...secret?.metadata,
    name,
    labels: prefixed({ "service-binding": object.metadata.name }),
    ownerReferences: [...others, { ...controlledBy(object), blockOwnerDeletion: true }],
  };
  const content = {
    metadata,
    stringData: secretKey ? { [secretKey]: JSON.stringify(credentials) } : credentials,
  };
  await (secret ? api.replace({ ...secret, ...content, data: undefined }) : api.create("secret", content));
}
