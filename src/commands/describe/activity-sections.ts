// Who uses a service, and what has happened to it.

import { formatAge } from "../../base/duration.ts";
import { describeUnlisted, labelOfWorkload } from "../../engine/consumers.ts";
import { readableMessage } from "../../operators/shared/messages.ts";
import type { Section } from "../../render/details.ts";
import type { Cell } from "../../render/surface.ts";
import type { Description } from "../../usecases/describe/services.ts";

export function workloadsSection({ usedBy, summary }: Description): Section[] {
  if (usedBy === undefined) return [];
  const rows = usedBy.workloads.map((workload) => [
    `${labelOfWorkload(workload)}${workload.namespace === summary.namespace ? "" : ` in ${workload.namespace}`}`,
    workload.secret,
    workload.uses.join(", "),
    String(workload.pods.length),
  ]);
  const gap = describeUnlisted(usedBy);
  const lines: Cell[] = gap
    ? [{ text: `${rows.length > 0 ? "perhaps more" : "unknown"}: ${gap}`, tone: "quiet" }]
    : [];
  return [{ title: "Workloads", table: { headers: ["NAME", "SECRET", "THROUGH", "PODS"], rows }, lines }];
}

export function eventsSection({ history: { events } }: Description, now: number): Section[] {
  if (events === "forbidden")
    return [{ title: "Events", lines: [{ text: "unknown: you may not list Events", tone: "quiet" }] }];
  const rows = events.map(({ type, reason, message, count, lastSeen }): Cell[] => [
    { text: type, tone: type === "Warning" ? "bad" : undefined },
    reason,
    `${lastSeen === undefined ? "" : formatAge(now - lastSeen)}${count > 1 ? ` (x${count})` : ""}`,
    readableMessage(message),
  ]);
  return [{ title: "Events", table: { headers: ["TYPE", "REASON", "AGE", "MESSAGE"], rows } }];
}
