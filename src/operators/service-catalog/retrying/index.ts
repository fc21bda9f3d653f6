import { isTerminating } from "../../../k8s/objects.ts";
import type { Retrying } from "../../interface/retry.ts";
import { labelFor } from "../../shared/naming.ts";
import { isProvisionCallOut, lastSuccess } from "../state.ts";
import { assessBinding, restoreSecret } from "./binding.ts";
import { assessDeletion } from "./deletion.ts";
import { assessInstance } from "./instance.ts";

export const retrying: Retrying = {
  assess(resource, retryContext) {
    const { kind, object } = resource;
    if (kind.role === "broker") {
      return {
        verdict: "refused",
        reason: `${labelFor(resource)} is retried by the controller; use sync broker to hurry it`,
      };
    }
    if (isTerminating(object)) return assessDeletion(resource);
    return (kind.role === "instance" ? assessInstance : assessBinding)(resource, retryContext);
  },

  restoreSecret,

  lastSuccess({ kind, object }) {
    // A deletion gets a count of its own. A binding that has worked once is never tried again.
    if (isTerminating(object)) return "deletion";
    return kind.role === "instance" && lastSuccess(object) > 0 ? `generation ${lastSuccess(object)}` : "";
  },

  mustNotWrite: ({ object }) => isProvisionCallOut(object),
};
