import { setTimeout } from "node:timers/promises";
import { type Advice, svcat } from "../base/advice.ts";
import { formatDuration, second } from "../base/duration.ts";
import { Failure, Interrupted, TimedOut } from "../base/errors.ts";
import { groupBy } from "../base/group-by.ts";
import { attempt } from "../base/in-parallel.ts";
import { count } from "../base/words.ts";
import type { WatchEvent } from "../k8s/cluster.ts";
import { isTerminating, type KubeObject, nameOf, namespaceOf, uidOf } from "../k8s/objects.ts";
import type { Cause } from "../operators/interface/diagnosis.ts";
import type { Status } from "../operators/interface/status.ts";
import type { Resource } from "../operators/operator.ts";
import { readableMessage } from "../operators/shared/messages.ts";
import { argumentsFor, labelFor } from "../operators/shared/naming.ts";
import {
  diagnose,
  doctorAdvice,
  heldByOthersAlone,
  isTrouble,
  missingOwnSecret,
  rootOf,
  type Trouble,
} from "./diagnose.ts";
import { partsOf } from "./relatives.ts";
import type { Session } from "./session.ts";
import { finalStateIn, selectByName, watchUntil } from "./watch.ts";

export type Goal = "ready" | "deleted";

export interface WaitOptions {
  timeout: number;
  /** The wait is for one attempt: an error ends it, although the operator will try again. */
  oneAttempt?: boolean;
  onProgress?(message: string, resource: Resource): void;
  /** With `isFinal`, the object was watched to vanish in this very state. */
  onDone?(resource: Resource, isFinal?: boolean): void;
  /** With it, the wait for the others goes on past a failure, and each is reported at the end. */
  onFailed?(error: Failure): void;
}

/** One awaited object. */
interface Awaited {
  resource: Resource;
  verdict: "pending" | "done" | "failed";
  gone: boolean;
  isFinal?: boolean;
  /** Orphan mitigation wipes the broker's error from the status, so the first one is kept here. */
  firstError?: string;
  /** Why it is of no use, although it is ready. */
  defect?: Cause;
}

const mostExplained = 5;
const longestDiagnosis = 5 * second;
/** An attempt that fails just as the last one did changes nothing in the status. Silence is its only sign. */
const repeatedErrorTimeout = 10 * second;

/** `resource` is undefined once the object is gone. */
export function judge(resource: Resource | undefined, goal: Goal): Awaited["verdict"] {
  if (resource === undefined) return goal === "deleted" ? "done" : "failed";
  const { phase } = resource.operator.status(resource);
  if (goal === "deleted") return isTerminating(resource.object) && phase === "failed" ? "failed" : "pending";
  if (isTerminating(resource.object) || phase === "failed") return "failed";
  return phase === "ready" ? "done" : "pending";
}

/** Follows one watch for each kind and namespace, and throws the moment that any of the objects fails. */
export async function waitFor(
  session: Session,
  resources: Resource[],
  goal: Goal,
  options: WaitOptions,
): Promise<Resource[]> {
  const all = resources.map((resource): Awaited => ({ resource, verdict: "pending", gone: false }));
  const cancel = new AbortController();
  const groups = groupBy(
    all,
    ({ resource: { kind, object } }) => `${kind.group}/${kind.noun}/${kind.plural}/${namespaceOf(object)}`,
  );
  try {
    await Promise.all(
      [...groups.values()].map(async (group) => {
        await watchGroup(session, group, goal, options, cancel.signal);
        if (!options.onFailed && group.some(({ verdict }) => verdict === "failed")) cancel.abort();
      }),
    );
  } catch (error) {
    cancel.abort();
    const pending = all.find(({ verdict }) => verdict === "pending");
    if (error instanceof Interrupted && pending)
      throw new Interrupted({ advice: [waitAgainAdvice(pending, goal)] });
    if (error instanceof TimedOut && pending)
      throw new TimedOut(error.message, { advice: [waitAgainAdvice(pending, goal)] });
    throw error;
  }

  for (const failed of all.filter(({ verdict }) => verdict === "failed")) {
    const failure = await failureOf(session, failed, goal);
    if (options.onFailed === undefined) throw failure;
    options.onFailed(failure);
  }
  const pending = all.filter(({ verdict }) => verdict === "pending");
  if (pending.length > 0) throw await timeoutOf(session, pending, goal, options.timeout);
  return all.map(({ resource }) => resource);
}

