import { finalizersOf } from "../../k8s/objects.ts";
import type { UnfinishedDeletion } from "../interface/deletion.ts";
import type { Subject } from "../interface/kinds.ts";
import type { CachedReader } from "../interface/reader.ts";
import { refusalFor, refuseToDeleteOthersSecret } from "../shared/causes.ts";
import { interruptedAbandon, interruptedAdoption, isHalfAdopted, leftoverAdoption } from "./interrupted.ts";
import { abandoningFinalizer } from "./keys.ts";
import { facts, isAdoptingByName, reportedGuid, status } from "./status.ts";

export async function checkDeletion(resource: Subject, reader: CachedReader): Promise<void> {
  const { object } = resource;
  if (finalizersOf(object).includes(abandoningFinalizer))
    throw refusalFor(resource, interruptedAbandon(resource));
  if (isHalfAdopted(resource)) throw refusalFor(resource, interruptedAdoption(resource));
  if (isAdoptingByName(object)) throw refusalFor(resource, leftoverAdoption(resource));
  await refuseToDeleteOthersSecret(resource, facts(resource).secretName, reader);
}

/** The pass that finds the service gone writes no status, so an error before it may or may not be the last word. */
export function unfinishedDeletion(resource: Subject): UnfinishedDeletion | undefined {
  const isFailing = ["retrying", "failed"].includes(status(resource).phase);
  return isFailing && reportedGuid(resource) !== undefined
    ? { state: "unknown", why: "the operator's last report is that the deletion failed" }
    : undefined;
}
