import { type KnownError, networkErrors, parameterRules } from "../shared/known-errors.ts";

/** The operator gives every error the reason `Error`. Only the message tells them apart. */
export const knownErrors: KnownError[] = [
  ...networkErrors("Cloud Foundry"),
  [
    /failed to build the (client|healthchecker) from secret|oauth2: |CF-NotAuthenticated|CF-InvalidAuthToken/,
    "the operator cannot log in to Cloud Foundry",
    "Correct url, username and password in the space's Secret.",
  ],
  [
    /failed to get Secret containing space credentials/,
    "the operator cannot read the space's Secret",
    "Restore that Secret. A ClusterSpace's belongs in the operator's cluster resource namespace.",
  ],
  [
    /CF-NotAuthorized|healthcheck failed/,
    "the space is gone from Cloud Foundry, or its user may not work in it",
    "Check that the space exists, and that the user in its Secret is a SpaceDeveloper there.",
  ],
  [
    /found (no|multiple) service (offering|plan)/,
    "the space's marketplace has no such offering or plan, or several",
    "Correct the names, or choose the plan by spec.servicePlanGuid.",
  ],
  [
    /secret key not found|error decoding (inline )?parameters|failed to unmarshal\/merge parameters/,
    "its parameters cannot be read",
    parameterRules,
  ],
  [
    /not found in cloud foundry although it should exist/,
    "Cloud Foundry accepted it, and the operator cannot find it again",
    "Check that nothing deletes it there, or removes the operator's owner label from it.",
  ],
];
