// The controller's reasons that are no fault of a call to the broker, and what a broker's answers mean.

import type { Cause } from "../../interface/diagnosis.ts";
import type { Status } from "../../interface/status.ts";
import { parameterRules } from "../../shared/known-errors.ts";
import { brokerAnswerIn } from "../../shared/messages.ts";

type Explanation = [code: string, summary: string, remedy: string];

const controllerRights = "Read the controller's log, and restore the rights of its service account.";
const entriesUnreadable: Explanation = [
  "broker-failing",
  "the controller cannot read the broker's classes and plans in the cluster",
  controllerRights,
];
const entriesUndeletable: Explanation = [
  "catalog-undeletable",
  "the controller cannot delete the broker's classes and plans",
  controllerRights,
];

const explanations = new Map<string, Explanation>(
  Object.entries({
    ErrorWithParameters: ["parameters-unreadable", "its parameters cannot be read", parameterRules],
    ErrorWithOriginatingIdentity: [
      "identity-unusable",
      "the controller cannot tell the broker who asked for it",
      "Its spec.userInfo is damaged. The webhook writes that anew with the next change to its spec, or its deletion.",
    ],
    ErrorFindingNamespaceForInstance: [
      "namespace-unreadable",
      "the controller cannot read its namespace",
      controllerRights,
    ],
    ReferencesNonexistentBroker: [
      "broker-not-loaded",
      "the controller has not loaded its broker",
      "That ends with the next fetch of the broker's catalog. If it lasts, fix the broker's address or login.",
    ],
    ErrorNonbindableServiceClass: [
      "bind-failed",
      "the plan of its instance offers no bindings",
      "Trying again cannot help. Move the instance to a plan that can be bound, or do without.",
    ],
    ErrorInjectingBindResult: [
      "secret-unwritable",
      "the broker gave credentials, and the controller cannot write them to the Secret",
      "Check its secretTransforms, the namespace's quota of Secrets, and that each key is valid in a Secret.",
    ],
    ErrorEjectingServiceBinding: [
      "secret-undeletable",
      "the controller cannot delete its Secret, which comes before the unbind",
      "Lift the policy or webhook that protects the Secret, or restore the controller's right to delete it.",
    ],
    OrphanMitigationFailed: [
      "provision-failed",
      "it failed, and so did the clean-up, so the broker may hold a half-made service",
      "Ask whoever runs the broker to look for its external ID.",
    ],
    ErrorSyncingCatalog: [
      "broker-failing",
      "the broker answers, and its catalog cannot be stored",
      "Each class needs a plan, no ID may belong to another broker, and the catalog restrictions must be valid.",
    ],
    ErrorListingClusterServiceClasses: entriesUnreadable,
    ErrorListingClusterServicePlans: entriesUnreadable,
    ErrorListingServiceClasses: entriesUnreadable,
    ErrorListingServicePlans: entriesUnreadable,
    ErrorDeletingClusterServiceClass: entriesUndeletable,
    ErrorDeletingClusterServicePlan: entriesUndeletable,
    ErrorDeletingServiceClass: entriesUndeletable,
    ErrorDeletingServicePlan: entriesUndeletable,
  }),
);

export function explainReason({ phase, reason, message }: Status): Cause | undefined {
  // Where it fails to delete a class or plan, the controller swaps the reason and the message.
  const swapped = /^ErrorDeleting(Cluster)?Service(Class|Plan)/.exec(message ?? "")?.[0];
  const explanation = explanations.get(swapped ?? reason);
  if (explanation === undefined || phase === "ready" || phase === "working") return undefined;
  const [code, summary, say] = explanation;
  return { code, summary, words: message, advice: [{ say }] };
}

const badLogin = "The broker does not accept the controller's login. Correct the broker's auth Secret.";

const answerRemedies = new Map([
  [401, badLogin],
  [403, badLogin],
  [404, "The broker knows no such path or ID. Check its URL, and that the service still exists."],
  [409, "The broker already has this ID, with other settings. Adopt that service, or use a new ID."],
  [412, "The broker does not speak the controller's version of the Open Service Broker API."],
  [422, "The broker cannot do this now, or not to this service. The controller asks again until it does."],
  [429, "The broker limits its callers. The controller asks again, ever more slowly."],
]);

/** Undefined where nothing is known but that the broker fails. */
export function remedyForCall(message: string | undefined = ""): string | undefined {
  const answer = brokerAnswerIn(message);
  if (answer) return answerRemedies.get(answer.status);
  if (message.includes("Error getting broker auth credentials"))
    return "The broker's auth Secret must be readable by the controller, and hold username and password, or token.";
  if (message.includes("x509: "))
    return "The controller does not trust the broker's certificate. Renew it, or correct the broker's spec.caBundle.";
  return undefined;
}
