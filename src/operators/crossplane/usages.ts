// A Usage labels what it protects, and a webhook then refuses to delete that.

import type { Advice } from "../../base/advice.ts";
import { isTrueAt, objectAt, textAt } from "../../base/values.ts";
import { listOf } from "../../base/words.ts";
import {
  annotationOf,
  isOfKind,
  type Kind,
  type KubeObject,
  labelOf,
  nameOf,
  namespaceOf,
} from "../../k8s/objects.ts";
import type { Subject } from "../interface/kinds.ts";
import { type CachedReader, visible } from "../interface/reader.ts";
import { kubectlOn } from "../shared/objects.ts";
import { deletionAttemptKey, inUseLabel } from "./keys.ts";
import { usageKinds } from "./kinds.ts";

export interface Usage {
  kind: Kind;
  object: KubeObject;
}

export function isInUse(object: KubeObject): boolean {
  return labelOf(object, inUseLabel) === "true";
}

export function wasDeletionRefused(object: KubeObject): boolean {
  return isInUse(object) && annotationOf(object, deletionAttemptKey) !== undefined;
}

function usedNameOf(usage: KubeObject): string | undefined {
  return textAt(usage, "spec.of.resourceRef.name");
}

/** Those that the user may see. */
export async function usagesOf({ kind, object }: Subject, reader: CachedReader): Promise<Usage[]> {
  const namespace = namespaceOf(object);
  const lists = await Promise.all(
    usageKinds
      .filter(({ namespaced }) => namespaced === kind.namespaced)
      .map(async (usageKind) =>
        (visible(await reader.where(usageKind, namespace, usedNameOf, nameOf(object))) ?? [])
          .filter((usage) => isOfKind(objectAt(usage, "spec.of") ?? {}, kind))
          .map((usage) => ({ kind: usageKind, object: usage })),
      ),
  );
  return lists.flat();
}

/** "the Usage keep-orders (the shop needs it)" */
export function describeUsages(usages: Usage[]): string {
  const names = usages.map(({ kind, object }) => {
    const why = textAt(object, "spec.reason") ?? textAt(object, "spec.by.resourceRef.name");
    return `the ${kind.kind} ${nameOf(object)}${why ? ` (${why})` : ""}`;
  });
  return listOf(names) || "a Usage";
}

/** A refused deletion, even a dry run, leaves an annotation. With that, removing a Usage may carry it out. */
export function adviceOnUsages(subject: Subject, usages: Usage[]): Advice[] {
  const mayReplay =
    usages.length === 0 || usages.some(({ object }) => isTrueAt(object, "spec.replayDeletion"));
  const disarm: Advice = {
    say: "Removing the Usage would REPLAY the refused deletion. To call that deletion off first:",
    run: kubectlOn(subject, "annotate", `${deletionAttemptKey}-`),
  };
  return [
    ...(mayReplay && wasDeletionRefused(subject.object) ? [disarm] : []),
    ...usages.map((usage) => ({
      say: "If nothing needs it any more, remove the Usage:",
      run: kubectlOn(usage, "delete"),
    })),
    ...(usages.length === 0
      ? [{ say: "Find the Usage that names it, in any namespace, and ask its owner." }]
      : []),
  ];
}
