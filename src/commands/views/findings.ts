import type { Advice } from "../../base/advice.ts";
import { formatAge } from "../../base/duration.ts";
import { groupBy } from "../../base/group-by.ts";
import { count, listOf } from "../../base/words.ts";
import type { Diagnosis } from "../../engine/diagnose.ts";
import { isTerminating, namespaceOf } from "../../k8s/objects.ts";
import { foreignFinalizers } from "../../operators/interface/kinds.ts";
import { readableMessage } from "../../operators/shared/messages.ts";
import { labelFor } from "../../operators/shared/naming.ts";
import type { Cell } from "../../render/surface.ts";
import { type Branch, treeLines } from "../../render/tree.ts";
import type { Io } from "../../terminal/io.ts";
import { chainsOf, type Finding } from "../../usecases/doctor/findings.ts";
import { adviceLines } from "./advice.ts";

const mostBranches = 5;

export interface FindingView {
  /** For how long each namespace has been terminating, if it is. */
  terminatingNamespaces?: Map<string, number>;
  /** Off where the chain is the object on show, or the last resort is what the user is about to do. */
  chains?: boolean;
  lastResort?: boolean;
}

export function findingLines(io: Io, finding: Finding, view: FindingView): Cell[] {
  const { terminatingNamespaces = new Map(), chains = true, lastResort = true } = view;
  const { severity, summary, affected, words } = finding;
  const extent =
    affected.length > 1
      ? ` (${count(affected.length, "object")}, the oldest for ${formatAge(finding.age ?? 0)})`
      : "";
  const advice = [...finding.advice, ...(lastResort ? lastResortsOf(finding) : [])];
  const body = [
    ...(chains ? treeLines(namespaceBranches(finding, terminatingNamespaces)) : []),
    ...words.map((said) => `Reported: ${readableMessage(said, finding.speaker)}`),
    ...advice.flatMap((step) => adviceLines(io, step)),
  ];
  return [
    {
      text: `${severity === "problem" ? "PROBLEM" : "NOTE"}: ${summary}${extent}`,
      tone: severity === "problem" ? "bad" : "pending",
    },
    ...body.map((line) => `  ${line}`),
  ];
}

function lastResortsOf({ lastResorts: all = [] }: Finding): Advice[] {
  const rest = all.length - mostBranches;
  if (rest <= 0) return all;
  return [...all.slice(0, mostBranches), { say: `and ${count(rest, "more command")}, which -o json lists.` }];
}

function namespaceBranches(finding: Finding, terminating: Map<string, number>): Branch[] {
  const groups = [...groupBy(chainsOf(finding), ({ resource }) => namespaceOf(resource.object))];
  return shortened(groups, "namespace", ([namespace, chains]) => {
    const branches = branchesOf(chains);
    if (namespace === undefined) return branches;
    const age = terminating.get(namespace);
    return [
      {
        label: `namespace/${namespace}${age === undefined ? "" : `: terminating for ${formatAge(age)}`}`,
        branches,
      },
    ];
  });
}

function branchesOf(links: Diagnosis[]): Branch[] {
  return shortened(links, "object", (link) => [
    { label: `${labelFor(link.resource)}: ${stateOf(link)}`, branches: branchesOf(link.waitsFor) },
  ]);
}

function shortened<T>(items: T[], noun: string, draw: (item: T) => Branch[]): Branch[] {
  const rest = items.length - mostBranches;
  const branches = items.slice(0, mostBranches).flatMap(draw);
  return rest > 0 ? [...branches, { label: `and ${count(rest, `more ${noun}`)}`, branches: [] }] : branches;
}

function stateOf({ resource, status, age, cause }: Diagnosis): string {
  if (!isTerminating(resource.object)) {
    const url = resource.operator.facts(resource).url;
    // A broker is "Ready" for as long as its catalog once loaded, which says nothing of the call that fails.
    if (cause === undefined) return url ?? status.reason;
    return `${status.reason} for ${formatAge(age)}${url === undefined ? "" : `, at ${url}`}`;
  }
  const holders = foreignFinalizers(resource);
  const held = holders.length > 0 ? `, held by ${listOf(holders)}` : "";
  return `scheduled for deletion ${formatAge(age)} ago (${status.reason})${held}`;
}
