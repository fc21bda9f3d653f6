import type { DryRun } from "../../../base/dry-run.ts";
import type { Context } from "../../cli/context.ts";
import type { ScopeFlag } from "../../flags/common.ts";
import { confirm } from "../confirm.ts";

export interface ReachFlags {
  /** Undefined on a command that has no such flag. */
  scope?: ScopeFlag;
  dryRun?: DryRun;
  yes?: boolean;
}

/**
 * Whoever types `-n` may expect to change only that namespace. Call this before a change to something
 * cluster-wide: it asks on a terminal, and warns and goes on in a script.
 */
export async function confirmClusterWide(context: Context, what: string, flags: ReachFlags): Promise<void> {
  const { namespace } = context.globals();
  if (!namespace || flags.scope === "cluster") return;
  const remedy = flags.scope === undefined ? "leave out -n" : "add --scope cluster";
  context.io.warn(`this changes ${what} cluster-wide: for every namespace, and not only for ${namespace}`, [
    { say: `If that is what you mean, ${remedy}.` },
  ]);
  if (context.prompter.available && !flags.dryRun) {
    await confirm(context, { yes: flags.yes === true, question: "Go on, for the whole cluster?" });
  }
}

export function noteClusterBroker({ io }: Context, name: string): void {
  io.notice(`broker/${name} is cluster-wide, so this affects every namespace.`);
}
