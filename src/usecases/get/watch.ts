import type { Source } from "../../engine/locate.ts";
import type { Session } from "../../engine/session.ts";
import type { Query, WatchEvent } from "../../k8s/cluster.ts";
import { type KubeObject, resourceVersionOf, uidOf } from "../../k8s/objects.ts";
import type { Resource } from "../../operators/operator.ts";

export interface ResourceEvent {
  resource: Resource;
  gone: boolean;
}

/** Shows the present objects and then each change, until the session is interrupted. */
export async function watchSources(
  session: Session,
  sources: Source[],
  query: Query,
  show: (events: ResourceEvent[]) => Promise<void>,
): Promise<void> {
  const stop = new AbortController();
  // One at a time, so that the rows of two kinds do not interleave.
  let shown = Promise.resolve();
  const listWatch = async (source: Source): Promise<void> => {
    const known = new Map<string, KubeObject>();
    for await (const change of session.cluster.listWatch(source.kind, query, stop.signal)) {
      const events = unseenChanges(change, known).map(([object, gone]) => ({
        resource: { ...source, object },
        gone,
      }));
      shown = shown.then(() => show(events));
      await shown;
    }
  };
  try {
    await Promise.all(sources.map(listWatch));
  } finally {
    stop.abort();
  }
}

/** A list after a lost stream repeats what was shown, and omits what went meanwhile. */
function unseenChanges(
  change: WatchEvent,
  known: Map<string, KubeObject>,
): [object: KubeObject, gone: boolean][] {
  if (change.type !== "listed") {
    if (change.type === "deleted") known.delete(uidOf(change.object));
    else known.set(uidOf(change.object), change.object);
    return [[change.object, change.type === "deleted"]];
  }
  const present = new Set(change.objects.map(uidOf));
  const gone = [...known.values()].filter((object) => !present.has(uidOf(object)));
  const changed = change.objects.filter(
    (object) => resourceVersionOf(known.get(uidOf(object)) ?? {}) !== resourceVersionOf(object),
  );
  return [
    ...gone.flatMap((object) => unseenChanges({ type: "deleted", object }, known)),
    ...changed.flatMap((object) => unseenChanges({ type: "changed", object }, known)),
  ];
}
