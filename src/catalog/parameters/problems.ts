// A validator's errors, as sentences about parameters.

import type { ErrorObject } from "ajv";
import { distinctBy } from "../../base/group-by.ts";
import { nearMatches } from "../../base/suggest.ts";
import { isObject, type Json, type JsonObject } from "../../base/values.ts";
import { excerpt, listOf } from "../../base/words.ts";
import { keysOf } from "./merge.ts";
import { allowedValues, expand, propertyNames, propertyOf, reachableFrom } from "./schema.ts";
import { expectation, ofType, oneOf, some } from "./wording.ts";

export interface Problem {
  /** Empty for a problem of the parameters as a whole. */
  path: string[];
  /** Follows the name: "must be an integer". It never holds the value, which may be a Secret's. */
  says: string;
  /** A required parameter is not there. */
  isMissing?: boolean;
  /** The schema takes no parameter of this name. */
  isUnknown?: boolean;
  /** The allowed values that are close to the given one, so as secret as that is. */
  near?: string[];
}

const mostProblems = 1000;

export function problemsOf(errors: ErrorObject[], root: JsonObject): Problem[] {
  const shown: ErrorObject[] = [];
  for (const error of errors) {
    // The branches of a choice each fail in their own way, just before it; the choice speaks for them all.
    if (error.keyword === "anyOf" || error.keyword === "oneOf") {
      const branches = reachableFrom(root, (error.schema as Json[]).filter(isObject));
      const isOfBranch = (other: ErrorObject | undefined): boolean =>
        branches.has(other?.parentSchema as JsonObject) &&
        `${other?.instancePath}/`.startsWith(`${error.instancePath}/`);
      while (isOfBranch(shown.at(-1))) shown.pop();
    }
    if (error.keyword !== "if") shown.push(error);
  }
  const problems = shown
    .filter(({ schemaPath }) => !/\/(?:any|one)Of\/\d+\//.test(schemaPath))
    .slice(0, mostProblems)
    .map((error) => problemOf(error, root));
  return distinctBy(problems, (problem) => JSON.stringify(problem));
}

/** "; did you mean …?", to end a problem's line. */
export function guessFor({ near = [] }: Problem): string {
  return near.length === 0
    ? ""
    : `; did you mean ${listOf(
        near.map((each) => JSON.stringify(excerpt(each))),
        "or",
      )}?`;
}

function nearValues(given: unknown, allowed: Json[]): string[] {
  if (typeof given !== "string") return [];
  const near = nearMatches(
    given,
    allowed.filter((value) => typeof value === "string"),
  );
  const plain = (text: string): string => text.toLowerCase().replace(/[-_\s]/g, "");
  const same = near.filter((value) => plain(value) === plain(given));
  return same.length > 0 ? same : near;
}

function problemOf(error: ErrorObject, root: JsonObject): Problem {
  const { keyword, instancePath, params, message, parentSchema, data } = error;
  const path = keysOf(instancePath);
  const parent = { root, parts: isObject(parentSchema) ? [parentSchema] : [] };
  switch (keyword) {
    case "required": {
      const name = String(params.missingProperty);
      const wanted = expectation(propertyOf(parent, name));
      return {
        path: [...path, name],
        says: wanted ? `is required: ${wanted}` : "is required",
        isMissing: true,
      };
    }
    case "additionalProperties":
    case "unevaluatedProperties": {
      const known = propertyNames(parent);
      return {
        path: [...path, String(params.additionalProperty ?? params.unevaluatedProperty)],
        says:
          known.length > 0 ? `is unknown; the known ones are ${some(known)}` : "is unknown; none is taken",
        isUnknown: true,
      };
    }
    case "enum":
    case "const": {
      const values = allowedValues(parent);
      return { path, says: `must be ${oneOf(values)}`, near: nearValues(data, values) };
    }
    case "type":
      return { path, says: `must be ${ofType([params.type].flat().map(String))}` };
    case "anyOf":
    case "oneOf": {
      const choice = {
        root,
        parts: expand(root, [{ [keyword]: error.schema as Json }], ["allOf", "anyOf", "oneOf"]),
      };
      const values = allowedValues(choice);
      const forms = `must fit ${keyword === "oneOf" ? "exactly " : ""}one of the forms that the schema lists`;
      if (values.length === 0) return { path, says: forms };
      return { path, says: `${forms}: ${expectation(choice)}`, near: nearValues(data, values) };
    }
    default:
      return { path, says: (message ?? `breaks the rule "${keyword}"`).replace("NOT", "not").slice(0, 300) };
  }
}
