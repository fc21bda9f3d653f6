import type { DryRun } from "../base/dry-run.ts";
import { formatDuration, minute, second } from "../base/duration.ts";
import { Failure, TimedOut } from "../base/errors.ts";
import type { Cluster } from "../k8s/cluster.ts";
import { isStatusError, mayHaveLanded } from "../k8s/errors.ts";
import {
  finalizersOf,
  isTerminating,
  type KubeObject,
  type ObjectRef,
  refOf,
  uidOf,
} from "../k8s/objects.ts";
import type { CachedReader } from "../operators/interface/reader.ts";
import type { ClusterWrite, Procedure, Step, Write } from "../operators/interface/steps.ts";
import type { Session } from "./session.ts";
import { nextState, watchObject } from "./watch.ts";

/** The object that a procedure is about. */
export interface Target {
  ref: ObjectRef;
  /** The present state, if it is in hand. */
  object?: KubeObject;
  /** With this, a namesake under another UID reads as "gone". */
  uid?: string;
}

export interface RunOptions {
  /** Stops at the first write, since the steps after it depend on its result. */
  dryRun?: DryRun;
  /** Bounds the waiting. */
  timeout?: number;
  /** Serves until the first setback or wait. Bulk work shares one. */
  reader?: CachedReader;
  onStep?(step: Step): void;
  /** After each write that landed, or may have. */
  onWritten?(write: Write): void;
}

export interface Run {
  /** The last state seen. Undefined: it is gone. */
  object: KubeObject | undefined;
  written: Write[];
}

/** A procedure said no. */
export class Refused extends Failure {}

/** Every write met a change that someone else had just made. */
export class RaceLost extends Failure {}

/** Some operators undo our step at once, so a race may be lost many times before it is won. */
const mostWrites = 60;
/** From far away each round is slow, and a race that is lost so often and so long will not be won. */
const hopelessRace = { writes: 20, time: 10 * second };
const mostFaults = 4;

/** This very object, and no later namesake. */
export function pinned({ kind, object }: { kind: ObjectRef["kind"]; object: KubeObject }): Target {
  return { ref: refOf(kind, object), object, uid: uidOf(object) };
}

/** Takes a procedure's steps until it is done. After any setback it looks again and lets the procedure decide. */
export async function runSteps(
  session: Session,
  target: Target,
  procedure: Procedure,
  { dryRun, timeout = 5 * minute, reader: sharedReader, onStep, onWritten }: RunOptions = {},
): Promise<Run> {
  const { cluster, clock, signal } = session;
  const { ref, uid } = target;
  const deadline = clock.now() + timeout;
  const ours = (found: KubeObject | undefined): KubeObject | undefined =>
    found && (uid === undefined || uidOf(found) === uid) ? found : undefined;
  const look = async (): Promise<KubeObject | undefined> => ours(await cluster.get(ref));

  const written: Write[] = [];
  let object = target.object ?? (await look());
  let reader = sharedReader;
  let attempts = 0;
  let firstAttemptAt = 0;
  let faults = 0;

  for (;;) {
    let step = await procedure(object, reader ?? session.cachedReader());
    if (step.action === "wait" && clock.now() >= deadline) step = step.ifSilent ?? step;
    // What a shared reader has cached may have changed since.
    if (step.action === "refuse" && reader !== undefined) {
      reader = undefined;
      continue;
    }
    onStep?.(step);
    if (step.action === "done") return { object, written };
    if (step.action === "refuse") throw new Refused(step.reason, { advice: step.advice });

    if (step.action === "wait") {
      if (dryRun) return { object, written };
      const left = deadline - clock.now();
      if (left <= 0) {
        throw new TimedOut(`timed out after ${formatDuration(timeout)} waiting for ${step.for}`, {
          advice: [{ say: "Run the same command again to carry on from here." }],
        });
      }
      const time = Math.min(left, step.atMost ?? left);
      if (step.until) await watchObject(session, step.until.ref, { timeout: time }, step.until.holds);
      object = step.until ? await look() : ours(await nextState(session, ref, object, time));
      reader = undefined;
      attempts = 0;
      continue;
    }

    if (dryRun === "client") return { object, written: [step] };
    if (attempts++ === 0) firstAttemptAt = clock.now();
    const isHopeless = attempts > hopelessRace.writes && clock.now() - firstAttemptAt > hopelessRace.time;
    if (attempts > mostWrites || isHopeless) {
      throw new RaceLost(`could not ${step.does}: ${ref.name} keeps being changed by someone else`, {
        advice: [
          {
            say: "Run the same command again nearer the API server, or stop the controller that is changing it.",
          },
        ],
      });
    }

    if (step.action === "call") {
      written.push(step);
      if (dryRun) return { object, written };
      // A call that fails may have landed all the same.
      await step.send(signal).finally(() => onWritten?.(step));
      object = await look();
      reader = undefined;
      continue;
    }

    try {
      const [taken, answer] = await takeOrFallBack(cluster, step, dryRun === "server");
      written.push(taken);
      if (dryRun) return { object, written };
      onWritten?.(taken);
      if (isSameRef(targetOf(taken), ref)) {
        object = ours(answer);
      } else {
        object = await look();
        reader = undefined;
      }
    } catch (error) {
      if (mayHaveLanded(error) && !dryRun) onWritten?.(step);
      const mayPass = mayHaveLanded(error) || (step.mayBeEarly && isStatusError(error, "denied"));
      if (!isLostRace(error, step) && (!mayPass || ++faults > mostFaults)) throw error;
      if (attempts > 1 || faults > 0)
        await clock.sleep(clock.random() * Math.min(20 * attempts * 2 ** faults, 1000), signal);
      object = await look();
      reader = undefined;
    }
  }
}

function isLostRace(error: unknown, write: ClusterWrite): boolean {
  return isStatusError(error, "conflict", write.action === "create" ? "already-exists" : "not-found");
}

function targetOf(write: ClusterWrite): ObjectRef {
  return write.action === "create" ? refOf(write.kind, write.object) : write.ref;
}

function isSameRef(one: ObjectRef, other: ObjectRef): boolean {
  return (
    one.kind === other.kind &&
    one.name === other.name &&
    (!one.kind.namespaced || one.namespace === other.namespace)
  );
}

async function takeOrFallBack(
  cluster: Cluster,
  write: ClusterWrite,
  dryRun: boolean,
): Promise<[ClusterWrite, KubeObject | undefined]> {
  try {
    return [write, await take(cluster, write, dryRun)];
  } catch (error) {
    if (write.action === "delete" && write.ifConflict && isStatusError(error, "conflict")) {
      return takeOrFallBack(cluster, write.ifConflict, dryRun).catch((second) => {
        throw isStatusError(second, "forbidden") ? error : second;
      });
    }
    const fallback = write.ifDenied;
    if (fallback === undefined || !isStatusError(error, "denied") || error.webhook !== fallback.by)
      throw error;
    return takeOrFallBack(cluster, fallback.take, dryRun);
  }
}

async function take(cluster: Cluster, write: ClusterWrite, dryRun: boolean): Promise<KubeObject | undefined> {
  if (write.action === "create") return cluster.create(write.kind, write.object, { dryRun });
  if (write.action === "delete") return cluster.delete(write.ref, { ...write.options, dryRun });
  const patched = await cluster.patch(write.ref, write.patch, { subresource: write.subresource, dryRun });
  // The patch that takes the last finalizer off a terminating object also deletes it.
  return isTerminating(patched) && finalizersOf(patched).length === 0 ? undefined : patched;
}
