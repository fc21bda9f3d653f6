// Which requests of a command meet which fault, and in how many runs.

import type { Sandbox } from "../../sandbox/sandbox.ts";
import { afterEachChange, atEach, atNth, type Chain, type Injection, throughout } from "./aim.ts";
import { type Fault, faults, isChange, platformFaults, type Request } from "./faults.ts";
import { hasPassed, save } from "./results.ts";
import { runChain, runTrials, runUndisturbed, type Scenario } from "./trial.ts";

const isThorough = Boolean(process.env.FAULT_THOROUGH);
const seed = Number(process.env.FAULT_SEED ?? 0);
const chosen = [...faults, ...platformFaults].filter(({ name, target }) =>
  new RegExp(process.env.FAULT_ONLY ?? "").test(`${target}: ${name}`),
);

/** Each of these ends a run at a read, and so costs a run for each read. */
const TAKING_TURNS = ["SIGINT", "credential expires for good", "stalled body"];

export function faultsLeftFor(scenario: Scenario): Fault[] {
  return chosen.filter((fault) => !hasPassed(scenario.name, fault));
}

/** Returns the first line of each report. The whole of it is printed at once. */
export async function runLine(sandbox: Sandbox, scenario: Scenario): Promise<string[]> {
  // A process that is killed saves no code cache, so this run has one of its own that does.
  const requests = await runUndisturbed(sandbox, scenario, { spawn: true });
  const broken: string[] = [];
  for (const fault of faultsLeftFor(scenario)) {
    const trials = await runCell(sandbox, scenario, fault, requests);
    save(scenario.name, fault, trials);
    for (const { report } of trials.filter(({ report }) => report)) {
      console.log(`BROKEN ${scenario.name}: ${report}\n`);
      broken.push(`${fault.target}: ${fault.name}: ${report.split("\n")[0]}`);
    }
  }
  return broken;
}

async function runCell(sandbox: Sandbox, scenario: Scenario, fault: Fault, requests: Request[]) {
  const run = (injections: Injection[]) => runTrials(sandbox, scenario, injections, { spawn: isThorough });
  const where = (isWanted: (request: Request) => unknown): Fault => ({
    ...fault,
    suits: (request) => fault.suits(request) && Boolean(isWanted(request)),
  });
  const oneByOne = (part: Fault, among: Request[]) =>
    among.filter(part.suits).map((_, index) => atNth(part, index + 1));
  if (isThorough) return run(oneByOne(fault, requests));

  const chain = (runs: Chain) =>
    runChain(sandbox, scenario, runs, 2 * requests.filter(({ isWrite }) => isWrite).length);
  const passing = where((request) => !fault.isFatal?.(request));
  const trials = requests.some(passing.suits) ? await chain(throughout(passing)) : [];
  // Where writes have ended a run, they might hide that a read would have.
  const harmless = where((request) => fault.isHarmless?.(request));
  if (trials[0]?.outcome === "failed, then finished" && requests.some(harmless.suits))
    trials.push(...(await run([atEach(harmless)])));

  const fatal = where((request) => fault.isFatal?.(request));
  const [opening, ...stretches] = splitAtChanges(requests);
  const shift = seed + requests.length;
  const isItsTurn = (nth: number): boolean =>
    TAKING_TURNS[(nth + shift) % TAKING_TURNS.length] === fault.name;
  // A stall alone lets the requests after it through, so it may mislead the checks that come before a change.
  trials.push(...(await run(oneByOne(fatal, opening).filter((_, index) => fault.hangs || isItsTurn(index)))));

  if (requests.filter(isChange).some(fatal.suits)) trials.push(...(await chain(afterEachChange(fatal, 0))));
  const longest = Math.max(0, ...stretches.map((reads) => reads.filter(fatal.suits).length));
  for (let nth = 1; nth <= longest; nth++) {
    // Long stretches are lists sent side by side, and each place in one costs a whole chain.
    if (isItsTurn(nth) && (nth <= 4 || (nth + shift) % 4 === 0))
      trials.push(...(await chain(afterEachChange(fatal, nth))));
  }
  return trials;
}

/** The reads before the first change, and then those after each. */
function splitAtChanges(requests: Request[]): Request[][] {
  const stretches: Request[][] = [[]];
  for (const request of requests) {
    if (isChange(request)) stretches.push([]);
    else stretches.at(-1).push(request);
  }
  return stretches;
}
