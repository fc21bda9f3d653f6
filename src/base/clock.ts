import { Interrupted } from "./errors.ts";

export interface Clock {
  /** Milliseconds since the epoch. */
  now(): number;
  /** Rejects with `Interrupted` once the signal aborts. */
  sleep(milliseconds: number, signal: AbortSignal): Promise<void>;
  /** In [0, 1), for jitter. */
  random(): number;
}

/** Node fires a longer timer at once. */
export const longestTimer = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  random: () => Math.random(),
  sleep: (milliseconds, signal) =>
    new Promise((resolve, reject) => {
      if (signal.aborted) return reject(new Interrupted());
      const interrupt = (): void => {
        clearTimeout(timer);
        reject(new Interrupted());
      };
      const timer = setTimeout(
        () => {
          signal.removeEventListener("abort", interrupt);
          resolve();
        },
        Math.min(milliseconds, longestTimer),
      );
      signal.addEventListener("abort", interrupt, { once: true });
    }),
};
