import { inNamespace, svcat } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import { coreKinds, isTerminating } from "../../k8s/objects.ts";
import type { LostService } from "../interface/ledger.ts";
import type { CachedReader } from "../interface/reader.ts";

export function deleteByHandError({ ref, uid }: LostService, reason: string): Failure {
  return new Failure(reason, {
    advice: [
      {
        say: "See the requests that delete it by hand:",
        run: svcat("describe", "orphan", uid, ...inNamespace(ref.namespace)),
      },
    ],
  });
}

/** Whether it still takes objects, as far as the user can see. */
export async function isOpenNamespace(name: string | undefined, reader: CachedReader): Promise<boolean> {
  const found = await reader.find({ kind: coreKinds.namespace, name: name ?? "" });
  return found === "forbidden" || (found !== undefined && !isTerminating(found));
}
