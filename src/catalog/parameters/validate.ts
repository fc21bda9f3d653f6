import type { ErrorObject, Options } from "ajv";
import { formatDuration, second } from "../../base/duration.ts";
import { messageOf } from "../../base/errors.ts";
import { isObject, type Json, type JsonObject, textAt } from "../../base/values.ts";
import { excerpt } from "../../base/words.ts";
import { keysOf } from "./merge.ts";
import { allowedValues, jsonTypesOf, propertyNames, propertyOf, type Shape } from "./schema.ts";

export interface Problem {
  /** Empty for a problem of the parameters as a whole. */
  path: string[];
  /** Follows the name: "must be an integer". It never holds the value, which may be a Secret's. */
  says: string;
  /** A required parameter is not there. */
  isMissing?: boolean;
}

interface Unusable {
  unusable: string;
  isSlow?: boolean;
}

export type Verdict = { problems: Problem[] } | Unusable;

const checkTimeLimit = 3 * second;

type Compile = (schema: JsonObject) => ((values: Json) => boolean) & { errors?: ErrorObject[] | null };

/** Brokers write patterns for many engines, and an escape such as `\_` is an error only in Unicode mode. */
function lenientRegExp(pattern: string): RegExp {
  try {
    return new RegExp(pattern, "u");
  } catch {
    return new RegExp(pattern);
  }
}

// No `loadSchema` is given, so a remote reference fails to compile and is never fetched.
const options: Options = {
  strict: false,
  allErrors: true,
  verbose: true,
  meta: false,
  validateSchema: false,
  validateFormats: false,
  ownProperties: true,
  multipleOfPrecision: 9,
  logger: false,
  code: { regExp: Object.assign(lenientRegExp, { code: "lenientRegExp" }) },
};

const drafts = {
  4: async () => new (await import("ajv-draft-04")).default(options),
  7: async () => new (await import("ajv")).Ajv(options),
  2019: async () => new (await import("ajv/dist/2019.js")).Ajv2019(options),
  2020: async () => new (await import("ajv/dist/2020.js")).Ajv2020(options),
};

/** The draft that it declares, then the one that mislabelled schemas most often are. */
function draftsFor(schema: JsonObject): (keyof typeof drafts)[] {
  const declared = textAt(schema, "$schema") ?? "";
  if (declared.includes("2020-12")) return [2020, 7];
  if (declared.includes("2019-09")) return [2019, 4];
  return declared.includes("draft-04") ? [4, 7] : [7, 4];
}

export async function validate(values: JsonObject, schema: JsonObject): Promise<Verdict> {
  return (await checkerFor(schema))(values);
}

export async function checkerFor(
  schema: JsonObject,
  timeLimit = checkTimeLimit,
): Promise<(values: JsonObject) => Verdict> {
  const { runInNewContext } = await import("node:vm");
  // Only `vm` can stop a pattern that backtracks, or references that multiply, without end.
  const bounded = <T>(work: () => T): T | Unusable => {
    try {
      return runInNewContext("work()", { work }, { timeout: timeLimit }) as T;
    } catch (error) {
      if (textAt(error, "code") === "ERR_SCRIPT_EXECUTION_TIMEOUT") {
        return { unusable: `checking took more than ${formatDuration(timeLimit)}`, isSlow: true };
      }
      return {
        unusable:
          error instanceof RangeError
            ? "it nests or refers to itself without end"
            : excerpt(messageOf(error), 200),
      };
    }
  };
  // `$async` would turn the verdict into a promise.
  const { $schema: _draft, $async: _async, ...body } = schema;
  const failures: Unusable[] = [];
  for (const draft of draftsFor(schema)) {
    const ajv = await drafts[draft]();
    const accepts = bounded(() => (ajv.compile as Compile).call(ajv, body));
    if (typeof accepts === "function") {
      return (values) =>
        bounded(() => ({ problems: accepts(values) ? [] : problemsOf(accepts.errors ?? [], body) }));
    }
    failures.push(accepts);
    if (accepts.isSlow) break;
  }
  return () => failures[0] as Unusable;
}

function problemsOf(errors: ErrorObject[], root: JsonObject): Problem[] {
  // The branches of a choice each fail in their own way; the choice speaks for them all.
  const shown = errors.filter(
    (error) => error.keyword !== "if" && !/\/(?:any|one)Of\/\d+\//.test(error.schemaPath),
  );
  const problems = shown.slice(0, 1000).map((error) => problemOf(error, root));
  return [...new Map(problems.map((problem) => [JSON.stringify(problem), problem])).values()];
}

function some(items: string[]): string {
  const shown = items
    .slice(0, 30)
    .map((item) => excerpt(item))
    .join(", ");
  return items.length > 30 ? `${shown} and ${items.length - 30} more` : shown;
}

function oneOf(values: Json[]): string {
  const listed = some(values.map((value) => JSON.stringify(value)));
  return values.length === 1 ? listed : `one of ${listed}`;
}

function ofType(types: string[]): string {
  return types
    .map((type) => (type === "null" ? type : `${/^[aeiou]/.test(type) ? "an" : "a"} ${type}`))
    .join(" or ");
}

/** What a value of this shape may be, as far as a few words can say. */
export function expectation(shape: Shape): string {
  const values = allowedValues(shape);
  return values.length > 0 ? oneOf(values) : ofType(jsonTypesOf(shape));
}

function problemOf(
  { keyword, instancePath, params, message, parentSchema }: ErrorObject,
  root: JsonObject,
): Problem {
  const path = keysOf(instancePath);
  const parent: JsonObject = isObject(parentSchema) ? parentSchema : {};
  switch (keyword) {
    case "required": {
      const name = String(params.missingProperty);
      const wanted = expectation(propertyOf({ root, parts: [parent] }, name));
      return {
        path: [...path, name],
        says: wanted ? `is required: ${wanted}` : "is required",
        isMissing: true,
      };
    }
    case "additionalProperties":
    case "unevaluatedProperties": {
      const known = propertyNames({ root, parts: [parent] });
      return {
        path: [...path, String(params.additionalProperty ?? params.unevaluatedProperty)],
        says:
          known.length > 0 ? `is unknown; the known ones are ${some(known)}` : "is unknown; none is taken",
      };
    }
    case "enum":
    case "const":
      return { path, says: `must be ${oneOf(allowedValues({ root, parts: [parent] }))}` };
    case "type":
      return { path, says: `must be ${ofType([params.type].flat().map(String))}` };
    case "anyOf":
    case "oneOf":
      return {
        path,
        says: `must fit ${keyword === "oneOf" ? "exactly " : ""}one of the forms that the schema lists`,
      };
    default:
      return { path, says: (message ?? `breaks the rule "${keyword}"`).replace("NOT", "not").slice(0, 300) };
  }
}
