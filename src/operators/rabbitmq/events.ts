import { textAt } from "../../base/values.ts";
import { coreKinds, type KubeObject, namespaceOf, uidOf } from "../../k8s/objects.ts";
import { type CachedReader, visible } from "../interface/reader.ts";

const eventsByUid = new WeakMap<KubeObject[], Map<string | undefined, KubeObject>>();

/** The only trace of a failed deletion; its cause goes to the operator's log alone. One list serves all objects. */
export async function failedDeletion(
  object: KubeObject,
  reader: CachedReader,
): Promise<KubeObject | undefined> {
  const events = await reader.all(coreKinds.event, namespaceOf(object), "reason=FailedDelete");
  if (events === "forbidden") return undefined;
  const index =
    eventsByUid.get(events) ?? new Map(events.map((event) => [textAt(event, "involvedObject.uid"), event]));
  eventsByUid.set(events, index);
  return index.get(uidOf(object));
}

/** The Event of a deletion names the kind after a call to RabbitMQ, and the object where there was none. */
export function namedAsDeleted(
  messages: Map<string | undefined, string | undefined> | undefined,
): string | undefined {
  return messages?.get("SuccessfulDelete")?.replace("successfully deleted ", "");
}

/** What the operator has said of one object, as a message for each reason. Undefined if Events may not be listed. */
export async function messagesAbout(
  object: KubeObject,
  reader: CachedReader,
): Promise<Map<string | undefined, string | undefined> | undefined> {
  const selector = `involvedObject.uid=${uidOf(object)}`;
  const events = visible(await reader.all(coreKinds.event, namespaceOf(object), selector));
  return events && new Map(events.map((event) => [textAt(event, "reason"), textAt(event, "message")]));
}
