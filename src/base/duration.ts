export const second = 1000;
export const minute = 60 * second;
const hour = 60 * minute;
const day = 24 * hour;

const units: Record<string, number> = { ns: 1e-6, us: 1e-3, µs: 1e-3, ms: 1, s: second, m: minute, h: hour };
const term = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|ms|s|m|h)/y;
const longestText = 64;
/** Go's own limit, about 292 years. */
const longestDuration = 2 ** 63 / 1e6;

/** A Go duration such as `1h30m`, in milliseconds. Undefined for anything else, negative ones included. */
export function parseDuration(text: string): number | undefined {
  if (text === "0") return 0;
  if (text === "" || text.length > longestText) return undefined;
  let total = 0;
  term.lastIndex = 0;
  while (term.lastIndex < text.length) {
    const [, amount, unit = ""] = term.exec(text) ?? [];
    if (amount === undefined) return undefined;
    total += Number(amount) * (units[unit] ?? 0);
  }
  return total < longestDuration ? total : undefined;
}

/** A duration that may begin with days: `90d`, `1d12h`. */
export function parseAge(text: string): number | undefined {
  const [, days, rest = ""] = /^(\d{1,5})d(.*)$/.exec(text) ?? [];
  if (days === undefined) return parseDuration(text);
  const more = parseDuration(rest || "0");
  return more === undefined ? undefined : Number(days) * day + more;
}

/** The inverse of `parseDuration`, to the millisecond. */
export function formatDuration(milliseconds: number): string {
  let rest = Math.round(milliseconds);
  let text = "";
  for (const [unit, size] of [
    ["h", hour],
    ["m", minute],
    ["s", second],
    ["ms", 1],
  ] as const) {
    if (rest >= size) text += `${Math.floor(rest / size)}${unit}`;
    rest %= size;
  }
  return text || "0s";
}

/** A rough age in one unit, for people to read. */
export function formatAge(milliseconds: number): string {
  const age = Math.max(0, milliseconds);
  if (age < 2 * minute) return `${Math.floor(age / second)}s`;
  if (age < 3 * hour) return `${Math.floor(age / minute)}m`;
  if (age < 2 * day) return `${Math.floor(age / hour)}h`;
  return `${Math.floor(age / day)}d`;
}