async function watchGroup(
  session: Session,
  group: [Awaited, ...Awaited[]],
  goal: Goal,
  { timeout, oneAttempt, onProgress, onDone, onFailed }: WaitOptions,
  cancel: AbortSignal,
): Promise<void> {
  const { kind, object } = group[0].resource;
  const query = {
    namespace: namespaceOf(object),
    fieldSelector: group.length === 1 ? selectByName(nameOf(object)) : undefined,
  };
  const pending = new Map(group.map((awaited) => [uidOf(awaited.resource.object), awaited]));
  const deadline = session.clock.now() + timeout;
  let failed = false;
  const oldErrors = new Map(group.map((awaited) => [awaited, errorOf(awaited.resource)]));
  const errorMayRepeat =
    oneAttempt && [...oldErrors.values()].some(Boolean) && timeout > repeatedErrorTimeout;
  const defective = new AbortController();
  let reported: Promise<unknown> = Promise.resolve();

  // Secrets are looked for side by side, and the objects reported in the order in which they got there.
  const confirm = (awaited: Awaited): void => {
    const check = attempt(async () => {
      if (goal !== "ready") return undefined;
      const { resource } = awaited;
      // Credentials that several objects make work only once all of them are ready.
      const parts = resource.kind.role === "binding" ? await partsOf(resource, session.cachedReader()) : [];
      const left = Math.max(deadline - session.clock.now(), 0);
      await waitFor(session, parts, goal, { timeout: left, onProgress });
      return missingOwnSecret(resource, session.cachedReader());
    });
    reported = reported.then(async (earlierError) => {
      const outcome = await check;
      if ("error" in outcome || outcome.value) defective.abort();
      if ("error" in outcome) return earlierError ?? outcome.error;
      awaited.defect = outcome.value;
      if (awaited.defect) awaited.verdict = "failed";
      else onDone?.(awaited.resource, awaited.isFinal);
      return earlierError;
    });
  };

  const see = (uid: string, present: KubeObject | undefined, final?: KubeObject): void => {
    const awaited = pending.get(uid);
    if (awaited === undefined) return;
    awaited.gone = present === undefined;
    awaited.isFinal = final !== undefined;
    const object = present ?? final;
    if (object) awaited.resource = { ...awaited.resource, object };
    awaited.verdict = judge(present && awaited.resource, goal);
    const error = errorOf(awaited.resource);
    if (oneAttempt && error !== undefined && error !== oldErrors.get(awaited)) awaited.verdict = "failed";
    if (awaited.verdict === "pending") {
      const status = awaited.resource.operator.status(awaited.resource);
      if (oneAttempt && error !== undefined) return;
      if (status.phase === "retrying") awaited.firstError ??= status.message;
      onProgress?.(progressOf(awaited, status), awaited.resource);
      return;
    }
    pending.delete(uid);
    if (awaited.verdict === "done") confirm(awaited);
    else failed = onFailed === undefined;
  };

  const limits = {
    timeout: errorMayRepeat ? repeatedErrorTimeout : timeout,
    cancel: AbortSignal.any([cancel, defective.signal]),
  };
  await watchUntil(session, { kind, query, ...limits }, (change: WatchEvent) => {
    if (change.type === "listed") {
      const listed = new Map(change.objects.map((present) => [uidOf(present), present]));
      for (const uid of [...pending.keys()]) see(uid, listed.get(uid));
    } else {
      see(uidOf(change.object), change.type === "changed" ? change.object : undefined, finalStateIn(change));
    }
    return failed || pending.size === 0;
  });
  const error = await reported;
  if (error !== undefined) throw error;
  if (errorMayRepeat) for (const awaited of pending.values()) awaited.verdict = "failed";
}

