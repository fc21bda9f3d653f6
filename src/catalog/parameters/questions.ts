// What a guided provision has to ask.

import { messageOf } from "../../base/errors.ts";
import { isObject, type Json, type JsonObject, textsAt } from "../../base/values.ts";
import { entryAt, type Layer, mergeLayers, nest } from "./merge.ts";
import { guessFor } from "./problems.ts";
import {
  allowedValues,
  declares,
  descriptionOf,
  expand,
  jsonTypesOf,
  propertyOf,
  requiredNames,
  type Shape,
  shapeOf,
} from "./schema.ts";
import { secretPaths } from "./secrets.ts";
import { typeAssignments } from "./typing.ts";
import { validate } from "./validate.ts";
import { expectation } from "./wording.ts";

export interface Question {
  /** As `-p` takes it: dotted for a nested one. */
  name: string;
  path: string[];
  /** What it is and what it may be; empty when the schema does not say. */
  hint: string;
  isSecret: boolean;
}

// Past these, an object is asked for as JSON. A schema may require itself, many times over.
const mostLevels = 4;
const mostNested = 100;

/** The required parameters that `known` lacks. Those of a required object are asked for one by one. */
export function questionsFor(schema: JsonObject, known: JsonObject): Question[] {
  let nested = 0;
  const visit = (parent: Shape, path: string[], value: Json | undefined): Question[] => {
    const shape = propertyOf(parent, path.at(-1) ?? "");
    const inner = expand(schema, shape.parts.slice(0, 1), ["allOf"]).flatMap((part) =>
      textsAt(part, "required"),
    );
    const isSpelledOut =
      inner.length > 0 &&
      path.length < mostLevels &&
      nested + inner.length <= mostNested &&
      jsonTypesOf(shape).every((type) => type === "object") &&
      declares(parent, path.at(-1) ?? "") &&
      inner.every((key) => declares(shape, key)) &&
      [...path, ...inner].every((key) => /^[^.=\s]+$/.test(key));
    if (isSpelledOut && (value === undefined || isObject(value))) {
      nested += inner.length;
      return [...new Set(inner)].flatMap((key) => visit(shape, [...path, key], entryAt(value, [key])));
    }
    if (value !== undefined) return [];
    const hint = [descriptionOf(shape), expectation(shape)].filter(Boolean).join("; ");
    const isSecret = secretPaths(nest(path, ""), [schema]).length > 0 || soundsSecret(path, shape);
    return [{ name: path.join("."), path, hint, isSecret }];
  };
  return requiredNames(schema).flatMap((name) => visit(shapeOf(schema), [name], entryAt(known, [name])));
}

/** Few brokers mark their passwords. A wrong guess here costs only a Secret, so the name is enough. */
function soundsSecret(path: string[], shape: Shape): boolean {
  const isFreeText = jsonTypesOf(shape).join() === "string" && allowedValues(shape).length === 0;
  return isFreeText && /(?:password|secret)$/i.test(path.at(-1) ?? "");
}

/** A secret keeps its spaces. */
export function answerTo({ name, isSecret }: Question, text: string, schema: JsonObject): Layer[] {
  return typeAssignments([{ name, texts: [isSecret ? text : text.trim()] }], schema);
}

/** What is wrong with an answer, in words that never give a secret away. */
export async function problemWithAnswer(
  question: Question,
  text: string,
  schema: JsonObject,
  validates: boolean,
): Promise<string | undefined> {
  const { name, path, isSecret } = question;
  if (text.trim() === "") return `${name} is required`;
  try {
    const { values } = mergeLayers(answerTo(question, text, schema));
    const verdict = validates ? await validate(values, schema) : undefined;
    const problems = verdict && "problems" in verdict ? verdict.problems : [];
    const problem = problems.find((each) => path.every((key, index) => each.path[index] === key));
    return problem && `${problem.path.join(".")} ${problem.says}${isSecret ? "" : guessFor(problem)}`;
  } catch (error) {
    return isSecret ? `${name} is not valid JSON` : messageOf(error);
  }
}
