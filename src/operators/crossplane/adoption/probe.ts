// Under any other policy, the provider makes an empty service where the old one is gone, and calls it ready. So an
// orphan's new object begins by only observing.

import { isDeepStrictEqual } from "node:util";
import { Failure } from "../../../base/errors.ts";
import { type JsonObject, objectAt } from "../../../base/values.ts";
import { annotationOf, type KubeObject, type ObjectRef } from "../../../k8s/objects.ts";
import { holdsOwnFinalizer, type Subject } from "../../interface/kinds.ts";
import type { LostService } from "../../interface/ledger.ts";
import { adoptedManifest } from "../../shared/adopting.ts";
import { readableMessage } from "../../shared/messages.ts";
import { absence } from "../diagnosis/errors.ts";
import { createKey, deletionAttemptKey, externalNameKey, inUseLabel, pausedKey } from "../keys.ts";
import { actionsOf } from "../policy.ts";
import { hasRejectedPolicies, syncedOf } from "../status.ts";

/** Marks an object that an adoption has made and not yet finished with. */
export const probingKey = "kubectl-svcat/probing";

const bygone = [
  pausedKey,
  deletionAttemptKey,
  ...["pending", "succeeded", "failed"].map((end) => `${createKey}-${end}`),
];

export function labelOfLost({ ref }: Pick<LostService, "ref">): string {
  return `${ref.kind.noun}/${ref.name}`;
}

/** The recorded object, without what described its past. */
export function revived(
  ref: ObjectRef,
  former: KubeObject,
  spec: JsonObject,
  marks: Record<string, string> = {},
): KubeObject {
  const { [inUseLabel]: _, ...labels } = objectAt(former, "metadata.labels") ?? {};
  const source = { metadata: { ...objectAt(former, "metadata"), labels } };
  return adoptedManifest(ref, source, spec, {
    ...Object.fromEntries(bygone.map((key) => [key, undefined])),
    ...marks,
  });
}

/** It writes no Secret, which it would take along if it had to be deleted. */
export function probeFor(ref: ObjectRef, lost: LostService, mark: string): KubeObject {
  const { manifest } = lost;
  const label = labelOfLost(lost);
  const byHand = [{ say: "Its record says what was asked for. Look for it on the platform." }];
  if (lost.ref.kind.finalizers.length === 0)
    throw new Failure(`the provider of ${label} is not installed`, {
      advice: [{ say: "Install it again first." }],
    });
  if (!annotationOf(manifest, externalNameKey))
    throw new Failure(`${label} never got an external name, so the provider cannot find it`, {
      advice: byHand,
    });
  if (actionsOf(manifest) === undefined)
    throw new Failure(`the provider of ${label} cannot look for it without creating it`, { advice: byHand });
  const { writeConnectionSecretToRef: _, ...spec } = objectAt(manifest, "spec") ?? {};
  return revived(ref, manifest, { ...spec, managementPolicies: ["Observe"] }, { [mark]: "true" });
}

export function onlyObserves(object: KubeObject): boolean {
  return isDeepStrictEqual(actionsOf(object), ["Observe"]);
}

export type Sighting = "exists" | "absent" | "pending" | { error: string };

export function sightingOf(subject: Subject): Sighting {
  const { object } = subject;
  const { status, message = "" } = syncedOf(object) ?? {};
  if (status === "True" && holdsOwnFinalizer(subject)) return "exists";
  if (message.includes(absence)) return "absent";
  // Other errors, such as a lost race, pass by themselves.
  const isLasting =
    hasRejectedPolicies(object) || /^(connect failed|observe failed|cannot resolve references)/.test(message);
  return isLasting ? { error: readableMessage(message) } : "pending";
}
