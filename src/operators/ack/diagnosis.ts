import { minute } from "../../base/duration.ts";
import {
  annotationOf,
  createdAt,
  deletionRequestedAt,
  finalizersOf,
  isTerminating,
} from "../../k8s/objects.ts";
import type { Cause } from "../interface/diagnosis.ts";
import type { Subject } from "../interface/kinds.ts";
import type { CachedReader } from "../interface/reader.ts";
import { deletionUnderWay } from "../shared/causes.ts";
import { type KnownError, networkErrors, refined } from "../shared/known-errors.ts";
import { retryAdvice } from "../shared/naming.ts";
import { controllerName, stoppedController } from "./controller.ts";
import { isManaged, keys, purgingFinalizer, serviceOf } from "./kinds.ts";
import { isReadOnly, lacksFinalizer, readoptAdvice, setPolicyAdvice } from "./retention.ts";
import { errorOf, isUnmanagedError, type ReportedError, status } from "./status.ts";

const badCredentials =
  /get (identity|credentials)|refresh cached credentials|NoCredentialProviders|InvalidClientTokenId|UnrecognizedClient|ExpiredToken|SignatureDoesNotMatch|AssumeRole/;

const knownErrors: KnownError[] = [
  [
    /AccessDenied|UnauthorizedOperation|not authorized to perform/,
    "AWS denies the controller this call",
    "Allow the action that the message names in the controller's IAM role.",
  ],
  [
    /NotEmpty/,
    "AWS does not delete it while it holds data",
    "If the data may go, empty it, old versions included. ACK never does.",
  ],
  [
    /DependencyViolation|DeleteConflict|InUse/,
    "something else in AWS still uses it",
    "Delete or detach what the message names.",
  ],
  [
    /deletion ?protect/i,
    "deletion protection is on",
    "If the data may go, turn the protection off, in the spec and in AWS.",
  ],
  [
    /kubernetes secret/,
    "a Secret that its spec names is missing, or is not of the type Opaque",
    "Create the Secret, with the key that the spec names.",
  ],
  ...networkErrors("AWS"),
];

/** A running controller reacts within seconds. */
const silenceLimit = minute;

export async function diagnose(subject: Subject, reader: CachedReader): Promise<Cause | undefined> {
  const { kind, object } = subject;
  if (isTerminating(object) && !isManaged(subject)) return unfinishedPurge(subject);
  const stopped = await stoppedController(kind, reader);
  if (stopped) return stopped;
  const error = errorOf(object);
  if (error) return causeOf(subject, error);
  if (lacksFinalizer(subject)) {
    return {
      code: "finalizer-lost",
      summary:
        "it has lost ACK's finalizer: its next change will fail, and its deletion would leave the resource",
      advice: [setPolicyAdvice(subject, "retain", "Setting either policy puts the finalizer back:")],
    };
  }
  return status(subject).unseen ? silence(subject, reader.now) : undefined;
}

function unfinishedPurge({ object }: Subject): Cause | undefined {
  if (!finalizersOf(object).includes(purgingFinalizer)) return undefined;
  const advice = [{ say: "Run the same purge again, which also closes the record." }];
  return { code: "purge-unfinished", summary: "a purge was stopped just before its end", advice };
}

function causeOf(subject: Subject, error: ReportedError): Cause {
  const { reason, message: words = "" } = error;
  const isDeleting = isTerminating(subject.object);
  if (isUnmanagedError(error)) {
    return {
      code: "unmanaged",
      summary:
        "its resource exists, and ACK does not manage it: the name was taken, or the finalizer was removed",
      words,
      advice: [{ say: "If it is someone else's, choose another name in the spec." }, readoptAdvice(subject)],
    };
  }
  if (reason === "RoleUnavailable") {
    return {
      code: "role-unavailable",
      summary: "ACK finds no IAM role for the AWS account or team of these resources",
      words,
      culprit: `role map of ack/${serviceOf(subject.kind)}`,
      advice: [{ say: "Restore the entry that the message names, in the ConfigMap in ACK's namespace." }],
    };
  }
  if (reason === "Unresolved") {
    return {
      code: "reference-unresolved",
      summary: "an object that its spec refers to is missing or not ready",
      words,
      transient: words.includes("not synced yet"),
      advice: [{ say: "Create or fix the object that the message names; ACK then carries on." }],
    };
  }
  if (badCredentials.test(words)) {
    return {
      code: "credentials-rejected",
      summary: `${controllerName(subject.kind)} has no credentials that AWS accepts`,
      words,
      culprit: `credentials of ack/${serviceOf(subject.kind)}`,
      advice: [{ say: "Restore its IAM role, or the Secret with its keys; ACK then carries on." }],
    };
  }
  if (isDeleting && reason === "Recoverable" && /\bdeleting\b|being deleted/i.test(words))
    return { ...deletionUnderWay("AWS"), words };
  const what = isDeleting ? "the deletion" : "its spec";
  const isTerminal = reason === "Terminal";
  const cause = {
    code: isTerminal ? "terminal" : "retrying",
    summary: isTerminal
      ? `AWS refused ${what}, and ACK has given up`
      : `AWS fails on ${what}; ACK tries again, ever more slowly`,
    words,
    advice: [
      { say: "Fix what the message names." },
      retryAdvice(subject, "If that takes no change of the spec, start a new attempt:"),
    ],
  };
  return refined(cause, knownErrors);
}

/** ACK writes nothing when it cannot read a resource that it is to delete, nor when one that it is to adopt is missing. */
function silence({ kind, object }: Subject, now: number): Cause | undefined {
  const transient = now - (deletionRequestedAt(object) ?? createdAt(object) ?? now) < silenceLimit;
  const advice = [{ say: `Check that ${controllerName(kind)} is running. Only its log has the error.` }];
  if (isTerminating(object)) {
    return {
      code: "deletion-unreported",
      summary: transient
        ? `it waits for ${controllerName(kind)}, which has reported nothing yet`
        : `${controllerName(kind)} has stopped, or cannot reach AWS: it reports nothing of the deletion`,
      culprit: `controller ack/${serviceOf(kind)}`,
      transient,
      advice,
    };
  }
  if (annotationOf(object, keys.adoptionPolicy) !== "adopt" && !isReadOnly(object)) return undefined;
  const summary =
    "the resource that it names is not in AWS, or the controller has stopped: ACK reports neither";
  return { code: "resource-not-found", summary, transient, advice };
}
