import type { Advice } from "../../base/advice.ts";
import { coreKinds, namespaceOf } from "../../k8s/objects.ts";
import type { Cause } from "../interface/diagnosis.ts";
import type { Subject } from "../interface/kinds.ts";
import type { CachedReader } from "../interface/reader.ts";

/** An object stays ready when its Secret is deleted, and on some operators when it could not be written. */
export async function missingGeneratedSecret(
  { object }: Subject,
  name: string | undefined,
  reader: CachedReader,
  advice: Advice[],
): Promise<Cause | undefined> {
  if (name === undefined) return undefined;
  if (await reader.find({ kind: coreKinds.secret, namespace: namespaceOf(object), name })) return undefined;
  return {
    code: "secret-missing",
    summary: `its Secret "${name}" does not exist, so pods that need it cannot start`,
    advice,
  };
}
