import { type JsonObject, objectAt } from "../../base/values.ts";
import type { OrphanQuery } from "../interface/ledger.ts";
import type { CachedReader } from "../interface/reader.ts";
import { isOpenNamespace } from "../shared/finding.ts";
import { deleteByHandError } from "../shared/purging.ts";
import { brokerOf } from "./broker.ts";

/**
 * Where a short-lived object can speak for an orphan: in its old namespace or, once that is gone, beside its broker,
 * which always admits its neighbours. `spec` is the orphan's, and means the same broker there.
 */
export async function placeFor(
  { lost, isVerified }: OrphanQuery,
  reader: CachedReader,
): Promise<{ namespace: string | undefined; spec: JsonObject }> {
  const spec = { ...objectAt(lost.manifest, "spec") };
  const { namespace } = lost.ref;
  if (await isOpenNamespace(namespace, reader)) return { namespace, spec };
  if (isVerified) return { namespace: brokerOf(lost.manifest).namespace, spec };
  throw deleteByHandError(lost, `its record is unverified, and namespace ${namespace} takes no more objects`);
}
