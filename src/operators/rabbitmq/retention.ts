import { svcat } from "../../base/advice.ts";
import { objectAt } from "../../base/values.ts";
import type { Subject } from "../interface/kinds.ts";
import type { DeletionPolicy, Retention } from "../interface/retention.ts";
import { done, patchUnchanged, type Step } from "../interface/steps.ts";
import { argumentsFor } from "../shared/naming.ts";
import { retainableKinds } from "./kinds.ts";
import { deletionPolicyOf } from "./status.ts";

function next(subject: Subject, policy: DeletionPolicy): Step {
  const { kind, object } = subject;
  const present = deletionPolicyOf(subject);
  if (present === policy) return done;
  if (present === undefined) {
    const reason = retainableKinds.includes(kind)
      ? "this cluster's CRD has no deletionPolicy, which came with version 1.17 of the RabbitMQ topology operator"
      : "the RabbitMQ topology operator retains only queues, vhosts, shovels and federations";
    const run = svcat("deprovision", ...argumentsFor(subject), "--abandon");
    return {
      action: "refuse",
      reason,
      advice: [{ say: "To drop the object and keep the rest, abandon it:", run }],
    };
  }
  return patchUnchanged(kind, object, `set spec.deletionPolicy to ${policy}`, [
    { op: "replace", path: "/spec/deletionPolicy", value: policy },
  ]);
}

export const retention: Retention = {
  next,
  // From the start, since the name may be that of a queue with messages in it.
  requested: (manifest) => ({
    ...manifest,
    spec: { ...objectAt(manifest, "spec"), deletionPolicy: "retain" },
  }),
};
