import { type Command, Option } from "commander";
import { UsageError } from "../../base/errors.ts";
import { defaultStuckAfter } from "../../engine/diagnose.ts";
import type { Role } from "../../operators/interface/kinds.ts";
import type { AbandonStuckRequest } from "../../usecases/abandon/abandon-stuck.ts";
import type { RemovalRequest } from "../../usecases/removal/remove.ts";
import type { Context } from "../cli/context.ts";
import { seeHelp } from "../cli/parse-argv.ts";
import { requireAnswerable } from "../cli/user-interface.ts";
import {
  allNamespacesOption,
  booleanOption,
  dryRunOption,
  emptyValue,
  ignoreNotFoundOption,
  olderThanOption,
  selectorOption,
  type WriteFlags,
  waitOptions,
  yesOption,
} from "./common.ts";
import { refuseEmptyNamespace, refuseNameEverywhere } from "./targets.ts";

export interface RemovalFlags extends WriteFlags {
  wait: boolean;
  abandon: boolean;
  yes: boolean;
  reason?: string;
  keepSecret?: boolean;
  ignoreNotFound: boolean;
  stuck?: boolean;
  allNamespaces?: boolean;
  olderThan?: number;
  broker?: string;
  selector?: string;
  all?: boolean;
}

const longestReason = 1000;
const excludesNothing = /!=\s*(,|$)|notin\s*\(\s*\)/;

export const removalOptions = [
  ...waitOptions,
  ignoreNotFoundOption,
  dryRunOption(),
  yesOption,
  booleanOption(
    "--abandon",
    "FOR ADMINISTRATORS ONLY: drop the object without telling the broker, which may go on charging",
    false,
  ),
  new Option("--reason <text>", "With --abandon: why, for the ledger"),
];

export const bulkOptions = [
  booleanOption("--keep-secret", "With --abandon: leave each binding's Secret in place", false),
  booleanOption(
    "--stuck",
    "With --abandon: take everything that has been terminating too long, in place of names",
    false,
  ),
  olderThanOption("With --stuck: how long is too long"),
  allNamespacesOption,
  selectorOption,
  new Option("--broker <name>", "With --stuck: only this broker's objects"),
];

/** Refuses, before any request, a flag that would otherwise be ignored: here that could mean a real deletion. */
export function checkRemovalFlags(context: Context, command: Command, names: string[]): void {
  const flags = command.opts<RemovalFlags>();
  const isGiven = (key: keyof RemovalFlags): boolean =>
    command.getOptionValueSource(key) === "cli" && flags[key] !== false;
  const needs = (other: string, present: boolean | undefined, keys: (keyof RemovalFlags)[]): void => {
    const key = keys.find(isGiven);
    const flag = command.options.find((option) => option.attributeName() === key)?.long;
    if (flag && !present) throw new UsageError(`${flag} works only with ${other}`);
  };
  refuseNameEverywhere(names, flags);
  needs("--abandon", flags.abandon, ["reason", "keepSecret", "stuck"]);
  const isSelection = flags.all || flags.selector !== undefined;
  // Abandoning what is healthy takes its name.
  if (flags.abandon) needs("--abandon --stuck", flags.stuck, ["selector"]);
  if (flags.abandon && flags.all) throw new UsageError("--abandon takes names or --stuck, and not --all");
  needs("--abandon --stuck", flags.stuck, ["olderThan", "broker"]);
  needs("a selector, --all or --abandon --stuck", flags.stuck || isSelection, ["allNamespaces"]);
  // An unset variable in a script must not widen the selection to everything.
  if (flags.selector?.trim() === "" || flags.broker?.trim() === "")
    throw new UsageError("--selector and --broker cannot be empty");
  if (!flags.stuck && excludesNothing.test(flags.selector ?? "")) throw emptyValue("a value in --selector");
  if (isSelection && !flags.stuck) refuseEmptyNamespace(command);
  if (flags.stuck && names.length > 0) throw new UsageError("give names or --stuck, not both");
  if (Number(names.length > 0) + Number(flags.all === true) + Number(flags.selector !== undefined) > 1)
    throw new UsageError("give only one of names, a selector and --all");
  if (!flags.stuck && !isSelection && names.length === 0) {
    throw new UsageError(`${command.name()} needs a name`, { advice: [seeHelp(command)] });
  }
  if ((flags.reason?.length ?? 0) > longestReason)
    throw new UsageError(`--reason is longer than ${longestReason} characters`);
  if ((flags.abandon || isSelection) && !flags.dryRun) requireAnswerable(context, flags.yes);
}

export function removalRequest(flags: RemovalFlags): RemovalRequest {
  const { abandon, reason, keepSecret = false, ignoreNotFound, dryRun, wait, timeout } = flags;
  const { all, selector, allNamespaces = false } = flags;
  const selection = !abandon && (all || selector) ? { selector, allNamespaces } : undefined;
  return { abandon, reason, keepSecrets: keepSecret, ignoreNotFound, dryRun, wait, timeout, selection };
}

export function stuckRequest(flags: RemovalFlags, role?: Role): AbandonStuckRequest {
  const { olderThan = defaultStuckAfter, allNamespaces = false, selector, broker } = flags;
  return { ...removalRequest(flags), stuck: { olderThan, allNamespaces, selector, broker, role } };
}
