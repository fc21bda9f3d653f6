// What users are told of a plan that was chosen for them, and of the snapshot that it came from.

import type { Advice } from "../../../base/advice.ts";
import { formatAge, minute } from "../../../base/duration.ts";
import { Failure } from "../../../base/errors.ts";
import type { Reporter } from "../../../base/reporter.ts";
import { formatPrice } from "../../../catalog/costs.ts";
import { type BrokerReading, type Catalog, sourceOf, titleOf } from "../../../catalog/entries.ts";
import type { Selection } from "../../../catalog/selection.ts";
import { syncAdvice } from "./brokers.ts";

const staleAfter = 24 * 60 * minute;

export function announceSelection({ plan, reason }: Selection, reporter: Reporter): void {
  if (reason === undefined) return;
  const facts = [sourceOf(plan), formatPrice(plan)].filter(Boolean).join(", ");
  reporter.notice(`Using ${titleOf(plan)} (${facts}): it is ${reason}.`);
}

function ageOf(broker: BrokerReading, now: number): string {
  return `catalog of broker ${broker.name} was published ${formatAge(now - (broker.syncedAt ?? now))} ago`;
}

export function warnOfOldSnapshots({ brokers = [] }: Catalog, now: number, reporter: Reporter): void {
  for (const broker of brokers) {
    if (now - (broker.syncedAt ?? now) > staleAfter)
      reporter.warn(`the ${ageOf(broker, now)}`, [syncAdvice(broker, "An admin can bring it up to date:")]);
  }
}

/** For a name that was not found: it may be newer than the snapshot, however young that is. */
export function snapshotAdvice({ brokers = [] }: Catalog, now: number): Advice[] {
  return brokers
    .filter(({ syncedAt }) => syncedAt !== undefined)
    .map((broker) => syncAdvice(broker, `The ${ageOf(broker, now)}. An admin can bring it up to date:`));
}

/** The rules of a catalog advise commands that would otherwise mean the default operator's. */
export function pointAdviceAt(operator: string, error: unknown): void {
  for (const { run } of error instanceof Failure ? error.advice : [])
    if (run && !run.args.includes("--operator")) run.args.push("--operator", operator);
}
