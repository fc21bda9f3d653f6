// Which requests of a run a fault strikes.

import { type Fault, isChange, type Request } from "./faults.ts";

export interface Injection {
  fault: Fault;
  /** For a report. */
  place: string;
  /** Sees every request of one run, in order. */
  isTarget(request: Request): boolean;
}

/** Gives the injection for each run in turn, while the runs carry on from one another. */
export type Chain = () => Injection;

/** What stays the same when a request is sent again, after a fresh look at its object. */
export function identityOf({ method, url, content }: Request): string {
  const varying = /(resourceVersion(=|":"|","value":"))\d+|\d\d:\d\d:[\d.]+Z/g;
  return `${method} ${url} ${content}`.replace(varying, "$1");
}

/** Of the requests that the fault suits, counted from 1. */
export function atNth(fault: Fault, nth: number): Injection {
  let suited = 0;
  return { fault, place: `number ${nth}`, isTarget: (request) => fault.suits(request) && ++suited === nth };
}

/** Every request that the fault suits, the first time it is sent. */
export function atEach(fault: Fault): Injection {
  const awaitingRepeat = new Set<string>();
  const isTarget = (request: Request): boolean => {
    if (!fault.suits(request)) return false;
    const identity = identityOf(request);
    if (fault.isOnce ? awaitingRepeat.has(identity) : awaitingRepeat.delete(identity)) return false;
    awaitingRepeat.add(identity);
    return true;
  };
  return { fault, place: "each request", isTarget };
}

/** What stays the same when a later run makes the same change, with IDs, times and passwords of its own. */
function stepOf({ method, path, body, content }: Request): string {
  if (method === "POST") return `POST ${path} ${(body?.involvedObject ?? body?.metadata)?.name}`;
  const detail = method === "DELETE" ? "" : content.replace(/[\da-f-]{36}|\d+/g, "");
  return `${method} ${path} ${path.includes("/secrets/") ? detail.replace(/"[\w+/]+=*"/g, "") : detail}`;
}

/** Makes, for each run of a chain, a test of whether no earlier run has sent a write. */
function newWrites(): () => (write: Request) => boolean {
  const known = new Set<string>();
  return () => {
    const sent: string[] = [];
    return (write) => {
      const step = stepOf(write);
      const key = `${step} ${sent.filter((earlier) => earlier === step).length}`;
      sent.push(step);
      return !known.has(key) && Boolean(known.add(key));
    };
  };
}

/** As `atEach`. Should a run fail, the next is spared at the writes that it has come past. */
export function throughout(fault: Fault): Chain {
  const nextRun = newWrites();
  return () => {
    const isNew = nextRun();
    const suits = (request: Request): boolean =>
      fault.suits(request) && (fault.isHarmless?.(request) || isNew(request));
    return atEach({ ...fault, suits });
  };
}

/**
 * Each run is struck at the first change that no earlier run was struck at, or else at a read that follows it: the
 * first, the second or whichever `offset` says.
 */
export function afterEachChange(fault: Fault, offset: number): Chain {
  const nextRun = newWrites();
  return () => {
    const isNew = nextRun();
    let readsLeft = 0;
    let isOver = false;
    const isDue = (request: Request): boolean => {
      if (offset === 0) return isChange(request) && fault.suits(request) && isNew(request);
      if (!isChange(request)) return fault.suits(request) && --readsLeft === 0;
      readsLeft = isNew(request) ? offset : 0;
      return false;
    };
    const isTarget = (request: Request): boolean => {
      if (isOver || !isDue(request)) return false;
      // A command may do without the answer that stalls, and go on.
      isOver = !fault.hangs;
      return true;
    };
    return {
      fault,
      place: offset === 0 ? "each new change" : `read ${offset} after each new change`,
      isTarget,
    };
  };
}
