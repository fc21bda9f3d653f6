// The part of a broker's schema that we can hold a user to. What we cannot check is never a reason to refuse.

import { isObject, type Json, type JsonObject, objectAt, textAt, textsAt } from "../../base/values.ts";
import { excerpt } from "../../base/words.ts";
import { choiceValues, contradictionIn, forbiddenRequirement } from "./contradictions.ts";
import { compilePattern } from "./patterns.ts";
import { isAnnotation, reachableFrom, referent } from "./schema.ts";

/** Stands where a rule was taken out, and lists why. */
export const uncheckedKeyword = "x-svcat-unchecked";

export interface Reading {
  /** Before 2019-09, a validator ignores what stands beside `$ref`. */
  ignoresBesideRef: boolean;
  /** Why a pattern that we could read must not be run. */
  objectionTo(pattern: string): string | undefined;
}

const jsonTypes = ["null", "boolean", "integer", "number", "string", "array", "object"];
const isNumber = (value: Json): boolean => typeof value === "number";
const isSchema = (value: Json): boolean => isObject(value) || typeof value === "boolean";
const isSchemaList = (value: Json): boolean => Array.isArray(value) && value.every(isSchema);

/** The keywords that brokers most often get wrong, as with draft 3's `"required": true`. */
const wellFormed: Record<string, (value: Json) => boolean> = {
  type: (value) => [value].flat().every((type) => jsonTypes.includes(type as string)),
  required: Array.isArray,
  enum: Array.isArray,
  pattern: (value) => typeof value === "string",
  properties: (value) => isObject(value) && isSchemaList(Object.values(value) as Json[]),
  allOf: isSchemaList,
  anyOf: isSchemaList,
  oneOf: isSchemaList,
  minimum: isNumber,
  maximum: isNumber,
  minLength: isNumber,
  maxLength: isNumber,
  minItems: isNumber,
  maxItems: isNumber,
};

/** With a rule gone from inside these, they could refuse what the whole schema takes. */
const reversing = ["not", "if", "then", "else", "maxContains", "unevaluatedProperties", "unevaluatedItems"];
/** References may lead into these, and they ask nothing themselves. */
const containers = ["definitions", "$defs", "$id", uncheckedKeyword];

/** A copy that takes every value which the broker may take. */
export function checkablePart(schema: JsonObject, reading: Reading): JsonObject {
  const root = structuredClone(schema);
  const parts = [...reachableFrom(root, [root])];
  let isLoosened = false;
  const drop: Drop = (part, keywords, reason) => {
    for (const keyword of keywords) delete part[keyword];
    if (reason) part[uncheckedKeyword] = [...textsAt(part, uncheckedKeyword), reason];
    isLoosened = true;
  };
  for (const part of parts) dropUnreadable(root, part, reading, drop);
  // All are found before any is dropped, since one part may hold another.
  for (const [part, reason] of parts.map((each) => [each, contradictionIn(root, each)] as const)) {
    if (reason) drop(part, rulesOf(part), `the schema contradicts itself: it ${reason}`);
  }
  for (const part of parts) {
    const reason = forbiddenRequirement(part);
    if (reason)
      drop(part, ["additionalProperties", "required"], `the schema contradicts itself: it ${reason}`);
    listChoices(root, part);
  }
  if (isLoosened) for (const part of parts) dropReversing(part);
  return root;
}

type Drop = (part: JsonObject, keywords: string[], reason?: string) => void;

function rulesOf(part: JsonObject): string[] {
  return Object.keys(part).filter((keyword) => !containers.includes(keyword));
}

function dropUnreadable(root: JsonObject, part: JsonObject, reading: Reading, drop: Drop): void {
  const reference = textAt(part, "$ref");
  if (reference !== undefined) {
    const beside = rulesOf(part).filter((keyword) => keyword !== "$ref" && !isAnnotation(keyword));
    if (reading.ignoresBesideRef && beside.length > 0) drop(part, beside);
    if (referent(root, reference) === undefined) {
      drop(part, ["$ref"], `the schema refers to ${excerpt(reference)}, which is not followed`);
    }
  }
  for (const [keyword, isWellFormed] of Object.entries(wellFormed)) {
    const value = part[keyword];
    if (value === undefined || isWellFormed(value)) continue;
    // Without its properties, each of them would count as an additional one.
    const lost = keyword === "properties" ? [keyword, "additionalProperties"] : [keyword];
    drop(part, lost, `the schema's "${keyword}" is malformed`);
  }
  const objectionTo = (pattern: string): string | undefined => {
    const objection = compilePattern(pattern)
      ? reading.objectionTo(pattern)
      : "is written for another engine";
    return objection && `the pattern ${excerpt(pattern)} ${objection}`;
  };
  const toValue = typeof part.pattern === "string" ? objectionTo(part.pattern) : undefined;
  if (toValue) drop(part, ["pattern"], toValue);
  const toName = Object.keys(objectAt(part, "patternProperties") ?? {})
    .map(objectionTo)
    .find(Boolean);
  if (toName) drop(part, ["patternProperties", "additionalProperties"], toName);
}

/** A choice among values is an `enum` with titles. As one, it is reported with its values, and may repeat one. */
function listChoices(root: JsonObject, part: JsonObject): void {
  for (const keyword of ["oneOf", "anyOf"]) {
    const branches = part[keyword];
    const values = Array.isArray(branches) && branches.every(isObject) && choiceValues(root, branches);
    if (values) restate(part, keyword, { enum: values });
  }
}

function dropReversing(part: JsonObject): void {
  for (const keyword of reversing) delete part[keyword];
  if (part.oneOf !== undefined) restate(part, "oneOf", { anyOf: part.oneOf });
}

function restate(part: JsonObject, keyword: string, rule: JsonObject): void {
  delete part[keyword];
  part.allOf = [...(Array.isArray(part.allOf) ? part.allOf : []), rule];
}
