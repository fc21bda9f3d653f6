import pMap from "p-map";
import { Interrupted } from "./errors.ts";

/** Enough to keep an API server busy, and little enough for one that is struggling. */
const concurrency = 16;

/** Results in input order. The first error ends it. */
export function inParallel<T, R>(items: readonly T[], work: (item: T) => Promise<R>): Promise<R[]> {
  return pMap(items, work, { concurrency });
}

/**
 * For one read of each of a provider's kinds, of which there may be a thousand, nearly all empty. An API server
 * takes this many at once from a client that speaks HTTP/2.
 */
export function acrossKinds<T, R>(kinds: readonly T[], read: (kind: T) => Promise<R>): Promise<R[]> {
  return pMap(kinds, read, { concurrency: 100 });
}

export type Result<R> = { value: R } | { error: unknown };

/** For work that carries on past a failure. An interruption is not an item's failure, so it passes through. */
export async function attempt<R>(work: () => Promise<R>): Promise<Result<R>> {
  try {
    return { value: await work() };
  } catch (error) {
    if (error instanceof Interrupted) throw error;
    return { error };
  }
}
