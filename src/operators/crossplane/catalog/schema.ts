import { isObject, isTrueAt, type JsonObject, objectAt, textsAt } from "../../../base/values.ts";

export const secretField = "writeConnectionSecretToRef";

const text = { type: "string" };

/** The schema of a definition's `spec`, as the API server applies it. */
export function parameterSchema(spec: JsonObject, isLegacy: boolean): JsonObject {
  const secret = {
    type: "object",
    description: "The Secret to write its credentials to",
    properties: { name: text, namespace: text },
  };
  const properties = { ...objectAt(spec, "properties"), ...(isLegacy && { [secretField]: secret }) };
  return asServed({ ...spec, type: "object", properties });
}

/** The server fills in defaults before it checks, and drops unknown fields without a word. */
function asServed(schema: JsonObject): JsonObject {
  const items = objectAt(schema, "items");
  const properties = objectAt(schema, "properties");
  if (properties === undefined) return items ? { ...schema, items: asServed(items) } : schema;
  const inner = Object.entries(properties).map(([name, each]) => [
    name,
    isObject(each) ? asServed(each) : each,
  ]);
  return {
    additionalProperties: isTrueAt(schema, "x-kubernetes-preserve-unknown-fields"),
    ...schema,
    properties: Object.fromEntries(inner),
    required: textsAt(schema, "required").filter((name) => !hasDefault(properties[name])),
  };
}

function hasDefault(schema: unknown): boolean {
  return isObject(schema) && schema.default !== undefined;
}

/** Adds what the server filled in inside these values, so that they compare equal to the live ones. */
export function withServerDefaults(
  values: JsonObject,
  live: JsonObject,
  schema: unknown,
  depth = 0,
): JsonObject {
  const filled = { ...values };
  for (const [name, each] of Object.entries(objectAt(schema, "properties") ?? {})) {
    const [value, present] = [values[name], live[name]];
    if (isObject(value) && isObject(present))
      filled[name] = withServerDefaults(value, present, each, depth + 1);
    else if (depth > 0 && value === undefined && hasDefault(each)) filled[name] = present;
  }
  return filled;
}
