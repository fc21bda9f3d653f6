import { Failure } from "../../../base/errors.ts";
import { didYouMean } from "../../../base/suggest.ts";
import { formatSize } from "../../../base/text-file.ts";
import type { JsonObject } from "../../../base/values.ts";
import { excerpt } from "../../../base/words.ts";
import { documentLimit } from "../../../catalog/documents.ts";
import type { PlanRules } from "../../../catalog/parameters/input.ts";
import type { Layer, Origin } from "../../../catalog/parameters/merge.ts";
import { guessFor, type Problem } from "../../../catalog/parameters/problems.ts";
import { jsonTypesOf, propertyNames, propertyOf, shapeOf } from "../../../catalog/parameters/schema.ts";
import { validate } from "../../../catalog/parameters/validate.ts";
import type { ReadSession } from "../../interface/reader.ts";
import { givenTwice, type Supplied } from "./from-secrets.ts";

const mostShown = 20;

export function checkTotalSize(values: JsonObject): void {
  if (Buffer.byteLength(JSON.stringify(values)) > documentLimit) {
    throw new Failure(`the parameters together are larger than the limit of ${formatSize(documentLimit)}`);
  }
}

export function refuseOverlap(given: Layer[], { sources }: Supplied): void {
  for (const { from, values } of given) {
    const name = Object.keys(values).find((key) => sources.has(key));
    if (name !== undefined) throw givenTwice(excerpt(name), from, sources.get(name));
  }
}

export async function problemsWith(
  values: JsonObject,
  supplied: Supplied,
  { schema, owner = "the plan" }: PlanRules,
  { reporter }: ReadSession,
): Promise<Problem[]> {
  if (schema === undefined) return [];
  const verdict = await validate({ ...values, ...supplied.values }, schema);
  if ("unusable" in verdict) {
    reporter.warn(
      `the parameters were not checked: the schema of ${owner} is unusable (${verdict.unusable})`,
    );
    return [];
  }
  for (const { path, reason } of verdict.unchecked.slice(0, mostShown)) {
    // The names inside a Secret's value are part of that value.
    const name = excerpt((supplied.sources.has(path[0] ?? "") ? path.slice(0, 1) : path).join("."));
    reporter.warn(
      `${name ? `the parameter ${name} is` : "the parameters are"} left for the broker to check, since ${reason}`,
    );
  }
  // A Secret that could not be read may hold whatever seems to be missing.
  const isSure = ({ path, isMissing }: Problem): boolean => path.length > (isMissing ? 1 : 0);
  return verdict.problems
    .filter((problem) => supplied.isComplete || isSure(problem))
    .map((problem) => {
      const [name = "", ...inner] = problem.path;
      return supplied.sources.has(name) && inner.length > 0
        ? { path: [name], says: `has a part that ${problem.says}` }
        : problem;
    });
}

export function describeProblem(problem: Problem, origins: Origin[]): string {
  const { path, says, isUnknown } = problem;
  if (path.length === 0) return `the parameters ${says}`;
  const name = excerpt(path.join("."));
  const origin = origins.find((candidate) => candidate.path.every((key, index) => key === path[index]));
  if (origin === undefined) return `${name} ${says}`;
  // An unknown name may be that of a password, misspelled.
  const isShown = origin.value !== undefined && origin.path.length === path.length && !isUnknown;
  const guess = origin.value === undefined ? "" : guessFor(problem);
  return `${name} ${says} (${isShown ? `${excerpt(JSON.stringify(origin.value))} ` : ""}from ${origin.from})${guess}`;
}

export function refuseProblems(
  problems: Problem[],
  origins: Origin[],
  { owner = "the plan", advice = [] }: PlanRules,
): void {
  if (problems.length === 0) return;
  const details = problems.slice(0, mostShown).map((problem) => describeProblem(problem, origins));
  if (problems.length > details.length) details.push(`and ${problems.length - details.length} more`);
  throw new Failure(`the parameters do not fit the schema of ${owner}`, {
    details,
    advice: [...advice, { say: "To send them as they are, add --validate=false." }],
  });
}

/** Most schemas let unknown names through, and most brokers then ignore them. */
export function warnOfTypos(
  given: Layer[],
  { schema, typesFrom, owner = "the plan" }: PlanRules,
  { reporter }: ReadSession,
): void {
  if (schema?.additionalProperties === false) return;
  const known = [schema, typesFrom].flatMap((each) => propertyNames(shapeOf(each)));
  const unknown = given.flatMap(({ values }) => Object.keys(values)).filter((name) => !known.includes(name));
  for (const name of unknown.slice(0, mostShown)) {
    const guesses = didYouMean(name, known);
    if (guesses.length > 0) reporter.warn(`${owner} does not list the parameter ${excerpt(name)}`, guesses);
  }
}

/** Only a schema turns a `-p` value into a list or an object. */
export function warnOfJsonAsText(
  given: Layer[],
  { schema, typesFrom }: PlanRules,
  { reporter }: ReadSession,
): void {
  for (const { from, values } of given) {
    for (const [name, value] of from === "--param" ? Object.entries(values) : []) {
      if (typeof value !== "string" || !/^(?:\{\s*"|\[\s*[{"\d])/.test(value)) continue;
      if ([schema, typesFrom].some((each) => jsonTypesOf(propertyOf(shapeOf(each), name)).length > 0))
        continue;
      reporter.warn(`the parameter ${excerpt(name)} is sent as text, since no schema gives it a type`, [
        { say: "To send it as JSON, use --params-json." },
      ]);
    }
  }
}
