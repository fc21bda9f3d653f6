import { type KnownError, networkErrors, parameterRules } from "../../shared/known-errors.ts";

/** The operator files every failure under the operation that met it. Only the message tells them apart. */
export const knownErrors: KnownError[] = [
  [
    /oauth2: |invalid_client|[Uu]nauthorized/,
    "Service Manager does not accept the operator's login",
    "Correct the credentials in the operator's access Secret.",
  ],
  ...networkErrors("Service Manager"),
  [
    /couldn't find the service (offering|plan)|provided plan ID/,
    "Service Manager has no such offering or plan for this subaccount",
    "Check both names and the data center, and that the subaccount is entitled to the plan.",
  ],
  [
    /quota/i,
    "the subaccount's quota for this plan is used up",
    "Raise the subaccount's entitlement, or free an instance of this plan.",
  ],
  [
    /same name (already )?exists/,
    "Service Manager already has one of this name, made elsewhere",
    "Give it another spec.externalName.",
  ],
  [
    /duplicate entry for parameter|failed to unmarshal parameters/,
    "its parameters cannot be read",
    parameterRules,
  ],
  [
    /secret from template|failed to create secret/,
    "the operator cannot build its Secret from the credentials",
    "Correct its spec.secretTemplate, spec.secretKey or spec.secretRootKey.",
  ],
];
