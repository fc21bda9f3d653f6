import { type Advice, svcat } from "../../base/advice.ts";
import { second } from "../../base/duration.ts";
import { textAt } from "../../base/values.ts";
import { isTerminating } from "../../k8s/objects.ts";
import type { Subject } from "../interface/kinds.ts";
import { type CachedReader, visible } from "../interface/reader.ts";
import type { DeletionPolicy, Retention } from "../interface/retention.ts";
import { done, patchUnchanged, type Step } from "../interface/steps.ts";
import { abandonAdvice } from "../shared/deletion-advice.ts";
import { argumentsFor, labelFor } from "../shared/naming.ts";
import { isSetByComposition, policyFields, setSpec } from "./policy.ts";
import { hasRejectedPolicies, lastWrittenAt, syncedOf } from "./status.ts";
import { hiddenIn, machineryOf, nodesBeneath, ownersOf } from "./tree.ts";

/** The policy holds without the provider's answer, which only tells whether it goes on working. */
const answerTimeout = 3 * second;

export function restorePolicyAdvice(subject: Subject): Advice {
  return {
    say: "To have it reconciled again, and deleted with its object:",
    run: svcat("set", "deletion-policy", ...argumentsFor(subject), "delete"),
  };
}

async function next(subject: Subject, policy: DeletionPolicy, reader: CachedReader): Promise<Step> {
  const { kind, object } = subject;
  const label = labelFor(subject);
  if (kind.isComposite) {
    // The engine goes on to its resources.
    const [hidden] = hiddenIn(await nodesBeneath(subject, reader));
    return hidden
      ? { action: "refuse", reason: `you may not read ${hidden}, which is part of ${label}` }
      : done;
  }
  const fields = policyFields(object, policy);
  const patch = setSpec(object, fields);
  if (patch.length === 0) return policy === "retain" ? answerOf(subject, reader) : done;

  const owners = visible(await ownersOf(subject, reader)) ?? [];
  const keep = abandonAdvice(owners.at(-1) ?? subject, "To keep the service and drop the objects now:");
  if (policy === "retain" && isTerminating(object))
    return {
      action: "refuse",
      reason: `${label} is being deleted, so a policy may come too late`,
      advice: [keep],
    };
  const fixed = Object.keys(fields).find((field) => isSetByComposition(object, field));
  if (fixed && owners[0]) {
    const composition = textAt(machineryOf(owners[0].object), "compositionRef.name") ?? "";
    return {
      action: "refuse",
      reason: `the Composition ${composition} sets spec.${fixed} of ${label}, and would put it back at once`,
      advice: [{ say: "Change it in the Composition, or in the parameter that it is taken from." }, keep],
    };
  }
  return patchUnchanged(kind, object, `set its deletion policy to ${policy}`, patch);
}

function answerOf(subject: Subject, { now }: CachedReader): Step {
  const { object } = subject;
  if (hasRejectedPolicies(object)) {
    return {
      action: "refuse",
      reason: `the provider does not accept the policy: it now neither updates nor deletes ${labelFor(subject)}`,
      advice: [
        { say: "Start the provider with --enable-management-policies." },
        restorePolicyAdvice(subject),
      ],
    };
  }
  const isDue =
    !syncedOf(object) && !isTerminating(object) && Math.abs(now - lastWrittenAt(object)) < answerTimeout;
  return isDue
    ? { action: "wait", for: "the provider to accept it", atMost: second, ifSilent: { action: "done" } }
    : done;
}

export const retention: Retention = { next };
