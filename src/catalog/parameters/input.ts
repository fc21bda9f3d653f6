import type { Advice } from "../../base/advice.ts";
import { refuseMisplacedQuote } from "../../base/csv.ts";
import { UsageError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/values.ts";
import { excerpt } from "../../base/words.ts";
import type { Layer } from "./merge.ts";
import type { SecretPaths } from "./secrets.ts";
import { isAssignment, splitItems, splitOutsideBrackets } from "./split.ts";

/** One name of `-p`, with every value that it was given. */
export interface Assignment {
  name: string;
  texts: string[];
  /** As in `zones=a,b`. */
  hasBareComma?: boolean;
}

/** One key of a Secret, which holds a JSON object of parameters. */
export interface SecretKey {
  name: string;
  key: string;
}

/** What a catalog, or an operator itself, knows of the parameters. */
export interface PlanRules {
  /** Lowest first. */
  defaults?: Layer[];
  /** Gives `-p` values their types, and checks the result. */
  schema?: JsonObject;
  /** Types the `-p` values that `schema` says nothing of. */
  typesFrom?: JsonObject;
  /** Whose schema it is: "plan mysql/small". */
  owner?: string;
  /** How to see the schema. */
  advice?: Advice[];
  /** How to keep a secret out of the object, where parameters cannot come from a Secret. */
  secretAdvice?: Advice[];
}

/** The parameters as the user gave them. */
export interface ParameterInput {
  /** From `--params-file`, then `--params-json`. */
  documents: Layer[];
  assignments: Assignment[];
  /** The same, with every comma in brackets left to its value: for when a schema needs the JSON whole. */
  uncut?(): Assignment[];
  secrets: SecretKey[];
  /** One of `secrets` that is yet to be created, just before the object. */
  newSecret?: JsonObject;
  /** Inline answers that were asked for as secrets, which the schema may not mark. */
  secretAnswers?: SecretPaths;
  /** Secrets that are about to be applied, by name. They count instead of the cluster's. */
  pendingSecrets?: Map<string, JsonObject>;
  /** Added once the plan is known, on the way to an operator that knows no catalog. */
  planRules?: PlanRules;
  validate: boolean;
  showSecrets?: boolean;
}

export function hasParameters({ documents, assignments, secrets }: ParameterInput): boolean {
  return documents.length + assignments.length + secrets.length > 0;
}

/** The values of `-p`. */
export function readAssignments(lines: string[]): Pick<ParameterInput, "assignments" | "uncut"> {
  const uncut = (): Assignment[] =>
    parseAssignments(lines, (line) => (line ? splitOutsideBrackets(line) : []));
  return { assignments: parseAssignments(lines), uncut };
}

/** As in Go svcat, names and values are trimmed and a name may repeat. */
export function parseAssignments(lines: string[], split = splitItems): Assignment[] {
  const assignments = new Map<string, Assignment>();
  for (const line of lines) {
    let previous: string | undefined;
    for (const { text, hasBareComma } of split(line) ?? refuseMisplacedQuote("--param")) {
      if (!isAssignment(text)) throw previous === undefined ? notAnAssignment(text) : unclearComma(previous);
      const equals = text.indexOf("=");
      const name = text.slice(0, equals).trim();
      if (name === "__proto__") throw new UsageError('the parameter name "__proto__" is not accepted');
      const assignment = assignments.get(name) ?? { name, texts: [] };
      assignment.texts.push(text.slice(equals + 1).trim());
      if (hasBareComma) assignment.hasBareComma = true;
      assignments.set(name, assignment);
      previous = name;
    }
  }
  return [...assignments.values()];
}

function notAnAssignment(text: string): UsageError {
  return new UsageError(`the parameter "${excerpt(text)}" is not of the form NAME=VALUE`, {
    advice: [{ say: "Give a name and a value, such as -p size=20." }],
  });
}

/** The value is left out: it may be a password. */
export function unclearComma(name: string): UsageError {
  return new UsageError(`the text after the parameter ${excerpt(name)} is not of the form NAME=VALUE`, {
    advice: [
      { say: `A comma starts a new parameter. To keep one in a value, write -p '"zones=a,b"'.` },
      { say: "For a list, repeat the name: -p zones=a,zones=b. In JSON, close each bracket and quote." },
    ],
  });
}

/** `SECRET[KEY]` items. A Secret may give several keys; the same one twice counts once. */
export function parseSecretKeys(items: string[]): SecretKey[] {
  const secrets = new Map<string, SecretKey>();
  for (const item of items) {
    const [name = "", key = ""] =
      /^([^[]+)\[(.+)\]$/
        .exec(item.trim())
        ?.slice(1)
        .map((part) => part.trim()) ?? [];
    if (name === "" || !/^[-._a-zA-Z0-9]+$/.test(key)) {
      throw new UsageError(`the secret "${excerpt(item)}" is not of the form SECRET[KEY]`, {
        advice: [
          { say: "Name a Secret and the key in it that holds JSON, such as -s 'db-admin[parameters]'." },
        ],
      });
    }
    secrets.set(formatSecretKey({ name, key }), { name, key });
  }
  return [...secrets.values()];
}

export function formatSecretKey({ name, key }: SecretKey): string {
  return `${name}[${key}]`;
}
