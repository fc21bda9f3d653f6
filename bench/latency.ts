// What a distant cluster costs: the time with a delay on every request, and the round trips in sequence.
import { sleep } from "../sandbox/waiting.ts";
import type { Hook, ProxiedRequest } from "../test/support/proxy.ts";
import { type Bench, behindProxy } from "./bench.ts";
import { race, type Sample } from "./measure.ts";
import type { Finding } from "./report.ts";

const LATENCY = 50;
/** A program that has had all its answers, and has sent nothing for this long, is waiting for us. */
const SILENCE = 250;

/** Runs a command in the environment that it is given. */
export type Work = (env: NodeJS.ProcessEnv) => Promise<Sample>;

const isNextPage = ({ query }: ProxiedRequest): boolean => query.has("continue");

/**
 * Holds requests until the program can do no more without them, then answers them all, and counts that as one
 * round trip. So the count does not depend on how fast the machine is.
 */
export async function countRoundTrips(
  { sandbox }: Bench,
  work: Work,
  isFree: (request: ProxiedRequest) => boolean = isNextPage,
): Promise<{ trips: number; pages: number; requests: number }> {
  const proxy = await behindProxy(sandbox);
  const held: (() => void)[] = [];
  let [trips, answering] = [0, 0];
  let timer: NodeJS.Timeout | undefined;
  const awaitSilence = (): void => {
    clearTimeout(timer);
    if (answering > 0 || held.length === 0) return;
    timer = setTimeout(() => {
      trips++;
      for (const release of held.splice(0)) release();
    }, SILENCE);
  };
  const inLockStep: Hook = async (request, _forward, response) => {
    if (!isFree(request)) {
      await new Promise<void>((release) => {
        held.push(release);
        awaitSilence();
      });
    }
    if (request.isWatch || response.closed) return undefined;
    answering++;
    awaitSilence();
    response.once("close", () => {
      answering--;
      awaitSilence();
    });
    return undefined;
  };
  proxy.intercept(inLockStep);
  await work(proxy.env).finally(proxy.stop);
  clearTimeout(timer);
  return { trips, pages: proxy.requests.filter(isNextPage).length, requests: proxy.requests.length };
}

/** `most` is the goal for the round trips, paging aside. */
export async function fromAfar(bench: Bench, title: string, work: Work, most?: number): Promise<Finding> {
  const { trips, pages, requests } = await countRoundTrips(bench, work);
  const proxy = await behindProxy(bench.sandbox);
  const delayedBy = (delay: number) => () => {
    proxy.intercept(() => (delay > 0 ? sleep(delay).then(() => undefined) : undefined));
    return work(proxy.env);
  };
  const contenders = { [`${LATENCY} ms a request`]: delayedBy(LATENCY), "no delay": delayedBy(0) };
  const results = await race(contenders, bench.rounds).finally(proxy.stop);
  const what = "Round trips in sequence, paging aside";
  return {
    title: `${title}, from afar`,
    results,
    goals: most === undefined ? [] : [{ what, value: trips, bound: "at most", limit: most }],
    notes: [`It makes ${trips} round trips in sequence and ${pages} for paging, of ${requests} requests.`],
  };
}
