import type { Advice } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import { objectAt, textAt } from "../../base/values.ts";
import { briefListOf } from "../../base/words.ts";
import {
  apiVersionOf,
  conditionOf,
  coreKinds,
  isTerminating,
  type KubeObject,
  namespaceOf,
  uidOf,
} from "../../k8s/objects.ts";
import type { DeletionVerdict } from "../interface/deletion.ts";
import { holdsOwnFinalizer, type Subject } from "../interface/kinds.ts";
import { type CachedReader, visible } from "../interface/reader.ts";
import { abandonAdvice } from "../shared/deletion-advice.ts";
import { labelFor, labelFrom } from "../shared/naming.ts";
import { configOf, facts, placedNameOf } from "./identity.ts";
import { policyOf } from "./policy.ts";
import { hasBegunCreating, isDeletionAccepted } from "./status.ts";
import { findKind, foreignIn, hiddenIn, nodesBeneath, subjectsIn } from "./tree.ts";
import { adviceOnUsages, describeUsages, isInUse, usagesOf } from "./usages.ts";

export async function deletedWith(subject: Subject, reader: CachedReader): Promise<string[]> {
  const nodes = await nodesBeneath(subject, reader);
  const [others, hidden] = [foreignIn(nodes).map(({ label }) => label), hiddenIn(nodes)];
  return [
    ...(others.length > 0 ? [briefListOf(others)] : []),
    ...(hidden.length > 0 ? [`${briefListOf(hidden)}, which you may not read, with any data there`] : []),
  ];
}

/** It refuses before the webhook can, since a deletion that the webhook refuses may be replayed later. */
export async function checkDeletion(subject: Subject, reader: CachedReader): Promise<void> {
  if (isTerminating(subject.object)) return;
  const nodes = await nodesBeneath(subject, reader);
  // A Composition orders its resources' deletions with Usages, which go with the composite.
  const composed = new Set(foreignIn(nodes).map(({ object }) => uidOf(object)));
  for (const each of [subject, ...subjectsIn(nodes)]) {
    if (policyOf(each.object) === "delete")
      await refuseIfShared(each, reader, [
        abandonAdvice(subject, `To drop ${labelFor(subject)} and leave the service:`),
      ]);
    if (!isInUse(each.object)) continue;
    const usages = await usagesOf(each, reader);
    if (each !== subject && usages.length > 0 && usages.every(({ object }) => composed.has(uidOf(object))))
      continue;
    const what = each === subject ? "it" : labelFor(each);
    throw new Failure(
      `${labelFor(subject)} was not deleted: ${what} is protected by ${describeUsages(usages)}`,
      {
        advice: adviceOnUsages(each, usages),
      },
    );
  }
}

/** `namespace/name` of the Secret that its ProviderConfig logs in with. */
async function loginOf({ kind, object }: Subject, reader: CachedReader): Promise<string | undefined> {
  const config = configOf(object);
  // Some providers keep their ProviderConfigs in the resources' group, and others in the group above it.
  const apis = [apiVersionOf(kind), `${kind.group.replace(/^[^.]+\./, "")}/v1beta1`];
  for (const apiVersion of apis) {
    const configKind = await findKind({ apiVersion, kind: config.kind }, reader);
    if (configKind === undefined) continue;
    const credentials = objectAt(
      visible(await reader.find({ ...config, kind: configKind })),
      "spec.credentials",
    );
    const secret = objectAt(credentials, "secretRef") ?? objectAt(credentials, "connectionSecretRef");
    const place = textAt(secret, "namespace") ?? config.namespace;
    return secret && [place, textAt(secret, "name"), textAt(secret, "key")].join("/");
  }
  return undefined;
}

/**
 * The engine compares IDs within a kind. One real resource may also be held through another ProviderConfig with
 * the same credentials, or by the kind's twin of the other scope, as during a migration to namespaced kinds.
 */
export async function refuseIfShared(
  subject: Subject,
  reader: CachedReader,
  advice: Advice[] = [],
): Promise<void> {
  const { kind, object } = subject;
  const name = placedNameOf(object);
  if (kind.isComposite || name === undefined) return;
  const twinGroup = kind.namespaced
    ? kind.group.replace(".m.", ".")
    : kind.group.replace(/\.\w+\.io$/, ".m$&");
  const twin = kind.sibling?.({ apiVersion: `${twinGroup}/${kind.version}`, kind: kind.kind });
  for (const each of new Set([kind, twin ?? kind])) {
    for (const found of visible(await reader.where(each, undefined, placedNameOf, name)) ?? []) {
      const other = { kind: each, object: found };
      if (isTerminating(found) || (each === kind && facts(other).externalId === facts(subject).externalId))
        continue;
      const [ours, theirs] = await Promise.all([loginOf(subject, reader), loginOf(other, reader)]);
      if (ours === undefined || ours !== theirs) continue;
      const holder = labelFrom(namespaceOf(object), other);
      throw new Failure(
        `this would destroy the service of ${labelFor(subject)}, which is also held by ${holder}`,
        {
          advice,
        },
      );
    }
  }
}

async function hasDeletionEvent(object: KubeObject, reader: CachedReader): Promise<boolean> {
  const selector = `involvedObject.uid=${uidOf(object)},reason=DeletedExternalResource`;
  const events = await reader.all(coreKinds.event, namespaceOf(object) ?? "default", selector);
  return Boolean(visible(events)?.length);
}

/** The object may go before its last state is seen, so the provider's Event counts too. */
export async function verifyDeletion(subject: Subject, reader: CachedReader): Promise<DeletionVerdict> {
  const { kind, object } = subject;
  if (kind.isComposite) {
    const hidden = hiddenIn(await nodesBeneath(subject, reader));
    return hidden.length > 0
      ? { state: "unknown", why: `you may not read ${briefListOf(hidden)}` }
      : { state: "deleted" };
  }
  // An imported resource exists though no creation began. The provider reports Ready once it has found it.
  const mayExist = hasBegunCreating(object) || conditionOf(object, "Ready") !== undefined;
  const wasNeverMade = !mayExist && !holdsOwnFinalizer(subject) && !isTerminating(object);
  if (wasNeverMade || isDeletionAccepted(object) || (await hasDeletionEvent(object, reader)))
    return { state: "deleted" };
  return { state: "unknown", why: "the provider reported no deletion", isPending: true };
}
