import type { ErrorObject, KeywordDefinition, Options } from "ajv";
import { formatDuration, second } from "../../base/duration.ts";
import { messageOf } from "../../base/errors.ts";
import { memoize } from "../../base/memoize.ts";
import { type Json, type JsonObject, textAt } from "../../base/values.ts";
import { excerpt } from "../../base/words.ts";
import { checkablePart, uncheckedKeyword } from "./checkable.ts";
import { keysOf } from "./merge.ts";
import { compilePattern } from "./patterns.ts";
import { type Problem, problemsOf } from "./problems.ts";

/** A value that was not held to all that the schema says of it. */
export interface Unchecked {
  path: string[];
  reason: string;
}

interface Unusable {
  unusable: string;
  isSlow?: boolean;
}

export type Verdict = { problems: Problem[]; unchecked: Unchecked[] } | Unusable;
export type Checker = (values: JsonObject) => Promise<Verdict>;

const checkTimeLimit = 3 * second;

type Compile = (schema: JsonObject) => ((values: Json) => boolean) & { errors?: ErrorObject[] | null };

// No `loadSchema` is given, so nothing is ever fetched.
const fixedOptions: Options = {
  strict: false,
  allErrors: true,
  verbose: true,
  meta: false,
  validateSchema: false,
  validateFormats: false,
  ownProperties: true,
  multipleOfPrecision: 9,
  logger: false,
};

const drafts = {
  4: async (options: Options) => new (await import("ajv-draft-04")).default(options),
  7: async (options: Options) => new (await import("ajv")).Ajv(options),
  2019: async (options: Options) => new (await import("ajv/dist/2019.js")).Ajv2019(options),
  2020: async (options: Options) => new (await import("ajv/dist/2020.js")).Ajv2020(options),
};

/** The draft that it declares, then the one that mislabelled schemas most often are. */
function draftsFor(schema: JsonObject): (keyof typeof drafts)[] {
  const declared = textAt(schema, "$schema") ?? "";
  if (declared.includes("2020-12")) return [2020, 7];
  if (declared.includes("2019-09")) return [2019, 4];
  return declared.includes("draft-04") ? [4, 7] : [7, 4];
}

/** One run may check thousands of objects against a schema, and must find out only once that it is slow. */
const checkers = new WeakMap<JsonObject, Checker>();

export function validate(values: JsonObject, schema: JsonObject): Promise<Verdict> {
  const check = checkers.get(schema) ?? checkerFor(schema);
  checkers.set(schema, check);
  return check(values);
}

/** A pattern that runs out of time is left out, and after a second one all are. */
export function checkerFor(schema: JsonObject, timeLimit = checkTimeLimit): Checker {
  const slowPatterns = new Set<string>();
  const objectionTo = (pattern: string): string | undefined =>
    slowPatterns.has(pattern) || slowPatterns.size > 1 ? "takes too long to run" : undefined;
  let compiled: Promise<Compiled> | undefined;
  return async function check(values): Promise<Verdict> {
    compiled ??= compile(schema, objectionTo, timeLimit);
    const verdict = (await compiled)(values);
    if (!("unusable" in verdict) || !verdict.isSlow) return verdict;
    if (verdict.pattern === undefined) {
      compiled = Promise.resolve(() => verdict);
      return verdict;
    }
    slowPatterns.add(verdict.pattern);
    compiled = undefined;
    return check(values);
  };
}

/** `pattern` was running when the time ran out. */
type Compiled = (values: JsonObject) => Exclude<Verdict, Unusable> | (Unusable & { pattern?: string });

/** Only `vm` can stop a pattern that backtracks, or references that multiply, without end. */
const timeLimiter = memoize(async () => {
  const { createContext, Script } = await import("node:vm");
  // A context takes longer to make than most checks do, so all share one.
  const [context, call] = [createContext(), new Script("work()")];
  return <T>(timeout: number, work: () => T): T =>
    call.runInContext(Object.assign(context, { work }), { timeout });
});

/**
 * The time limit starts a thread for each check. With no pattern and no reference, a check does no more than
 * compare each value with each rule and each other value, so a small one can do without.
 */
function briefnessUnder(schema: JsonObject): (values: JsonObject) => boolean {
  const text = JSON.stringify(schema);
  if (/"(?:pattern|patternProperties|\$\w*ref)"/i.test(text)) return () => false;
  return (values) => {
    const { length } = JSON.stringify(values);
    return length * (length + text.length) < 1_000_000;
  };
}

async function compile(
  schema: JsonObject,
  objectionTo: (pattern: string) => string | undefined,
  timeLimit: number,
): Promise<Compiled> {
  const runWithin = await timeLimiter();
  let running: string | undefined;
  let unchecked: Unchecked[] = [];
  const bounded = <T>(work: () => T, isBrief = false): T | (Unusable & { pattern?: string }) => {
    running = undefined;
    try {
      return isBrief ? work() : runWithin(timeLimit, work);
    } catch (error) {
      if (textAt(error, "code") === "ERR_SCRIPT_EXECUTION_TIMEOUT") {
        return {
          unusable: `checking took more than ${formatDuration(timeLimit)}`,
          isSlow: true,
          pattern: running,
        };
      }
      const isEndless = error instanceof RangeError;
      return {
        unusable: isEndless ? "it nests or refers to itself without end" : excerpt(messageOf(error), 200),
      };
    }
  };
  const watchedPattern = (pattern: string): { test(text: string): boolean; toString(): string } => {
    const compiled = compilePattern(pattern);
    return {
      test(text) {
        running = pattern;
        const isMatch = compiled?.test(text) ?? true;
        running = undefined;
        return isMatch;
      },
      // The validator shares patterns by this.
      toString: () => pattern,
    };
  };
  const noteUnchecked: KeywordDefinition = {
    keyword: uncheckedKeyword,
    validate(reasons: string[], _value: unknown, _parent: unknown, place?: { instancePath: string }) {
      for (const reason of reasons) unchecked.push({ path: keysOf(place?.instancePath ?? ""), reason });
      return true;
    },
  };
  const options: Options = {
    ...fixedOptions,
    keywords: [noteUnchecked],
    code: { regExp: Object.assign(watchedPattern, { code: "watchedPattern" }) },
  };

  // `$async` would turn the verdict into a promise.
  const { $schema: _draft, $async: _async, ...body } = schema;
  const candidates = draftsFor(schema);
  const ignoresBesideRef = candidates.every((draft) => draft <= 7);
  const prepared = bounded(() => ({ root: checkablePart(body, { ignoresBesideRef, objectionTo }) }));
  if ("unusable" in prepared) return () => prepared;
  const { root } = prepared;
  const failures: Unusable[] = [];
  for (const draft of candidates) {
    const ajv = await drafts[draft](options);
    const accepts = bounded(() => (ajv.compile as Compile).call(ajv, root));
    if (typeof accepts === "function") {
      const isBrief = briefnessUnder(root);
      return (values) => {
        unchecked = [];
        const check = (): Verdict => ({
          problems: accepts(values) ? [] : problemsOf(accepts.errors ?? [], root),
          unchecked,
        });
        return bounded(check, isBrief(values));
      };
    }
    failures.push(accepts);
    if (accepts.isSlow) break;
  }
  return () => failures[0] as Unusable;
}
