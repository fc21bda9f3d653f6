import { UsageError } from "../../base/errors.ts";
import type { Json, JsonObject } from "../../base/values.ts";
import { depthLimit, parseJson } from "../documents.ts";
import { type Assignment, type ParameterInput, unclearComma } from "./input.ts";
import { type Layer, nest } from "./merge.ts";
import { allowedValues, declares, itemOf, jsonTypesOf, propertyOf, type Shape, shapeOf } from "./schema.ts";

const jsonNumber = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?$/;

function typeOfLiteral(text: string): string | undefined {
  if (jsonNumber.test(text)) return "number";
  if (text === "true" || text === "false") return "boolean";
  if (text === "null") return "null";
  if (text.startsWith("[")) return "array";
  return text.startsWith("{") ? "object" : undefined;
}

/** Text stays text wherever the schema takes text, and where it spells nothing that the schema takes. */
function typedText(text: string, shape: Shape, name: string): Json {
  const types = jsonTypesOf(shape).map((type) => (type === "integer" ? "number" : type));
  const listed = allowedValues(shape);
  const takesText = types.includes("string") && (listed.length === 0 || listed.includes(text));
  if (takesText || !types.includes(typeOfLiteral(text) ?? "")) return text;
  return parseJson(text, { name: `the parameter ${name}`, onCommandLine: true });
}

function typedValue({ name, texts }: Assignment, shape: Shape): Json {
  const [only, ...more] = texts;
  if (only !== undefined && more.length === 0) {
    const value = typedText(only, shape, name);
    const types = jsonTypesOf(shape);
    if (typeof value !== "string" || types.includes("string") || !types.includes("array")) return value;
  }
  return texts.map((text) => typedText(text, itemOf(shape), name));
}

/** `zones=a,b` is a list or one text where the schema takes just one of those, and `b` is not a name of its own. */
function settleComma(assignment: Assignment, shape: Shape, tops: Shape[]): Assignment {
  const { name, texts, hasBareComma } = assignment;
  if (!hasBareComma) return assignment;
  const [text = "", ...more] = texts;
  const pieces = text.split(",").map((piece) => piece.trim());
  const isPlain =
    more.length === 0 &&
    !/^["[{]/.test(text) &&
    pieces.slice(1).every((piece) => piece !== "" && !tops.some((top) => declares(top, piece)));
  const type = jsonTypesOf(shape)
    .filter((each) => each !== "null")
    .join();
  if (isPlain && type === "string") return assignment;
  if (isPlain && type === "array") return { name, texts: pieces };
  throw unclearComma(name);
}

/** A dot is part of the name, as in Go svcat, unless the schema has objects for it to lead through. */
function locate(name: string, top: Shape): { path: string[]; shape: Shape } {
  const literal = { path: [name], shape: propertyOf(top, name) };
  const path = name.split(".");
  if (declares(top, name) || path.length > depthLimit || path.includes("__proto__")) return literal;
  let shape = top;
  for (const key of path.slice(0, -1)) {
    if (!declares(shape, key)) return literal;
    shape = propertyOf(shape, key);
    if (!jsonTypesOf(shape).every((type) => type === "object" || type === "null")) return literal;
  }
  const leaf = propertyOf(shape, path.at(-1) ?? "");
  return { path, shape: leaf.parts.length > 0 || path.length === 1 ? leaf : shapeOf({}) };
}

/** The `-p` values as layers of a merge, each with the type that the first schema to know it gives it. */
export function typeAssignments(assignments: Assignment[], ...schemas: (JsonObject | undefined)[]): Layer[] {
  const tops = schemas.map(shapeOf);
  return assignments.map((assignment) => {
    const places = tops.map((top) => locate(assignment.name, top));
    const { path, shape } =
      places.find((place) => place.shape.parts.length > 0) ?? locate(assignment.name, shapeOf(undefined));
    return { from: "--param", values: nest(path, typedValue(settleComma(assignment, shape, tops), shape)) };
  });
}

/** All that the user gave inline, lowest first. */
export function givenLayers(
  { documents, assignments, uncut }: Pick<ParameterInput, "documents" | "assignments" | "uncut">,
  ...schemas: (JsonObject | undefined)[]
): Layer[] {
  try {
    return [...documents, ...typeAssignments(assignments, ...schemas)];
  } catch (error) {
    if (!(error instanceof UsageError) || uncut === undefined) throw error;
    return [...documents, ...typeAssignments(uncut(), ...schemas)];
  }
}
