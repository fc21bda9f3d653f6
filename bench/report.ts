import type { Summary } from "./measure.ts";

export const OURS = "kubectl svcat";
export const PEER = "Go svcat";
export const KUBECTL = "kubectl";
export const FLOOR = "bare requests";

export interface Goal {
  what: string;
  /** NaN when a contender did not run. */
  value: number;
  bound: "at least" | "at most" | "under";
  limit: number;
}

export interface Finding {
  title: string;
  results: Map<string, Summary>;
  goals: Goal[];
  notes?: string[];
}

export function ratio(
  results: Map<string, Summary>,
  over: string,
  under: string,
  measure: keyof Summary = "milliseconds",
): number {
  return (results.get(over)?.[measure] ?? Number.NaN) / (results.get(under)?.[measure] ?? Number.NaN);
}

export function fasterThanPeer(results: Map<string, Summary>, limit: number): Goal {
  return { what: `Our speed over ${PEER}'s`, value: ratio(results, PEER, OURS), bound: "at least", limit };
}

export function timeWithin(results: Map<string, Summary>, baseline: string, limit: number): Goal {
  return {
    what: `Our time over that of ${baseline}`,
    value: ratio(results, OURS, baseline),
    bound: "at most",
    limit,
  };
}

/** Markdown, so that it can go into docs/performance.md as it is. */
export function render({ title, results, goals, notes = [] }: Finding): string {
  const [first = ""] = results.keys();
  const rows = [...results].map(([name, { milliseconds, fastest, slowest, megabytes }]) => [
    name,
    `${milliseconds.toFixed(0)} ms`,
    `${fastest.toFixed(0)} to ${slowest.toFixed(0)}`,
    ratio(results, name, first).toFixed(2),
    megabytes ? `${megabytes.toFixed(0)} MB` : "",
  ]);
  const header = ["", "Median", "Range", "Time ratio", "Peak memory"];
  const table = [header, header.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`);
  const lines = [...goals.map(verdict), ...notes].map((line) => `- ${line}`);
  return [`### ${title}`, "", ...(rows.length > 0 ? [...table, ""] : []), ...lines, ""].join("\n");
}

function verdict({ what, value, bound, limit }: Goal): string {
  if (Number.isNaN(value)) return `${what}: not measured; set SVCAT_PEER.`;
  const isMet = { "at least": value >= limit, "at most": value <= limit, under: value < limit }[bound];
  return `${what}: ${Number(value.toFixed(2))}. Goal: ${bound} ${limit}, ${isMet ? "met" : "**missed**"}.`;
}
