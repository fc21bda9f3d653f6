import type { Json } from "../../http.ts";
import { CF } from "../crds.ts";
import { type Again, finalizersOf, isDeleted } from "../stand-in.ts";
import { CF_FINALIZER, PassError, report } from "./conventions.ts";
import { FOREIGN_FINALIZERS, type Pass } from "./pass.ts";

/** A space that is named by its GUID is only borrowed. Any other is created, and deleted with all that is in it. */
export async function reconcileSpace(pass: Pass, secret: Json): Promise<Again> {
  const { object, client } = pass;
  const found = object.spec.guid ? undefined : await pass.find();
  if (isDeleted(object)) {
    if (await isUsed(pass)) return pass.blocked("Waiting for deletion of depending service instances");
    if (pass.hasForeignFinalizer) return pass.blocked(FOREIGN_FINALIZERS);
    if (found) {
      await pass.change("DELETE", found);
      return report(object, "Unknown", "Deleting", "Deletion triggered");
    }
    await holdSecret(pass, secret, false);
    return pass.delete(undefined);
  }

  await pass.setFinalizer(true);
  await holdSecret(pass, secret, true);
  if (!object.spec.guid && !found) await pass.create({ organization: object.spec.organizationName });
  object.status.spaceGuid = object.spec.guid ?? (found ?? (await pass.find()))?.guid;
  await client.call("GET", `spaces/${object.status.spaceGuid}`).catch((error) => {
    throw new PassError(`healthcheck failed: ${error.message}`);
  });
  return report(object, "True", "Success", "Success");
}

async function isUsed({ api, object: { metadata } }: Pass): Promise<boolean> {
  const instances = await api.list(CF.instance, { allNamespaces: !metadata.namespace });
  return instances.some(
    ({ spec }) => metadata.name === (metadata.namespace ? spec.spaceName : spec.clusterSpaceName),
  );
}

async function holdSecret({ api }: Pass, secret: Json, isHeld: boolean): Promise<void> {
  if (finalizersOf(secret).includes(CF_FINALIZER) === isHeld) return;
  const others = finalizersOf(secret).filter((name) => name !== CF_FINALIZER);
  secret.metadata.finalizers = isHeld ? [...others, CF_FINALIZER] : others;
  await api.replace(secret).catch((error) => {
    throw new PassError(error.message);
  });
}
