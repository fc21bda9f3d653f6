import fc from "fast-check";
import { expect, test } from "vitest";
import { delayAfter, nextDue } from "../../src/usecases/retry/backoff.ts";

const seeded = { seed: 5, numRuns: 300 };
const random = fc.double({ min: 0, max: 1, maxExcluded: true, noNaN: true });
const attempt = fc.oneof(fc.integer({ min: 1, max: 70 }), fc.integer({ min: 1, max: 2_000_000 }));
// Up to the longest duration that parses.
const duration = fc.oneof(fc.integer({ min: 1, max: 100_000 }), fc.integer({ min: 1, max: 9e12 }));
const policy = fc.record({ backoff: duration, maxBackoff: duration });

test("by default the delay doubles from 10 s to 30 min", () => {
  const seconds = [1, 2, 3, 8, 9, 10].map((number) => delayAfter(number, {}, 0) / 1000);
  expect(seconds).toEqual([10, 20, 40, 1280, 1800, 1800]);
});

test("a lone setting is not undone by the other's default", () => {
  expect(delayAfter(1, { backoff: 3_600_000 }, 0)).toBe(3_600_000);
  expect(delayAfter(1, { maxBackoff: 500 }, 0)).toBe(500);
});

test("below the cap each delay is longer than the last, whatever the jitter", () => {
  fc.assert(
    fc.property(
      fc.integer({ min: 1, max: 20 }),
      fc.integer({ min: 2, max: 100_000 }),
      random,
      random,
      (number, backoff, one, other) => {
        const uncapped = { backoff, maxBackoff: 9e12 };
        expect(delayAfter(number + 1, uncapped, one)).toBeGreaterThan(delayAfter(number, uncapped, other));
      },
    ),
    seeded,
  );
});

test("a delay never shrinks, passes the cap or loses more than a fifth to jitter", () => {
  fc.assert(
    fc.property(attempt, policy, random, (number, given, jitter) => {
      const delay = delayAfter(number, given, jitter);
      expect(delayAfter(number + 1, given, jitter)).toBeGreaterThanOrEqual(delay);
      expect(delay).toBeLessThanOrEqual(given.maxBackoff);
      expect(delay).toBeGreaterThanOrEqual(Math.floor(0.8 * delayAfter(number, given, 0)));
    }),
    seeded,
  );
});

test("after a million attempts the next is due at the cap, on a real date", () => {
  fc.assert(
    fc.property(policy, (given) => {
      const now = Date.UTC(2030, 0);
      const due = nextDue(1_000_000, given, { now: () => now, random: () => 0 });
      expect(Date.parse(new Date(due).toISOString())).toBe(now + given.maxBackoff);
    }),
    seeded,
  );
});

test("the jitter comes from the clock's random source", () => {
  expect(nextDue(1, {}, { now: () => 100, random: () => 0.5 })).toBe(9100);
});
