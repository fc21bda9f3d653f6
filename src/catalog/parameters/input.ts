import { UsageError } from "../../base/errors.ts";
import { excerpt } from "../../base/words.ts";
import type { Layer } from "./merge.ts";

/** One name of `-p`, with every value that it was given. */
export interface Assignment {
  name: string;
  texts: string[];
}

/** One key of a Secret, which holds a JSON object of parameters. */
export interface SecretKey {
  name: string;
  key: string;
}

/** The parameters as the user gave them, before a schema or a default is known. */
export interface ParameterInput {
  /** From `--params-file`, then `--params-json`. */
  documents: Layer[];
  assignments: Assignment[];
  secrets: SecretKey[];
  validate: boolean;
}

export function hasParameters({ documents, assignments, secrets }: ParameterInput): boolean {
  return documents.length + assignments.length + secrets.length > 0;
}

/** `NAME=VALUE` items, already split at commas. As in Go svcat, both are trimmed and a name may repeat. */
export function parseAssignments(items: string[]): Assignment[] {
  const texts = new Map<string, string[]>();
  for (const item of items) {
    const equals = item.indexOf("=");
    const name = item.slice(0, Math.max(0, equals)).trim();
    if (name === "") {
      throw new UsageError(`the parameter "${excerpt(item)}" is not of the form NAME=VALUE`, {
        advice: [{ say: `A comma starts a new parameter. To keep one in a value, write -p '"zones=a,b"'.` }],
      });
    }
    if (name === "__proto__") throw new UsageError('the parameter name "__proto__" is not accepted');
    const values = texts.get(name) ?? [];
    values.push(item.slice(equals + 1).trim());
    texts.set(name, values);
  }
  return [...texts].map(([name, values]) => ({ name, texts: values }));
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
    secrets.set(spellSecretKey({ name, key }), { name, key });
  }
  return [...secrets.values()];
}

export function spellSecretKey({ name, key }: SecretKey): string {
  return `${name}[${key}]`;
}
