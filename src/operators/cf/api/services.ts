// What Cloud Foundry itself says of an instance or a key.

import { second } from "../../../base/duration.ts";
import { attempt } from "../../../base/in-parallel.ts";
import { type JsonObject, textAt } from "../../../base/values.ts";
import type { Subject } from "../../interface/kinds.ts";
import { type CachedReader, visible } from "../../interface/reader.ts";
import { findSubject } from "../../shared/finding.ts";
import type { Operation } from "../../shared/platform/orphans.ts";
import { bindingKind, instanceKind, parentOf, spaceGuidOf, spaceKind } from "../kinds.ts";
import { facts } from "../status.ts";
import { apiOf } from "./client.ts";

export function lastOperationOf(service: JsonObject | undefined): Operation {
  return {
    type: textAt(service, "last_operation.type"),
    state: textAt(service, "last_operation.state"),
    description: textAt(service, "last_operation.description"),
  };
}

/** A diagnosis is still of use without the platform's answer, so it does not wait long for one. */
const timeout = 3 * second;

/** Undefined when Cloud Foundry cannot be asked: the user may not read the credentials, or it does not answer. */
export async function lookUp(
  subject: Subject,
  reader: CachedReader,
): Promise<JsonObject | "gone" | undefined> {
  const guid = facts(subject).externalId;
  const instance = subject.kind === bindingKind ? await visibleParent(subject, reader) : subject;
  const space = instance?.kind === instanceKind ? await visibleParent(instance, reader) : undefined;
  if (guid === undefined || space === undefined) return undefined;
  const outcome = await attempt(async () => {
    const api = visible(await apiOf(space, reader, timeout));
    const spaceGuid = textAt(subject.object, "status.spaceGuid") ?? spaceGuidOf(space.object) ?? "";
    // To a user who has lost the space, everything in it seems gone. And a platform that is down is asked only once.
    if (!api || !(await reader.remote(`cf space ${spaceGuid}`, () => api.get(spaceKind.kind, spaceGuid))))
      return undefined;
    return (await reader.remote(`cf ${guid}`, () => api.get(subject.kind.kind, guid))) ?? "gone";
  });
  return "value" in outcome ? outcome.value : undefined;
}

export async function visibleParent(subject: Subject, reader: CachedReader): Promise<Subject | undefined> {
  return findSubject(parentOf(subject), reader);
}
