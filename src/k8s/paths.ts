import { UsageError } from "../base/errors.ts";
import type { Kind, ObjectRef } from "./objects.ts";

/** The server refuses these as names, and a proxy might read them as another path, encoded or not. */
function canBeName(text: string): boolean {
  return (
    text !== "" && text !== "." && text !== ".." && text.length <= 253 && !/[/%\p{Cc}\p{Cs}]/u.test(text)
  );
}

/** Without a namespace, the path covers all of them. */
export function collectionPath(kind: Kind, namespace: string | undefined): string {
  const root = kind.group === "" ? `/api/${kind.version}` : `/apis/${kind.group}/${kind.version}`;
  if (!kind.namespaced || namespace === undefined) return `${root}/${kind.plural}`;
  if (!canBeName(namespace)) {
    throw new UsageError(`"${namespace}" cannot be the name of a namespace`, {
      advice: [{ say: "A namespace's name has lower-case letters, digits and hyphens." }],
    });
  }
  return `${root}/namespaces/${encodeURIComponent(namespace)}/${kind.plural}`;
}

/** Undefined when no object can have that name. */
export function objectPath({ kind, namespace, name }: ObjectRef): string | undefined {
  const collection = collectionPath(kind, namespace ?? "");
  return canBeName(name) ? `${collection}/${encodeURIComponent(name)}` : undefined;
}

export function withQuery(
  path: string,
  parameters: Record<string, string | number | boolean | undefined>,
): string {
  const query = new URLSearchParams();
  for (const [key, value] of Object.entries(parameters)) if (value) query.set(key, String(value));
  return query.size === 0 ? path : `${path}?${query}`;
}
