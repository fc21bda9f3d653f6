import { listOf } from "../../../base/words.ts";
import { annotationOf, conditionOf, isTerminating } from "../../../k8s/objects.ts";
import type { Cause } from "../../interface/diagnosis.ts";
import { foreignFinalizers, holdsOwnFinalizer, type Subject } from "../../interface/kinds.ts";
import { type CachedReader, visible } from "../../interface/reader.ts";
import { deletionUnderWay } from "../../shared/causes.ts";
import { abandonAdvice } from "../../shared/deletion-advice.ts";
import { kubectlOn } from "../../shared/objects.ts";
import { facts } from "../identity.ts";
import { abandoningKey, pausedKey } from "../keys.ts";
import { hasNoPolicies, isDeletionAccepted, isPaused, status } from "../status.ts";
import { flatten, ownersOf, partsOf, subjectsIn, TreeTooLarge, tolerant, treeOf } from "../tree.ts";
import { adviceOnUsages, describeUsages, usagesOf, wasDeletionRefused } from "../usages.ts";
import { isOverdue, silence } from "./controller.ts";
import { reportedError } from "./errors.ts";

export function diagnose(subject: Subject, reader: CachedReader): Promise<Cause | undefined> {
  return advisedCause(subject, tolerant(reader)).catch((error: unknown) => {
    // One such tree must not hide the trouble of every other object.
    if (!(error instanceof TreeTooLarge)) throw error;
    return { code: "tree-too-large", summary: `it ${error.problem}`, advice: error.advice };
  });
}

async function advisedCause(subject: Subject, reader: CachedReader): Promise<Cause | undefined> {
  const cause = await causeOf(subject, reader);
  if (cause === undefined) return undefined;
  const live = (visible(await ownersOf(subject, reader)) ?? []).filter(
    ({ object }) => !isTerminating(object),
  );
  const top = live.at(-1) ?? subject;
  if (cause.code === "abandon-interrupted") return { ...cause, advice: [abandonAdvice(top, "Finish it:")] };
  const warning = await warningAbout(subject, cause, reader);
  return {
    ...cause,
    abandonedThrough: top,
    advice: [...cause.advice, ...(warning ? [{ say: warning }] : [])],
  };
}

/** Whoever fixes what holds up a deletion must know that it then goes on. */
async function warningAbout(
  subject: Subject,
  cause: Cause,
  reader: CachedReader,
): Promise<string | undefined> {
  const { kind, object } = subject;
  if (!isTerminating(object) || cause.transient || !(await destroysData(subject, reader))) return undefined;
  if (!kind.isComposite && conditionOf(object, "Ready")?.reason === "Deleting")
    return "The provider has already asked for its deletion, so the data may be gone.";
  return cause.code === "namespace-blocks-provider"
    ? undefined
    : "The deletion then goes on, and DESTROYS the data.";
}

async function destroysData(subject: Subject, reader: CachedReader): Promise<boolean> {
  const all = [subject, ...(await partsOf(subject, reader))];
  return all.some((each) => facts(each).deletionPolicy === "delete");
}

async function causeOf(subject: Subject, reader: CachedReader): Promise<Cause | undefined> {
  const { object } = subject;
  const { phase, message, unseen } = status(subject);
  if (isPaused(object) || hasNoPolicies(object)) return paused(subject);
  if (wasDeletionRefused(object) && !isTerminating(object)) {
    const usages = await usagesOf(subject, reader);
    const summary = `its deletion was refused, because it is protected by ${describeUsages(usages)}`;
    return { code: "in-use", summary, advice: adviceOnUsages(subject, usages) };
  }
  if (phase === "retrying" || phase === "failed") return reportedError(subject, message ?? "");
  if (
    isTerminating(object) &&
    holdsOwnFinalizer(subject) &&
    foreignFinalizers(subject).length > 0 &&
    !subject.kind.isComposite
  )
    return waitsForFinalizer(subject);
  if (unseen) return silence(subject, reader);
  if (isDeletionAccepted(object) && !subject.kind.isComposite) return deletionUnderWay("the platform");
  return troubleBeneath(subject, reader);
}

function paused(subject: Subject): Cause {
  const { object } = subject;
  if (!isPaused(object)) {
    const say = "List in spec.managementPolicies what the provider may do, or * for everything.";
    return { code: "paused", summary: "it is paused by an empty list of policies", advice: [{ say }] };
  }
  if (annotationOf(object, abandoningKey) !== undefined) {
    const summary = "an abandon has paused it, and has not finished";
    return { code: "abandon-interrupted", summary, advice: [] };
  }
  return {
    code: "paused",
    summary: isTerminating(object) ? "it is paused, which holds up its deletion" : "it is paused",
    advice: [
      {
        say: "Find out who paused it and why. To resume:",
        run: kubectlOn(subject, "annotate", `${pausedKey}-`),
      },
    ],
  };
}

/** The provider writes no status while it waits. */
function waitsForFinalizer(subject: Subject): Cause {
  const holders = foreignFinalizers(subject);
  return {
    code: "foreign-finalizer",
    summary: `the provider waits for another controller's finalizer: ${listOf(holders)}`,
    culprit: `crossplane finalizer ${holders.join(",")}`,
    transient: true,
    advice: [
      { say: "Find the controller that added it, and see why it does not remove it." },
      { say: "Do not edit the finalizers: removing either one, even Crossplane's, starts the deletion." },
    ],
  };
}

/** A composite stays ready when a resource breaks later. */
async function troubleBeneath(subject: Subject, reader: CachedReader): Promise<Cause | undefined> {
  const isReady = status(subject).phase === "ready";
  const needsLook = (part: Subject): boolean => {
    const { phase, unseen } = status(part);
    if (phase !== "working") return phase !== "ready";
    return !isReady || (unseen === true && isOverdue(part, reader));
  };
  const nodes = await treeOf(subject, reader, "own");
  const blockedBy = subjectsIn(nodes.filter((node) => subjectsIn(flatten([node])).some(needsLook)));
  if (blockedBy.length === 0) return undefined;
  return {
    code: "resource-not-ready",
    summary: "a resource beneath it is not ready",
    advice: [],
    transient: true,
    blockedBy,
  };
}
