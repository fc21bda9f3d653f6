import type { DryRun } from "../base/dry-run.ts";
import { formatDuration, minute } from "../base/duration.ts";
import { Failure, TimedOut } from "../base/errors.ts";
import type { Cluster } from "../k8s/cluster.ts";
import { isRefusal, mayHaveLanded } from "../k8s/errors.ts";
import {
  type Address,
  addressOf,
  finalizersOf,
  isTerminating,
  type KubeObject,
  uidOf,
} from "../k8s/objects.ts";
import type { Session } from "../operators/session.ts";
import type { Procedure, Step, Write } from "../operators/steps.ts";
import { createSurvey, type Survey } from "../operators/survey.ts";
import { nextState } from "./watch.ts";

/** The object that a procedure is about. */
export interface Focus {
  address: Address;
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
  survey?: Survey;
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

/** Some operators undo our step at once, so a race may be lost many times before it is won. */
const mostWrites = 60;
const mostFaults = 4;

/** This very object, and no later namesake. */
export function pinned({ kind, object }: { kind: Address["kind"]; object: KubeObject }): Focus {
  return { address: addressOf(kind, object), object, uid: uidOf(object) };
}

/** Takes a procedure's steps until it is done. After any setback it looks again and lets the procedure decide. */
export async function runSteps(
  session: Session,
  focus: Focus,
  procedure: Procedure,
  { dryRun, timeout = 5 * minute, survey: sharedSurvey, onStep, onWritten }: RunOptions = {},
): Promise<Run> {
  const { cluster, clock, signal } = session;
  const { address, uid } = focus;
  const deadline = clock.now() + timeout;
  const ours = (found: KubeObject | undefined): KubeObject | undefined =>
    found && (uid === undefined || uidOf(found) === uid) ? found : undefined;
  const look = async (): Promise<KubeObject | undefined> => ours(await cluster.get(address));

  const written: Write[] = [];
  let object = focus.object ?? (await look());
  let survey = sharedSurvey;
  let attempts = 0;
  let faults = 0;

  for (;;) {
    const step = await procedure(object, survey ?? createSurvey(session));
    // What a shared survey remembers may have been let go since.
    if (step.action === "refuse" && survey !== undefined) {
      survey = undefined;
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
      object = ours(await nextState(session, address, object, Math.min(left, step.atMost ?? left)));
      survey = undefined;
      attempts = 0;
      continue;
    }

    if (dryRun === "client") return { object, written: [step] };
    if (++attempts > mostWrites) {
      throw new Failure(`could not ${step.does}: ${address.name} keeps being changed by someone else`, {
        advice: [{ say: "Run the same command again, or stop the controller that is changing it." }],
      });
    }

    try {
      const [taken, answer] = await takeOrFallBack(cluster, step, dryRun === "server");
      written.push(taken);
      if (dryRun) return { object, written };
      onWritten?.(taken);
      if (isSameAddress(targetOf(taken), address)) {
        object = ours(answer);
      } else {
        object = await look();
        survey = undefined;
      }
    } catch (error) {
      if (mayHaveLanded(error) && !dryRun) onWritten?.(step);
      if (!isLostRace(error, step) && (!mayHaveLanded(error) || ++faults > mostFaults)) throw error;
      if (attempts > 1 || faults > 0)
        await clock.sleep(clock.random() * Math.min(20 * attempts * 2 ** faults, 1000), signal);
      object = await look();
      survey = undefined;
    }
  }
}

function isLostRace(error: unknown, write: Write): boolean {
  return isRefusal(error, "conflict", write.action === "create" ? "already-exists" : "not-found");
}

function targetOf(write: Write): Address {
  return write.action === "create" ? addressOf(write.kind, write.object) : write.address;
}

function isSameAddress(one: Address, other: Address): boolean {
  return (
    one.kind === other.kind &&
    one.name === other.name &&
    (!one.kind.namespaced || one.namespace === other.namespace)
  );
}

async function takeOrFallBack(
  cluster: Cluster,
  write: Write,
  dryRun: boolean,
): Promise<[Write, KubeObject | undefined]> {
  try {
    return [write, await take(cluster, write, dryRun)];
  } catch (error) {
    const fallback = write.action === "patch" ? write.ifDenied : undefined;
    if (fallback === undefined || !isRefusal(error, "denied") || error.webhook !== fallback.by) throw error;
    return takeOrFallBack(cluster, fallback.take, dryRun);
  }
}

async function take(cluster: Cluster, write: Write, dryRun: boolean): Promise<KubeObject | undefined> {
  if (write.action === "create") return cluster.create(write.kind, write.object, { dryRun });
  if (write.action === "delete") return cluster.delete(write.address, { ...write.options, dryRun });
  const patched = await cluster.patch(write.address, write.patch, { subresource: write.subresource, dryRun });
  // The patch that takes the last finalizer off a terminating object also deletes it.
  return isTerminating(patched) && finalizersOf(patched).length === 0 ? undefined : patched;
}
