import { setTimeout as sleep } from "node:timers/promises";

export { sleep };

/** Asks until the answer is truthy. `wanted` completes the sentence "Timed out waiting for ...". */
export async function eventually<T>(
  wanted: string | (() => string),
  probe: () => T | Promise<T>,
  timeout = 60_000,
): Promise<NonNullable<Exclude<T, false>>> {
  const deadline = Date.now() + timeout;
  for (let delay = 5; ; delay = Math.min(delay * 1.4, 100)) {
    const answer = await probe();
    if (answer) return answer as NonNullable<Exclude<T, false>>;
    if (Date.now() > deadline) {
      throw new Error(`Timed out waiting for ${typeof wanted === "string" ? wanted : wanted()}`);
    }
    await sleep(delay);
  }
}
