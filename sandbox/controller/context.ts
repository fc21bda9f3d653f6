import type { Api } from "../api/client.ts";
import type { Json } from "../http.ts";
import type { Store } from "./store.ts";

/** Delays in milliseconds. Each of the first three doubles with every attempt, up to `longest`. */
export interface Pace {
  /** After a step that failed. Service Catalog: 5 ms. */
  error: number;
  /** Between calls to provision or update. Service Catalog: 1 s. */
  retry: number;
  /** Between polls of an asynchronous operation. Service Catalog: 1 s. */
  poll: number;
  longest: number;
  brokerTimeout: number;
}

export const QUICK: Pace = { error: 20, retry: 250, poll: 100, longest: 1000, brokerTimeout: 60_000 };

/** What the controller keeps in memory about one object. */
export interface Memory {
  failures: number;
  unsettledUntil?: number;
  calls: { generation: number; count: number; notBefore: number };
  polls: { count: number; notBefore: number };
}

/** Everything that one step on one object may use. */
export interface Context {
  api: Api;
  store: Store;
  pace: Pace;
  memory: Memory;
  /** Brokers' answers being waited for, across all objects. */
  callsOut: Set<AbortController>;
  /** The status as this step last read or wrote it. Writing the same again is skipped. */
  knownStatus?: Json;
  /** Asks for another step later. */
  revisit(delay: number): void;
}

export type Reconciler = (context: Context, object: Json) => Promise<void>;

export function backOff(pace: Pace, first: number, attempts: number): number {
  return Math.min(first * 2 ** attempts, Math.max(first, pace.longest));
}

/** A step failed and is tried again; the status does not say so. */
export class Retry extends Error {}

/** A step cannot go on: the Ready condition says why, and it is tried again. */
export class Blocked extends Error {
  constructor(
    readonly reason: string,
    message: string,
  ) {
    super(message);
  }
}

/** Here the real controller or webhook panics. */
export class Crash extends Error {}
