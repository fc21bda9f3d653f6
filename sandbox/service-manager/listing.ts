import type { Json } from "../http.ts";
import { badRequest } from "./errors.ts";

const CRITERION = /^(\S+) (?:eq '(.*)'|in \('(.*)'\))$/;

/** Of the query language, only `eq` and `in`, joined by `and`. */
function matches(queries: string[], valuesOf: (key: string) => unknown[]): boolean {
  return queries
    .flatMap((query) => query.split(" and "))
    .every((criterion) => {
      const [, key, one, several] = CRITERION.exec(criterion) ?? [];
      if (!key) throw badRequest(`could not parse the query ${criterion}`);
      return (several?.split(/', ?'/) ?? [one]).some((wanted) => valuesOf(key).includes(wanted));
    });
}

/** One page of the items that a request's `fieldQuery` and `labelQuery` select. */
export function pageOf(all: Json[], query: URLSearchParams, pageSize: number): Json {
  const found = all.filter(
    (item) =>
      matches(query.getAll("fieldQuery"), (path) => [path.split("/").reduce((at, key) => at?.[key], item)]) &&
      matches(query.getAll("labelQuery"), (key) => item.labels?.[key] ?? []),
  );
  const start = Number(atob(query.get("token") ?? ""));
  const end = start + Number(query.get("max_items") ?? pageSize);
  const token = end < found.length ? btoa(String(end)) : undefined;
  return { token, num_items: found.length, items: found.slice(start, end) };
}
