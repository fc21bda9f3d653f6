import type { DryRun } from "../../base/dry-run.ts";
import type { ScopeName } from "../../catalog/entries.ts";
import type { UseCaseContext } from "../context.ts";

export interface ChangeOptions {
  /** Undefined on a command that has no such flag. */
  scope?: ScopeName | "all";
  /** The namespace, if the user typed one. */
  explicitNamespace: string | undefined;
  dryRun?: DryRun;
}

/**
 * Whoever types `-n` may expect to change only that namespace. Call this before a change to something
 * cluster-wide: it asks on a terminal, and warns and goes on in a script.
 */
export async function confirmClusterWide(
  { reporter, ui }: UseCaseContext,
  what: string,
  { scope, explicitNamespace, dryRun }: ChangeOptions,
): Promise<void> {
  if (!explicitNamespace || scope === "cluster") return;
  const remedy = scope === undefined ? "leave out -n" : "add --scope cluster";
  reporter.warn(
    `this changes ${what} cluster-wide: for every namespace, and not only for ${explicitNamespace}`,
    [{ say: `If that is what you mean, ${remedy}.` }],
  );
  if (ui.willAsk && !dryRun) await ui.confirm("Go on, for the whole cluster?");
}

export function noteClusterBroker({ reporter }: UseCaseContext, name: string): void {
  reporter.notice(`broker/${name} is cluster-wide, so this affects every namespace.`);
}