/** The error after which the operator is trying again, if it is. */
function errorOf(resource: Resource): string | undefined {
  const { phase, reason, message } = resource.operator.status(resource);
  return phase === "retrying" ? (message ?? reason) : undefined;
}

function progressOf({ resource, firstError }: Awaited, status: Status): string {
  const held = heldByOthersAlone(resource);
  if (held) return held.summary;
  const now = readableMessage(status.message ?? status.reason);
  return firstError === undefined || status.phase === "retrying"
    ? now
    : `${now} (after: ${readableMessage(firstError)})`;
}

function waitAgainAdvice({ resource }: Awaited, goal: Goal): Advice {
  return {
    say: "The operation goes on in the cluster. To wait for it again:",
    run: svcat("wait", ...argumentsFor(resource), "--for", goal),
  };
}

/** A diagnosis that fails or hangs must not hide the error that it was meant to explain. */
async function rootCause(session: Session, { resource }: Awaited): Promise<Trouble | undefined> {
  const outcome = await Promise.race([
    attempt(() => diagnose(resource, session.cachedReader())),
    setTimeout(longestDiagnosis, undefined, { ref: false }),
  ]);
  return outcome && "value" in outcome && isTrouble(outcome.value) ? rootOf(outcome.value) : undefined;
}

async function failureOf(session: Session, awaited: Awaited, goal: Goal): Promise<Failure> {
  const { resource, gone, defect } = awaited;
  const label = labelFor(resource);
  if (defect) return new Failure(`${label} is not usable: ${defect.summary}`, { advice: defect.advice });
  if (gone) return new Failure(`${label} was deleted before it became ready`);
  if (goal === "ready" && isTerminating(resource.object)) {
    return new Failure(`${label} is scheduled for deletion, and will not become ready`, {
      advice: [doctorAdvice(resource, "See what the deletion waits for:")],
    });
  }
  const { phase, reason, message } = resource.operator.status(resource);
  const cause = (await rootCause(session, awaited))?.cause;
  const what = goal === "deleted" ? `the deletion of ${label}` : label;
  return new Failure(`${what} failed (${reason})`, {
    details: message === undefined ? [] : [readableMessage(message, cause?.speaker)],
    // After one attempt of many, only the remedy is news: the rest of the advice is to make that attempt.
    advice: phase === "failed" ? cause?.advice : cause?.advice.slice(0, 1),
  });
}

async function timeoutOf(
  session: Session,
  pending: Awaited[],
  goal: Goal,
  timeout: number,
): Promise<TimedOut> {
  const explained = pending.slice(0, mostExplained);
  const roots = await Promise.all(explained.map((awaited) => rootCause(session, awaited)));
  const details = explained.flatMap((awaited, index) => lastSeen(awaited, roots[index]));
  if (pending.length > explained.length) details.push(`and ${pending.length - explained.length} more`);
  const remedies = roots.find((root) => root !== undefined && !root.cause.transient)?.cause.advice ?? [];
  const only = pending.length === 1 ? pending[0] : undefined;
  const what = only ? labelFor(only.resource) : count(pending.length, "object");
  return new TimedOut(`timed out after ${formatDuration(timeout)} waiting for ${what} to be ${goal}`, {
    details,
    advice: [...remedies, ...pending.slice(0, 1).map((awaited) => waitAgainAdvice(awaited, goal))],
  });
}

function lastSeen({ resource, firstError }: Awaited, root: Trouble | undefined): string[] {
  const status = resource.operator.status(resource);
  const through = root && root.resource !== resource ? `waits for ${labelFor(root.resource)}: ` : "";
  const [words, first] = [root?.cause.words ?? status.message, firstError].map(
    (message) => message && readableMessage(message, root?.cause.speaker),
  );
  return [
    `${labelFor(resource)}: ${through}${root?.cause.summary ?? status.reason}`,
    ...(words === undefined ? [] : [`last message: ${words}`]),
    ...(first === undefined || first === words ? [] : [`first error: ${first}`]),
  ];
}
