import { svcat } from "../../base/advice.ts";
import { isTerminating, namespaceOf, uidOf } from "../../k8s/objects.ts";
import { visible } from "../../operators/interface/reader.ts";
import { labelFor, labelFrom, removalOf } from "../../operators/shared/naming.ts";
import { Refused } from "../run-steps.ts";
import type { Batch, Change } from "./consequence.ts";

/** A live composite makes a missing part again, empty, so a part goes only with all that is above it. */
export async function requireWholeComposite(change: Change, { reader, actionOn }: Batch): Promise<void> {
  const { action, resource, keepsSecret } = change;
  if (action === "delete" && isTerminating(resource.object)) return;
  const owners = visible(await resource.operator.ownersOf?.(resource, reader)) ?? [];
  const top = owners.findLast(({ object }) => !isTerminating(object) && actionOn(uidOf(object)) !== action);
  if (top === undefined) return;
  const flags = action === "abandon" ? ["--abandon", ...(keepsSecret ? ["--keep-secret"] : [])] : [];
  const whole = labelFrom(namespaceOf(resource.object), top);
  throw new Refused(`${labelFor(resource)} is part of ${whole}, which would make it again`, {
    advice: [
      { say: `To ${action} that, with all that is beneath it:`, run: svcat(...removalOf(top), ...flags) },
    ],
  });
}
