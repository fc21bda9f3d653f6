import { inNamespace, svcat } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import type { LostService } from "../interface/ledger.ts";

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
