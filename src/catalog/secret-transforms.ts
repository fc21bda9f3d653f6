import { isObject, type Json, type JsonObject, objectAt } from "../base/values.ts";
import { excerpt } from "../base/words.ts";
import { parseDocument, refusal, type Source } from "./documents.ts";
import { entryAt } from "./parameters/merge.ts";

const secretKey = /^[-._a-zA-Z0-9]{1,253}$/;
const base64 = /^(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$/;
const valueFields = ["jsonPathExpression", "stringValue", "value"];

/** The fields of each kind of transform; those that a Secret will get as a key are checked as such. */
const shapes = new Map<string, { required: string[]; optional?: string[]; newKey?: string }>([
  ["addKey", { required: ["key"], optional: valueFields, newKey: "key" }],
  ["addKeysFrom", { required: ["secretRef"] }],
  ["removeKey", { required: ["key"] }],
  ["renameKey", { required: ["from", "to"], newKey: "to" }],
]);

function problemWith(transform: Json): string | undefined {
  const [kind = "", ...others] = isObject(transform) ? Object.keys(transform) : [];
  const shape = shapes.get(kind);
  if (shape === undefined || others.length > 0)
    return `must be exactly one of ${[...shapes.keys()].join(", ")}`;
  const fields = objectAt(transform, kind) ?? {};
  const known = [...shape.required, ...(shape.optional ?? [])];
  const unknown = Object.keys(fields).find((name) => !known.includes(name));
  if (unknown !== undefined) return `has ${kind}.${excerpt(unknown)}, but ${kind} takes ${known.join(", ")}`;
  if (kind === "addKeysFrom") {
    const { name, namespace = "", ...rest } = objectAt(fields, "secretRef") ?? {};
    const isWhole = typeof name === "string" && name !== "" && typeof namespace === "string";
    return isWhole && Object.keys(rest).length === 0 ? undefined : "needs a secretRef of name and namespace";
  }
  const missing = shape.required.find((name) => (fields[name] ?? "") === "");
  if (missing !== undefined) return `needs ${kind}.${missing}`;
  const mistyped = Object.keys(fields).find((name) => typeof fields[name] !== "string");
  if (mistyped !== undefined) return `needs text in quotes for ${kind}.${mistyped}`;
  if (shape.newKey !== undefined && !secretKey.test(String(fields[shape.newKey]))) {
    return `names a key that a Secret cannot have (letters, digits, "-", "_" and "." only)`;
  }
  if (kind !== "addKey") return undefined;
  if (valueFields.every((name) => fields[name] === undefined))
    return `needs one of ${valueFields.join(", ")}`;
  return base64.test(String(fields.value ?? "")) ? undefined : "needs base64 in addKey.value";
}

/** One transform or a list of them, as a binding's `spec.secretTransforms` has them. */
export function checkSecretTransforms(value: Json, source: Source): JsonObject[] {
  const transforms = Array.isArray(value) ? value : [value];
  for (const [index, transform] of transforms.entries()) {
    const problem = problemWith(transform);
    if (problem === undefined) continue;
    throw refusal(
      source,
      `is not a list of secret transforms: number ${index + 1} ${problem}`,
      'Write it like [{"renameKey": {"from": "db-name", "to": "database"}}].',
    );
  }
  return transforms.filter(isObject);
}

export async function parseSecretTransforms(text: string, source: Source): Promise<JsonObject[]> {
  const document = await parseDocument(text, source);
  if (typeof document === "object" && document !== null) return checkSecretTransforms(document, source);
  throw refusal(source, "holds no transforms", "Write [] to ask for none, or @FILE to read a file.");
}

/** A JSONPath template that stands for exactly this text. Only an opening brace is special outside braces. */
function literalTemplate(text: string): string {
  return text.replaceAll("{", '{"{"}');
}

/**
 * A transform as a binding must hold it. The CRD insists on all three values of an `addKey`, and the controller
 * then reads only `jsonPathExpression`, so a plain value is restated there.
 */
export function storedTransform(transform: JsonObject, namespace: string, source: Source): JsonObject {
  const secretRef = objectAt(transform, "addKeysFrom.secretRef");
  if (secretRef)
    return { addKeysFrom: { secretRef: { ...secretRef, namespace: secretRef.namespace || namespace } } };
  const addKey = objectAt(transform, "addKey");
  if (addKey === undefined) return transform;
  const [expression, text, encoded] = valueFields.map(
    (name) => entryAt(addKey, [name]) as string | undefined,
  );
  return {
    addKey: {
      key: addKey.key,
      jsonPathExpression: expression ?? literalTemplate(text ?? decoded(encoded ?? "", source)),
      stringValue: text ?? "",
      value: encoded || "AA==",
    },
  };
}

function decoded(encoded: string, source: Source): string {
  const bytes = Buffer.from(encoded, "base64");
  if (Buffer.from(bytes.toString()).equals(bytes)) return bytes.toString();
  throw refusal(
    source,
    "has an addKey.value that is not text, which a binding cannot carry",
    "Put the value in a Secret of its own, and name that in addKeysFrom.",
  );
}
