import { type Advice, inNamespace, svcat } from "../../base/advice.ts";
import { formatAge, formatDuration } from "../../base/duration.ts";
import { groupBy } from "../../base/group-by.ts";
import { count } from "../../base/words.ts";
import { isTerminating, nameOf, namespaceOf, uidOf } from "../../k8s/objects.ts";
import { labelFor, removalOf } from "../../operators/naming.ts";
import type { Cause } from "../../operators/operator.ts";
import { holdsOwnFinalizer } from "../../operators/operator.ts";
import { type Diagnosis, defaultPatience, isTrouble, rootOf, type Trouble } from "../diagnose.ts";

/** One root cause, with every object that suffers from it. */
export interface Finding {
  /** A note needs nobody's attention yet. */
  severity: "problem" | "note";
  code: string;
  summary: string;
  /** What the broker or the operator said; a few different ones at most. */
  words: string[];
  /** Gentlest first. */
  advice: Advice[];
  lastResort?: Advice;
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
export function findingsOf(diagnoses: Diagnosis[], patience: number): Finding[] {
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
      .map((group) => problemOf(group, patience))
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

function problemOf(group: [Trouble, ...Trouble[]], patience: number): Finding {
  const { cause, resource } = rootOf(group[0]);
  const subject = cause.culprit === undefined ? `${labelFor(resource)}: ` : "";
  const overdue = cause.transient ? `, for more than ${formatAge(patience)}` : "";
  const said = group.flatMap((trouble) => [trouble.cause.words, rootOf(trouble).cause.words]);
  return {
    severity: "problem",
    code: cause.code,
    summary: `${subject}${cause.summary}${overdue}`,
    words: [...new Set(said.filter((words) => words !== undefined))].slice(0, mostWords),
    advice: cause.advice,
    lastResort: lastResortFor(group, patience),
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

/** The narrowest one. Never offered for a deletion that only waits for a binding which can simply be removed. */
function lastResortFor(group: [Trouble, ...Trouble[]], patience: number): Advice | undefined {
  const say = "Last resort, for administrators; the broker may go on charging:";
  const isHeld = ({ resource }: Diagnosis): boolean =>
    isTerminating(resource.object) && holdsOwnFinalizer(resource);
  const stuckEnds = (link: Diagnosis): Diagnosis[] => {
    const bindings = link.waitsFor.filter(({ resource }) => resource.kind.role === "binding");
    return bindings.length > 0 ? bindings.flatMap(stuckEnds) : isHeld(link) ? [link] : [];
  };
  const [first, ...others] = new Map(
    group.flatMap(stuckEnds).map((link) => [uidOf(link.resource.object), link]),
  ).values();
  if (first === undefined) return undefined;
  if (others.length === 0) return { say, run: svcat(...removalOf(first.resource), "--abandon") };

  const namespace = namespaceOf(first.resource.object);
  const together = others.every(({ resource }) => namespaceOf(resource.object) === namespace);
  const broker = first.waitsFor.find(({ resource }) => resource.kind.role === "broker");
  const verb = [first, ...others].every(({ resource }) => resource.kind.role === "binding")
    ? "unbind"
    : "deprovision";
  const where = [
    ...(together ? inNamespace(namespace) : ["-A"]),
    ...(broker ? ["--broker", nameOf(broker.resource.object)] : []),
    ...(patience === defaultPatience ? [] : ["--older-than", formatDuration(patience)]),
  ];
  return { say, run: svcat(verb, "--abandon", "--stuck", ...where) };
}
