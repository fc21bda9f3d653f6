import { longestTimer } from "../base/clock.ts";
import { second } from "../base/duration.ts";
import { Interrupted } from "../base/errors.ts";
import type { Query, WatchEvent } from "../k8s/cluster.ts";
import { type Kind, type KubeObject, type ObjectRef, resourceVersionOf } from "../k8s/objects.ts";
import type { Session } from "./session.ts";

/** How far one watch may be behind another. */
export const watchLag = 2 * second;

export function selectByName(name: string): string {
  return `metadata.name=${name.replace(/[\\,=]/g, "\\$&")}`;
}

/**
 * Feeds changes to `isOver` until it says yes (true), or until the time is up or `cancel` aborts (false).
 * The present state is always looked at, even with no time at all.
 */
export async function watchUntil(
  { cluster, signal }: Session,
  { kind, query, timeout, cancel }: { kind: Kind; query: Query; timeout: number; cancel?: AbortSignal },
  isOver: (change: WatchEvent) => boolean,
): Promise<boolean> {
  const stop = new AbortController();
  const abort = (): void => stop.abort();
  let seen = false;
  let late = false;
  const timer = setTimeout(
    () => {
      late = true;
      if (seen) abort();
    },
    Math.min(timeout, longestTimer),
  );
  if (timeout === Number.POSITIVE_INFINITY) clearTimeout(timer);
  const ended = cancel ? AbortSignal.any([stop.signal, cancel]) : stop.signal;
  try {
    for await (const change of cluster.listWatch(kind, query, ended)) {
      seen = true;
      if (isOver(change)) return true;
      if (late) break;
    }
    if (signal.aborted) throw new Interrupted();
    return false;
  } finally {
    clearTimeout(timer);
    abort();
  }
}

/** The state in which an object vanished, if the event shows that. */
export function finalStateIn(change: WatchEvent): KubeObject | undefined {
  return change.type === "deleted" && !change.isInferred ? change.object : undefined;
}

interface WatchOptions {
  timeout?: number;
  cancel?: AbortSignal;
  onFinalState?(object: KubeObject): void;
}

/**
 * Feeds each state of one object to `isOver`, and returns the last: undefined if it is gone. A deletion that is
 * watched shows the object's `final` state.
 */
export async function watchObject(
  session: Session,
  { kind, namespace, name }: ObjectRef,
  { timeout = Number.POSITIVE_INFINITY, cancel, onFinalState }: WatchOptions,
  isOver: (present: KubeObject | undefined, final?: KubeObject) => boolean,
): Promise<KubeObject | undefined> {
  const query = { namespace, fieldSelector: selectByName(name) };
  let present: KubeObject | undefined;
  await watchUntil(session, { kind, query, timeout, cancel }, (change) => {
    if (change.type === "listed") present = change.objects[0];
    else present = change.type === "changed" ? change.object : undefined;
    const final = finalStateIn(change);
    if (final) onFinalState?.(final);
    return isOver(present, change.type === "deleted" ? change.object : undefined);
  });
  return present;
}

/** The object once it differs from `known`. */
export function nextState(
  session: Session,
  ref: ObjectRef,
  known: KubeObject | undefined,
  timeout: number,
  onFinalState?: WatchOptions["onFinalState"],
): Promise<KubeObject | undefined> {
  const version = known && resourceVersionOf(known);
  return watchObject(
    session,
    ref,
    { timeout, onFinalState },
    (object) => (object && resourceVersionOf(object)) !== version,
  );
}
