import { type Json, type JsonObject, numberAt, textAt, textsAt } from "../../base/values.ts";
import { contradictionIn } from "./contradictions.ts";
import {
  allowedValues,
  descriptionOf,
  itemOf,
  jsonTypesOf,
  mostParts,
  propertyNames,
  propertyOf,
  requiredNames,
  type Shape,
  shapeOf,
} from "./schema.ts";
import { isMarkedSecret } from "./secrets.ts";

export interface ParameterRow {
  /** Dotted for a nested one, with `[]` for the items of a list. */
  name: string;
  type: string;
  required: boolean;
  default: string;
  allowed: string;
  description: string;
}

/** A schema may refer to itself, so the table ends somewhere. */
export const mostRows = 500;

/** Each parameter that a schema declares, depth first. */
export function parameterRows(schema: JsonObject): ParameterRow[] {
  const rows: ParameterRow[] = [];
  const visit = (shape: Shape, prefix: string, required: string[], ancestors: JsonObject[]): void => {
    if (shape.parts.some((part) => part.properties !== undefined && ancestors.includes(part))) return;
    for (const name of propertyNames(shape)) {
      if (rows.length >= mostRows) return;
      const property = propertyOf(shape, name);
      rows.push(rowFor(prefix + name, property, required.includes(name)));
      const isList = jsonTypesOf(property).includes("array");
      const inner = isList ? itemOf(property) : property;
      const innerRequired = inner.parts.flatMap((part) => textsAt(part, "required"));
      visit(inner, `${prefix}${name}${isList ? "[]" : ""}.`, innerRequired, [...ancestors, ...shape.parts]);
    }
  };
  visit(shapeOf(schema), "", requiredNames(schema), []);
  return rows;
}

function rowFor(name: string, shape: Shape, required: boolean): ParameterRow {
  const item = itemOf(shape);
  const itemType = jsonTypesOf(item).join(" or ");
  const types = jsonTypesOf(shape).map((type) =>
    type === "array" && itemType ? `array of ${itemType}` : type,
  );
  const byDefault = shape.parts.find((part) => part.default !== undefined)?.default;
  const values = [...allowedValues(shape), ...allowedValues(item)].map(show);
  return {
    name,
    type: `${types.join(" or ") || "any"}${[...shape.parts, ...item.parts].some(isMarkedSecret) ? " (secret)" : ""}`,
    required,
    default: byDefault === undefined ? "" : show(byDefault),
    allowed: [...new Set([...values, ...shape.parts.flatMap(limitsOf), ...notesOn(shape)])].join(", "),
    description: descriptionOf(shape) ?? "",
  };
}

function notesOn({ root, parts }: Shape): string[] {
  if (parts.length >= mostParts) return ["and more: -o yaml has the whole schema"];
  return parts[0] && contradictionIn(root, parts[0]) ? ["not checked: the schema contradicts itself"] : [];
}

function show(value: Json): string {
  return typeof value === "string" && value !== "" ? value : JSON.stringify(value);
}

function limitsOf(part: JsonObject): string[] {
  const limit = (keyword: string, before: string, after = ""): string[] => {
    const value = numberAt(part, keyword);
    return value === undefined ? [] : [`${before} ${value}${after}`];
  };
  const pattern = textAt(part, "pattern");
  return [
    // Draft 4 makes a bound exclusive with a flag; later drafts have a keyword of its own.
    ...limit("minimum", part.exclusiveMinimum === true ? ">" : ">="),
    ...limit("exclusiveMinimum", ">"),
    ...limit("maximum", part.exclusiveMaximum === true ? "<" : "<="),
    ...limit("exclusiveMaximum", "<"),
    ...limit("multipleOf", "multiples of"),
    ...limit("minLength", ">=", " characters"),
    ...limit("maxLength", "<=", " characters"),
    ...limit("minItems", ">=", " items"),
    ...limit("maxItems", "<=", " items"),
    ...(pattern === undefined ? [] : [`matching ${pattern}`]),
  ];
}
