import { isTerminating } from "../../../k8s/objects.ts";
import type { Cause } from "../../interface/diagnosis.ts";
import type { Subject } from "../../interface/kinds.ts";
import type { CachedReader } from "../../interface/reader.ts";
import { missingParameters } from "../../shared/causes.ts";
import { findNamespaceOf } from "../../shared/finding.ts";
import { refined } from "../../shared/known-errors.ts";
import { isAtRest } from "../conditions.ts";
import { isProtected, liftProtection, preventDeletion } from "../protection.ts";
import { status } from "../status.ts";
import { boundToAnother, outdatedStatus, rotationTrouble, whatBlocks } from "./binding.ts";
import { troubleDeleting } from "./deleting.ts";
import { knownErrors } from "./errors.ts";
import { failure } from "./failure.ts";
import { interruption } from "./interrupted.ts";

export async function diagnose(subject: Subject, reader: CachedReader): Promise<Cause | undefined> {
  if (isTerminating(subject.object)) return troubleDeleting(subject, reader);
  return (
    (await holdsUpNamespace(subject, reader)) ??
    interruption(subject) ??
    (await boundToAnother(subject, reader)) ??
    troubleInStatus(subject, reader)
  );
}

async function troubleInStatus(subject: Subject, reader: CachedReader): Promise<Cause | undefined> {
  const { object } = subject;
  const { phase, reason, message } = status(subject);
  if (reason === "Blocked") return (await whatBlocks(subject, reader)) ?? outdatedStatus(subject);
  if (phase === "ready") return rotationTrouble(object);
  // A 429 outside any operation leaves this reason for good.
  if (phase === "working")
    return reason === "InProgress" && isAtRest(object) ? outdatedStatus(subject) : undefined;
  return (
    (await missingParameters(object, reader)) ??
    refined({ ...(await failure(subject, reader)), words: message }, knownErrors)
  );
}

async function holdsUpNamespace(subject: Subject, reader: CachedReader): Promise<Cause | undefined> {
  if (!isProtected(subject)) return undefined;
  const namespace = await findNamespaceOf(subject.object, reader);
  if (namespace === undefined || !isTerminating(namespace)) return undefined;
  return {
    code: "deletion-prevented",
    summary: `its namespace is being deleted, and the annotation ${preventDeletion} keeps it from going`,
    advice: [liftProtection(subject)],
  };
}
