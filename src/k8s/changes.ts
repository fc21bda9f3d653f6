import type { WatchEvent } from "./cluster.ts";
import { type KubeObject, resourceVersionOf, uidOf } from "./objects.ts";

type Change = Exclude<WatchEvent, { type: "listed" }>;

/** What an event adds to `known`, which it updates. A list repeats what was seen, and omits what went meanwhile. */
export function unseenChanges(event: WatchEvent, known: Map<string, KubeObject>): Change[] {
  if (event.type !== "listed") {
    if (event.type === "deleted") known.delete(uidOf(event.object));
    else known.set(uidOf(event.object), event.object);
    return [event];
  }
  const present = new Set(event.objects.map(uidOf));
  const gone = [...known.values()].filter((object) => !present.has(uidOf(object)));
  const changed = event.objects.filter(
    (object) => resourceVersionOf(known.get(uidOf(object)) ?? {}) !== resourceVersionOf(object),
  );
  return [
    ...gone.flatMap((object) => unseenChanges({ type: "deleted", object, isInferred: true }, known)),
    ...changed.flatMap((object) => unseenChanges({ type: "changed", object }, known)),
  ];
}
