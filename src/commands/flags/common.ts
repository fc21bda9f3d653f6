import { Option } from "commander";
import { refuseMisplacedQuote, splitCsv } from "../../base/csv.ts";
import type { DryRun } from "../../base/dry-run.ts";
import { formatDuration, minute, parseDuration, second } from "../../base/duration.ts";
import { UsageError } from "../../base/errors.ts";
import { listOf } from "../../base/words.ts";
import { defaultStuckAfter } from "../../engine/diagnose.ts";

export type ScopeFlag = "all" | "cluster" | "namespace";

/** What most commands that write take. */
export interface WriteFlags {
  dryRun?: DryRun;
  /** Milliseconds; `Infinity` for no limit. */
  timeout: number;
  yes?: boolean;
}

export function invalidValue(option: Option, value: string, expected: string): UsageError {
  return new UsageError(`invalid value "${value}" for ${option.long}`, {
    advice: [{ say: `Give ${expected}.` }],
  });
}

export function emptyValue(what: string): UsageError {
  return new UsageError(`${what} is empty`, {
    advice: [{ say: "Check that the variable it comes from is set." }],
  });
}

/** Any flag without a value also takes `=true` and `=false`. With no default, it is undefined until given. */
export function booleanOption(flags: string, description: string, byDefault?: boolean): Option {
  return new Option(flags, description).default(byDefault);
}

export function choiceOption(flags: string, description: string, choices: readonly string[]): Option {
  const option = new Option(flags, description).choices(choices);
  return option.argParser((value) => {
    if (!choices.includes(value)) throw invalidValue(option, value, listOf(choices, "or"));
    return value;
  });
}

/** Repeatable and comma-separated, with CSV quoting. An empty array when not given. */
export function listOption(flags: string, description: string): Option {
  const option = new Option(flags, description).default([]);
  return option.argParser((line, earlier: string[]) => [
    ...earlier,
    ...(splitCsv(line) ?? refuseMisplacedQuote(`${option.long}`)),
  ]);
}

/** Repeatable, and each value is taken whole. An empty array when not given. */
export function repeatedOption(flags: string, description: string): Option {
  return new Option(flags, description)
    .default([])
    .argParser((value, earlier: string[]) => [...earlier, value]);
}

/** In milliseconds, and so is the default. */
export function durationOption(flags: string, description: string, byDefault?: number): Option {
  const option = new Option(flags, description);
  if (byDefault !== undefined) option.default(byDefault, formatDuration(byDefault));
  return option.argParser((text) => readDuration(option, text));
}

export function readDuration(option: Option, text: string, alternative = ""): number {
  const duration = parseDuration(text);
  if (duration === undefined)
    throw invalidValue(option, text, `a duration such as 30s, 5m or 1h30m${alternative}`);
  return duration;
}

/** A whole number, zero or more. */
export function countOption(flags: string, description: string): Option {
  const option = new Option(flags, description);
  return option.argParser((text) => {
    if (!/^\d{1,9}$/.test(text)) throw invalidValue(option, text, "a whole number, 0 or more");
    return Number(text);
  });
}

export const allNamespacesOption = booleanOption("-A, --all-namespaces", "Look in every namespace", false);

export const selectorOption = new Option(
  "-l, --selector <selector>",
  "Only objects with these labels, such as app=shop,tier!=test",
);

export const yesOption = booleanOption("-y, --yes", "Do not ask for confirmation", false);

export const ignoreNotFoundOption = booleanOption(
  "--ignore-not-found",
  "Succeed when there is no such object",
  false,
);

/** `all` is a choice only where it is the default, or there is none. */
export function scopeOption(byDefault?: ScopeFlag): Option {
  const scopes = [...((byDefault ?? "all") === "all" ? ["all"] : []), "cluster", "namespace"];
  return choiceOption("--scope <scope>", "Cluster-wide or in the namespace", scopes).default(byDefault);
}

/** The command sees `DryRun | undefined`, since "none" is the same as no flag. */
export function dryRunOption(): Option {
  const description = "Change nothing and show what would happen; with =server, the server checks each write";
  const option = choiceOption("--dry-run [strategy]", description, ["client", "server", "none"]);
  const { parseArg } = option;
  return option.preset("client").argParser((value) => (value === "none" ? undefined : parseArg?.(value, "")));
}

/** In milliseconds; `Infinity` for -1. `zero` is what 0 stands for. */
export function timeoutOption({ zero = 0 } = {}): Option {
  const option = durationOption("--timeout <duration>", "How long to wait; -1 for no limit", 5 * minute);
  return option.argParser((text) =>
    text === "-1" ? Number.POSITIVE_INFINITY : readDuration(option, text, ", or -1 for no limit") || zero,
  );
}

/** As in Go svcat and `kubectl delete`, a timeout of 0 is no limit here. */
export const waitOptions = [
  booleanOption("--wait", "Wait until the operation has finished", false),
  timeoutOption({ zero: Number.POSITIVE_INFINITY }),
  durationOption("--interval <duration>", "Ignored: waiting follows a watch", second).hideHelp(),
];

export function olderThanOption(description = "When work that shows no error counts as stuck"): Option {
  return durationOption("--older-than <duration>", description, defaultStuckAfter);
}
