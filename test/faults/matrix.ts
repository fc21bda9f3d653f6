// Which requests of a command meet which fault, and in how many runs.

import type { Sandbox } from "../../sandbox/sandbox.ts";
import { afterEachChange, atEach, atNth, type Injection } from "./aim.ts";
import { type Fault, faults, isChange, platformFaults, type Request } from "./faults.ts";
import { hasPassed, save } from "./results.ts";
import { runChain, runTrials, runUndisturbed, type Scenario, type Trial } from "./trial.ts";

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
  const together = (part: Fault) => (requests.some(part.suits) ? [atEach(part)] : []);
  const oneByOne = (part: Fault, among = requests) =>
    among.filter(part.suits).map((_, index) => atNth(part, index + 1));
  if (isThorough) return run(oneByOne(fault));

  const [opening, ...stretches] = splitAtChanges(requests);
  /** A run for each request: in one scene up to the first change, and in chains from there on. */
  const separately = async (part: Fault, { early, late }: Turns): Promise<Trial[]> => {
    const trials = await run(oneByOne(part, opening).filter((_, index) => early(index + 1)));
    const longest = Math.max(0, ...stretches.map((reads) => reads.filter(part.suits).length));
    const offsets = Array.from({ length: longest }, (_, index) => index + 1).filter(late);
    if (requests.filter(isChange).some(part.suits)) offsets.unshift(0);
    for (const offset of offsets)
      trials.push(
        ...(await runChain(sandbox, scenario, afterEachChange(part, offset), 2 * stretches.length)),
      );
    return trials;
  };

  const trials = await run(together(where((request) => !fault.isFatal?.(request))));
  // A run that failed has not reached its later requests.
  if (trials[0]?.outcome === "failed, then finished") {
    const harmful = where((request) => !fault.isFatal?.(request) && !fault.isHarmless?.(request));
    trials.push(...(await run(together(where((request) => fault.isHarmless?.(request))))));
    trials.push(...(await separately(harmful, { early: () => true, late: () => true })));
  }
  const fatal = where((request) => fault.isFatal?.(request));
  return [...trials, ...(await separately(fatal, turnsOf(fault, seed + requests.length)))];
}

/** Whether a fault strikes the nth read before the first change, and the nth read after a change. */
interface Turns {
  early(nth: number): boolean;
  late(nth: number): boolean;
}

function turnsOf({ name, hangs }: Fault, shift: number): Turns {
  const isItsTurn = (nth: number): boolean => TAKING_TURNS[(nth + shift) % TAKING_TURNS.length] === name;
  return {
    // A stall alone lets the requests after it through, so it may mislead the checks that come before a change.
    early: (nth) => hangs || isItsTurn(nth),
    // Long stretches are lists sent side by side, and each place in one costs a whole chain.
    late: (nth) => isItsTurn(nth) && (nth <= 4 || (nth + shift) % 4 === 0),
  };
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
