import { longestTimer } from "../base/clock.ts";
import { Interrupted } from "../base/errors.ts";
import type { Query, WatchEvent } from "../k8s/cluster.ts";
import { type Kind, type KubeObject, type ObjectRef, resourceVersionOf } from "../k8s/objects.ts";
import type { Session } from "./session.ts";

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

/** The object once the condition holds, or as it stands when the time is up. Undefined: it is gone. */
export async function watchObject(
  session: Session,
  { kind, namespace, name }: ObjectRef,
  timeout: number,
  holds: (object: KubeObject | undefined) => boolean,
): Promise<KubeObject | undefined> {
  let present: KubeObject | undefined;
  await watchUntil(
    session,
    { kind, query: { namespace, fieldSelector: selectByName(name) }, timeout },
    (change) => {
      if (change.type === "listed") present = change.objects[0];
      else present = change.type === "changed" ? change.object : undefined;
      return holds(present);
    },
  );
  return present;
}

/** The object once it differs from `known`. */
export function nextState(
  session: Session,
  ref: ObjectRef,
  known: KubeObject | undefined,
  timeout: number,
): Promise<KubeObject | undefined> {
  const version = known && resourceVersionOf(known);
  return watchObject(session, ref, timeout, (object) => (object && resourceVersionOf(object)) !== version);
}
