import { textAt } from "../../base/values.ts";
import { listOf } from "../../base/words.ts";
import { isTerminating, namespaceOf } from "../../k8s/objects.ts";
import type { Branch } from "../../render/tree.ts";
import type { Subject } from "../interface/kinds.ts";
import { type CachedReader, visible } from "../interface/reader.ts";
import { readableMessage } from "../shared/messages.ts";
import { labelFor, labelFrom } from "../shared/naming.ts";
import { configOf, describeConfig } from "./identity.ts";
import { decidingSetting, isSetByComposition, policyOf } from "./policy.ts";
import { status } from "./status.ts";
import { hiddenIn, type Node, nodesBeneath, ownersOf, subjectsIn, treeOf } from "./tree.ts";
import { describeUsages, isInUse, usagesOf } from "./usages.ts";

function onDeletion({ object }: Subject): string {
  const { policy, setting } = decidingSetting(object);
  const field = /^spec\.(\w+)/.exec(setting)?.[1] ?? "";
  const source = isSetByComposition(object, field) ? ", as its Composition says" : "";
  return `${policy === "retain" ? "keeps" : "DESTROYS"} the real resource: ${setting}${source}`;
}

async function onDeletionOfTree(subject: Subject, reader: CachedReader): Promise<string> {
  const nodes = await nodesBeneath(subject, reader);
  if (hiddenIn(nodes).length > 0) return "unknown: you cannot read all of its resources";
  const leaves = subjectsIn(nodes).filter(({ kind }) => !kind.isComposite);
  const lost = leaves.filter(({ object }) => policyOf(object) === "delete").length;
  if (leaves.length === 0) return "it has no managed resources";
  return `${lost > 0 ? `DESTROYS ${lost}` : `keeps ${leaves.length}`} of ${leaves.length} real resources, each by its own policy`;
}

export async function details(subject: Subject, reader: CachedReader): Promise<[string, string][]> {
  const { kind, object } = subject;
  const owners = visible(await ownersOf(subject, reader)) ?? [];
  const lines: [string, string | false][] = [
    ["On deletion", kind.isComposite ? await onDeletionOfTree(subject, reader) : onDeletion(subject)],
    ["Provider config", !kind.isComposite && describeConfig(configOf(object))],
    ["Part of", listOf(owners.map((owner) => labelFrom(namespaceOf(object), owner)))],
    ["Protected by", isInUse(object) && describeUsages(await usagesOf(subject, reader))],
    [
      "Secret namespace",
      (!kind.namespaced && textAt(object, "spec.writeConnectionSecretToRef.namespace")) ?? false,
    ],
  ];
  return lines.filter((line): line is [string, string] => Boolean(line[1]));
}

function stateOf(subject: Subject): string {
  const { reason, message } = status(subject);
  const state = isTerminating(subject.object) && reason !== "Deleting" ? `terminating, ${reason}` : reason;
  return message === undefined ? state : `${state}: ${readableMessage(message)}`;
}

function branchOf({ label, found, subject, children }: Node): Branch {
  if (subject === undefined) {
    const state = found === "forbidden" ? "you cannot read it" : found ? "exists" : "missing";
    return { label: `${label}: ${state}`, branches: [] };
  }
  const branches = subject.kind.isComposite
    ? children.map(branchOf)
    : [{ label: `deletion ${onDeletion(subject)}`, branches: [] }];
  return { label: `${label}: ${stateOf(subject)}`, branches };
}

export async function tree(subject: Subject, reader: CachedReader): Promise<Branch | undefined> {
  if (!subject.kind.isComposite) return undefined;
  const branches = (await treeOf(subject, reader)).map(branchOf);
  return { label: `${labelFor(subject)}: ${status(subject).reason}`, branches };
}
