import type { Api } from "../api/client.ts";
import type { Store } from "../controller/store.ts";
import type { Json } from "../http.ts";

/** One write, as the API server shows it to a webhook. */
export interface Review {
  api: Api;
  store: Store;
  object: Json;
  /** Absent on a create. */
  old?: Json;
  user: Json;
}

export class Denied extends Error {}

/** Denies the write with every problem that is not false, worded as Kubernetes lists field errors. */
export function denyAny(problems: (string | false | undefined)[]): void {
  const found = problems.filter(Boolean);
  if (found.length > 0) throw new Denied(found.length > 1 ? `[${found.join(", ")}]` : `${found[0]}`);
}
