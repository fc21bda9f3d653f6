import type { Advice } from "../../base/advice.ts";
import { formatAge } from "../../base/duration.ts";
import { groupBy } from "../../base/group-by.ts";
import { count } from "../../base/words.ts";
import { type Diagnosis, isTrouble, rootOf, type Trouble } from "../../engine/diagnose.ts";
import { isTerminating, uidOf } from "../../k8s/objects.ts";
import type { Cause } from "../../operators/interface/diagnosis.ts";
import { readableMessage } from "../../operators/shared/messages.ts";
import { labelFor } from "../../operators/shared/naming.ts";
import { lastResortsFor } from "./last-resort.ts";

/** One root cause, with every object that suffers from it. */
export interface Finding {
  /** A note needs nobody's attention yet. */
  severity: "problem" | "note";
  code: string;
  summary: string;
  /** What the broker or the operator said; a few different ones at most. */
  words: string[];
  /** The broker whose answers they may hold. */
  speaker?: string;
  /** Gentlest first. */
  advice: Advice[];
  /** One command reaches one namespace, so there may be several. */
  lastResorts?: Advice[];
  /** Of the oldest object. */
  age?: number;
  /** Every object with this root cause. */
  affected: Trouble[];
}

const mostWords = 3;

export function findingFor(cause: Cause, summary: string): Finding {
  const { code, words, advice, transient } = cause;
  return {
    severity: transient ? "note" : "problem",
    code,
    summary,
    words: words === undefined ? [] : [words],
    advice,
    affected: [],
  };
}

/** Problems first, the oldest first. */
export function findingsOf(diagnoses: Diagnosis[], stuckAfter: number): Finding[] {
  const troubles = diagnoses.filter(isTrouble);
  const problems = groupBy(
    troubles.filter(({ young }) => !young),
    (trouble) => {
      const root = rootOf(trouble);
      return root.cause.culprit ?? uidOf(root.resource.object);
    },
  );
  const notes = groupBy(
    troubles.filter(({ young }) => young),
    ({ resource }) => isTerminating(resource.object),
  );
  return [
    ...[...problems.values()]
      .map((group) => problemOf(group, stuckAfter))
      .sort((one, other) => (other.age ?? 0) - (one.age ?? 0)),
    ...[...notes].map(([deleting, group]) => noteOf(group, deleting)),
  ];
}

/** The chains to draw: an object that another waits for appears under that one. */
export function chainsOf({ affected }: Finding): Trouble[] {
  const below = new Set<string>();
  const visit = ({ waitsFor }: Diagnosis): void => {
    for (const link of waitsFor) {
      below.add(uidOf(link.resource.object));
      visit(link);
    }
  };
  affected.forEach(visit);
  const tops = affected.filter(({ resource }) => !below.has(uidOf(resource.object)));
  return tops.length > 0 ? tops : affected.slice(0, 1);
}

function oldest(group: Trouble[]): number {
  return group.reduce((most, { age }) => Math.max(most, age), 0);
}

function problemOf(group: [Trouble, ...Trouble[]], stuckAfter: number): Finding {
  const { cause, resource } = rootOf(group[0]);
  const subject = cause.culprit === undefined ? `${labelFor(resource)}: ` : "";
  const overdue = cause.transient ? `, for more than ${formatAge(stuckAfter)}` : "";
  const said = group.flatMap((trouble) => [trouble.cause.words, rootOf(trouble).cause.words]);
  // A controller wraps one answer in other words for each object.
  const distinct = groupBy(
    said.filter((words) => words !== undefined),
    (words) => readableMessage(words, cause.speaker),
  );
  return {
    severity: "problem",
    code: cause.code,
    summary: `${subject}${cause.summary}${overdue}`,
    words: [...distinct.values()].slice(0, mostWords).map(([words]) => words),
    speaker: cause.speaker,
    advice: cause.advice,
    lastResorts: lastResortsFor(group, cause.culprit !== undefined),
    age: oldest(group),
    affected: group,
  };
}

function noteOf(group: [Trouble, ...Trouble[]], deleting: boolean): Finding {
  const [are, them] = group.length === 1 ? ["is", "it"] : ["are", "them"];
  return {
    severity: "note",
    code: deleting ? "young-deletion" : "young-operation",
    summary: `${count(group.length, deleting ? "deletion" : "operation")} ${are} merely young, and nothing has gone wrong: leave ${them} to run`,
    words: [],
    advice: group.length === 1 ? group[0].cause.advice : [],
    age: oldest(group),
    affected: group,
  };
}
