import { Interrupted } from "./errors.ts";
import { attempt, inParallel, type Result } from "./in-parallel.ts";

export interface BulkOptions<T, R> {
  labelOf(item: T): string;
  /** Called in input order, as soon as an outcome and all before it are known. */
  onOutcome(item: T, outcome: Result<R>): void;
}

/**
 * Changes many things at once, and carries on past a failure. Ctrl-C cannot recall a request that was sent,
 * so every item that was begun is then either reported or named in the error.
 */
export async function changeAll<T, R>(
  items: readonly T[],
  change: (item: T) => Promise<R>,
  { labelOf, onOutcome }: BulkOptions<T, R>,
): Promise<void> {
  const begun = new Set<T>();
  const outcomes = new Map<T, Result<R>>();
  let reported = 0;
  let isOver = false;
  try {
    await inParallel(items, async (item) => {
      begun.add(item);
      const outcome = await attempt(() => change(item));
      if (isOver) return;
      outcomes.set(item, outcome);
      for (let next = items[reported]; next !== undefined && outcomes.has(next); next = items[++reported])
        onOutcome(next, outcomes.get(next) as Result<R>);
    });
  } catch (error) {
    isOver = true;
    if (!(error instanceof Interrupted)) throw error;
    for (const item of items.slice(reported)) {
      const outcome = outcomes.get(item);
      if (outcome) onOutcome(item, outcome);
    }
    throw interruptedDuring([...begun].filter((item) => !outcomes.has(item)).map(labelOf));
  }
}

/** Takes the errors of work that carries on past them. */
export interface ErrorListener {
  onError(error: unknown): void;
}

export async function tryOrReport(listener: ErrorListener, work: () => Promise<unknown>): Promise<void> {
  const outcome = await attempt(work);
  if ("error" in outcome) listener.onError(outcome.error);
}

/** One change of a series. Ctrl-C names it. */
export async function changeOne<R>(label: string, change: () => Promise<R>): Promise<R> {
  try {
    return await change();
  } catch (error) {
    throw error instanceof Interrupted ? interruptedDuring([label]) : error;
  }
}

function interruptedDuring(labels: string[]): Interrupted {
  return new Interrupted({
    details: labels.map((label) => `${label}: the change may have gone through`),
    advice: [{ say: "Run the same command again to finish." }],
  });
}
