// Crossplane gives nearly every error the reason ReconcileError, so only the message tells them apart.

import { isTerminating, namespaceOf } from "../../../k8s/objects.ts";
import type { Cause } from "../../interface/diagnosis.ts";
import type { Subject } from "../../interface/kinds.ts";
import { type KnownError, networkErrors, refined } from "../../shared/known-errors.ts";
import { retryAdvice } from "../../shared/naming.ts";
import { kubectlOn } from "../../shared/objects.ts";
import { configOf, describeConfig } from "../identity.ts";
import { createKey, externalNameKey, reconcileKey } from "../keys.ts";
import { restorePolicyAdvice } from "../retention.ts";
import { hasRejectedPolicies, isCreationUnknown } from "../status.ts";

export const absence = "external resource does not exist";

const providerErrors: KnownError[] = [
  [
    /authentication failed|InvalidClientTokenId|ExpiredToken|invalid_grant|invalid_client/,
    "the platform refuses the provider's credentials",
    "Put working credentials in the Secret that its ProviderConfig names.",
  ],
  ...networkErrors("the platform"),
  [
    /cannot resolve references/,
    "it refers to another resource that is missing or not ready",
    "Create or fix the resource that the message names.",
  ],
  [
    new RegExp(absence),
    "it only observes a real resource, and there is none of that name",
    `Correct the annotation ${externalNameKey}, or delete the object.`,
  ],
  [
    /^(async )?delete failed/,
    "the platform refuses to delete it",
    "Remove what the message says is in the way, such as the contents of a bucket.",
  ],
];

const coreErrors: KnownError[] = [
  [
    /cannot (select|fetch) Composition/,
    "its Composition is missing or cannot be chosen",
    "Restore the Composition, or name another in compositionRef.",
  ],
  [
    /function pipeline|cannot run (Composition )?pipeline step|cannot run Function/,
    "a function of its Composition fails, or is not installed",
    "Check that the Function is installed and healthy, and read its log.",
  ],
];

export function reportedError(subject: Subject, words: string): Cause {
  const { kind, object } = subject;
  const advice = [
    { say: "Fix what the message names." },
    retryAdvice(subject, "It is retried by itself. To try at once:"),
  ];
  if (kind.isComposite)
    return refined(
      { code: "compose-failed", summary: "Crossplane cannot compose it", words, advice },
      coreErrors,
    );
  const known = stopped(subject) ?? cannotConnect(subject, words.slice(0, 2000));
  if (known) return { ...known, words };
  const [code, does] = isTerminating(object)
    ? ["delete-failed", "delete"]
    : ["reconcile-failed", "reconcile"];
  return refined({ code, summary: `the provider cannot ${does} it`, words, advice }, providerErrors);
}

function stopped(subject: Subject): Cause | undefined {
  if (hasRejectedPolicies(subject.object)) {
    return {
      code: "policies-rejected",
      summary: "the provider does not accept its spec.managementPolicies, and does nothing with it",
      advice: [
        { say: "Start the provider with --enable-management-policies, or choose a list that it supports." },
        restorePolicyAdvice(subject),
      ],
    };
  }
  if (!isCreationUnknown(subject.object)) return undefined;
  // Some providers start no pass for a change of the first annotation alone.
  const changes = [`${createKey}-pending-`, `${reconcileKey}=${new Date().toISOString()}`];
  return {
    code: "creation-unknown",
    summary: "the provider was interrupted while creating it, and does not know whether it exists",
    advice: [
      {
        say: `Look for it on the platform. If it is there, put its name in the annotation ${externalNameKey}.`,
      },
      {
        say: "Only then let the provider go on, or it may create a second one:",
        run: kubectlOn(subject, "annotate", "--overwrite", ...changes),
      },
    ],
  };
}

function cannotConnect(subject: Subject, words: string): Cause | undefined {
  const { kind, object } = subject;
  if (!words.startsWith("connect failed")) return undefined;
  if (words.includes("being terminated")) {
    return {
      code: "namespace-blocks-provider",
      summary:
        "the provider cannot work in a terminating namespace, where it may not create a ProviderConfigUsage",
      culprit: `crossplane namespace ${namespaceOf(object)}`,
      advice: [
        { say: "Only abandoning frees the namespace. The orphans can then be adopted or purged elsewhere." },
      ],
    };
  }
  const config = describeConfig(configOf(object));
  const secret = /Secret "([^"]{1,253})" not found/.exec(words)?.[1];
  if (secret !== undefined) {
    return {
      code: "credentials-secret-missing",
      summary: `the Secret ${secret}, which the ${config} logs in with, does not exist`,
      culprit: `crossplane secret ${secret} of ${config}`,
      advice: [{ say: `Create the Secret ${secret} again. The provider then carries on.` }],
    };
  }
  if (!/ProviderConfig\S{0,253} "[^"]{0,253}" not found/.test(words)) return undefined;
  return {
    code: "provider-config-missing",
    summary: `the ${config} does not exist`,
    culprit: `crossplane ${kind.group} ${config}`,
    advice: [
      { say: `Create the ${config} again, for the same account or server. The provider then carries on.` },
    ],
  };
}
