import type { Advice } from "../../base/advice.ts";
import { groupBy } from "../../base/group-by.ts";
import type { Diagnosis } from "../../engine/diagnose.ts";
import { nameOf, namespaceOf } from "../../k8s/objects.ts";
import type { Resource } from "../../operators/operator.ts";
import type { Finding } from "./findings.ts";

/** Adds `--operator` to each command that names an object whose name another operator has too. */
export function sayWhichOperator(findings: Finding[], examined: Resource[]): Finding[] {
  const namesakes = groupBy(examined, keyOf);
  const isAmbiguous = (resource: Resource): boolean =>
    namesakes.get(keyOf(resource))?.some(({ operator }) => operator !== resource.operator) === true;
  return findings.map((finding) => {
    const ambiguous = finding.affected.flatMap(resourcesIn).filter(isAmbiguous);
    const pinned = (advice: Advice): Advice => {
      const { run } = advice;
      const names = run?.args.flatMap((word) => word.split(/[,/]/)) ?? [];
      const meant = ambiguous.find(({ object }) => names.includes(nameOf(object)));
      if (meant === undefined || run?.program !== "svcat") return advice;
      return { ...advice, run: { ...run, args: [...run.args, "--operator", meant.operator.id] } };
    };
    return { ...finding, advice: finding.advice.map(pinned), lastResorts: finding.lastResorts?.map(pinned) };
  });
}

function keyOf({ kind, object }: Resource): string {
  return `${kind.discovered ? kind.noun : kind.role} ${namespaceOf(object)}/${nameOf(object)}`;
}

function resourcesIn({ resource, waitsFor }: Diagnosis): Resource[] {
  return [resource, ...waitsFor.flatMap(resourcesIn)];
}
