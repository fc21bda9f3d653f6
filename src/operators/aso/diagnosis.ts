import { isTerminating } from "../../k8s/objects.ts";
import type { Cause } from "../interface/diagnosis.ts";
import type { Subject } from "../interface/kinds.ts";
import { mendAsReported } from "../shared/causes.ts";
import { type KnownError, networkErrors, refined } from "../shared/known-errors.ts";
import { keepAdvice, type OwnProcedures } from "../shared/read-only.ts";
import { status } from "./status.ts";

export const policyKey = "serviceoperator.azure.com/reconcile-policy";

export const procedures: OwnProcedures = {
  keep: `${policyKey}=detach-on-delete`,
  caution:
    "That needs a running operator. Deleting its ResourceGroup or another owner in Azure destroys it all the same.",
  adopt:
    "Apply a manifest with the resource's name and owner. The operator then overwrites the resource to match it.",
  retry: `Change the spec, or set the annotation ${policyKey} to skip and then back.`,
};

const knownErrors: KnownError[] = [
  [
    /credential.*(secret|not found)|secret.*credential/i,
    "the Secret with its Azure credentials is missing or incomplete",
    "Restore that Secret. A terminating namespace takes no new one, so delete the Secret last.",
  ],
  [
    /AuthorizationFailed|AADSTS|InvalidAuthenticationToken/,
    "Azure denies the operator's identity",
    "Renew its credentials, or assign the role that the message names.",
  ],
  [
    /ScopeLocked/,
    "a lock in Azure protects it",
    "If the change is meant, remove the lock that the message names.",
  ],
  ...networkErrors("Azure"),
];

export async function diagnose(subject: Subject): Promise<Cause | undefined> {
  const { phase, reason, message: words } = status(subject);
  if (phase === "ready" || phase === "working") return undefined;
  if (reason === "WaitingForOwner") {
    const advice = [{ say: "Create or fix the object that spec.owner names." }];
    return {
      code: "owner-not-ready",
      summary: "its owner is missing or not ready",
      words,
      transient: true,
      advice,
    };
  }
  const hasStopped = phase === "failed";
  const summary = `Azure refuses it (${reason}), and the operator ${hasStopped ? "has given up" : "tries again"}`;
  const remedy = hasStopped ? { say: "Fix what the message names." } : mendAsReported;
  const cause = refined({ code: phase, summary, words, advice: [remedy] }, knownErrors);
  const again = hasStopped ? [{ say: procedures.retry }] : [];
  const instead = isTerminating(subject.object) ? keepAdvice(procedures, subject) : [];
  return { ...cause, advice: [...cause.advice, ...again, ...instead] };
}
