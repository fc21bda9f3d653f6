// The two ways out for an instance whose deletion waits for its bindings.

import { type Advice, svcat } from "../../base/advice.ts";
import type { Subject } from "../interface/kinds.ts";
import { labelFor, removalOf } from "./naming.ts";

/** Keeps the service, with its bindings' credentials. */
export function abandonAdvice(
  instance: Subject,
  say = "If it was deleted by mistake, let go of it now, and adopt it afterwards:",
): Advice {
  return { say, run: svcat(...removalOf(instance), "--abandon", "--cascade", "--keep-secret") };
}

export function unbindAndDestroy(binding: Subject): Advice {
  return {
    say: `Delete ${labelFor(binding)}; with the last binding, the service and all its data go too:`,
    run: svcat(...removalOf(binding)),
  };
}
