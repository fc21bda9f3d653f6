import { textAt } from "../../base/values.ts";
import { listOf } from "../../base/words.ts";
import { type KubeObject, nameOf, namespaceOf } from "../../k8s/objects.ts";
import type { Recorded } from "../interface/deletion.ts";
import type { Subject } from "../interface/kinds.ts";
import { type CachedReader, visible } from "../interface/reader.ts";
import { labelsFor } from "../shared/naming.ts";
import { brokerLabel, brokerOf } from "./broker.ts";
import { queueKind, vhostKind } from "./kinds.ts";
import { partsOf } from "./ownership.ts";

export async function deletedWith(
  subject: Subject,
  reader: CachedReader,
  recorded: Recorded,
): Promise<string[]> {
  if (subject.kind === vhostKind) return [await queuesIn(subject.object, reader, recorded)];
  const parts = await partsOf(subject, reader);
  if (parts === "forbidden") return ["the objects that it owns, which you may not list"];
  return parts.length > 0 ? [`the objects that it owns: ${labelsFor(parts)}`] : [];
}

function placeOf(object: KubeObject, vhost = textAt(object, "spec.vhost") ?? "/"): string {
  return `${brokerLabel(brokerOf(object))} ${vhost}`;
}

/** Retaining a queue stops the operator from deleting it, not the broker from deleting it with its vhost. */
async function queuesIn(vhost: KubeObject, reader: CachedReader, recorded: Recorded): Promise<string> {
  const place = placeOf(vhost, textAt(vhost, "spec.name"));
  const present =
    visible(await reader.where(queueKind, undefined, placeOf, place)) ??
    visible(await reader.where(queueKind, namespaceOf(vhost), placeOf, place)) ??
    [];
  const queues = [...present, ...(await recorded(queueKind)).filter((queue) => placeOf(queue) === place)];
  const names = [...new Set(queues.map((queue) => textAt(queue, "spec.name") ?? nameOf(queue)))];
  // Applications declare queues too, and those have no object.
  return names.length > 0
    ? `every queue in it, retained or not, among them ${listOf(names)}`
    : "any queue that an application has declared in it";
}
