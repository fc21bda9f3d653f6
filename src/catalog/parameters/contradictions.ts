// Rules of a schema that no value can meet. The broker surely takes some value, so it cannot be enforcing them.

import { type Json, type JsonObject, numberAt, objectsAt, textAt, textsAt } from "../../base/values.ts";
import { excerpt } from "../../base/words.ts";
import { entryAt } from "./merge.ts";
import { allowedValues, expand, isAnnotation, jsonTypeOf } from "./schema.ts";
import { ofType, oneOf } from "./wording.ts";

const bounds = [
  ["minimum", "maximum"],
  ["minLength", "maxLength"],
  ["minItems", "maxItems"],
  ["minProperties", "maxProperties"],
] as const;

/** The values of a `oneOf` or `anyOf` whose every branch only lists values. */
export function choiceValues(root: JsonObject, branches: JsonObject[]): Json[] | undefined {
  const lists = branches.map((branch) => {
    const parts = expand(root, [branch], []);
    const keywords = parts.flatMap(Object.keys).filter((keyword) => !isAnnotation(keyword));
    const isList = keywords.every((keyword) => ["enum", "const", "type", "$ref"].includes(keyword));
    return isList ? allowedValues({ root, parts }) : [];
  });
  return lists.length > 0 && lists.every((list) => list.length > 0) ? lists.flat() : undefined;
}

function typesNamedBy(part: JsonObject): string[] {
  return [textAt(part, "type") ?? textsAt(part, "type")].flat();
}

function takes(types: string[], type: string): boolean {
  return types.includes(type) || (type === "integer" && types.includes("number"));
}

/** Why no value fits this part of a schema. It follows "it". */
export function contradictionIn(root: JsonObject, schema: JsonObject): string | undefined {
  const parts = expand(root, [schema], ["allOf"]);
  const typeLists = parts.map(typesNamedBy).filter((types) => types.length > 0);
  const isTaken = (type: string): boolean => typeLists.every((types) => takes(types, type));
  const wanted = [...new Set(typeLists.map(ofType))].join(" and ");
  if (typeLists.length > 1 && !typeLists.flat().some(isTaken)) return `must be ${wanted}`;

  for (const part of parts) {
    if (Array.isArray(part.enum) && part.enum.length === 0) return "must be one of no values";
    const choices = ["oneOf", "anyOf"].map((keyword) => choiceValues(root, objectsAt(part, keyword)) ?? []);
    for (const values of [allowedValues({ root, parts: [part] }), ...choices]) {
      const types = values.map((value) => (Number.isInteger(value) ? "integer" : jsonTypeOf(value)));
      if (types.length > 0 && !types.some(isTaken)) return `must be ${wanted}, and also ${oneOf(values)}`;
    }
  }
  for (const [low, high] of bounds) {
    const least = Math.max(...parts.flatMap((part) => numberAt(part, low) ?? []));
    const most = Math.min(...parts.flatMap((part) => numberAt(part, high) ?? []));
    if (least > most) return `has a ${low} of ${least} and a ${high} of ${most}`;
  }
  return undefined;
}

/** Why no object fits, though the rules for its properties may be sound. */
export function forbiddenRequirement(part: JsonObject): string | undefined {
  if (part.additionalProperties !== false || part.patternProperties !== undefined) return undefined;
  const name = textsAt(part, "required").find((each) => entryAt(part, ["properties", each]) === undefined);
  return name === undefined ? undefined : `must have ${excerpt(name)}, and may not`;
}
