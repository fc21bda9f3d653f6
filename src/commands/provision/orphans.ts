import type { DryRun } from "../../base/dry-run.ts";
import type { HolderIndex } from "../../engine/holders.ts";
import { findNamesakes, requireUnclaimed } from "../../engine/namesakes.ts";
import { bindingsLeftFor, dropStranded, releaseStranded } from "../../engine/stranded.ts";
import { isTerminating } from "../../k8s/objects.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFor, labelsFor } from "../../operators/shared/naming.ts";
import type { Context } from "../cli/context.ts";
import { confirm } from "../shared/confirm.ts";
import { ledgerFor } from "../shared/ledger.ts";

/** Before an instance is created: refuses another's service, and says so if an orphan had the name. */
export async function checkForOrphans(
  context: Context,
  index: HolderIndex,
  draft: Resource,
  { yes, dryRun }: { yes: boolean; dryRun?: DryRun },
): Promise<void> {
  const { io, prompter } = context;
  const session = await context.session();
  await requireUnclaimed(session, index, draft);
  const [namesake] = await findNamesakes(index, draft);
  if (namesake === undefined) return;

  const asks = prompter.available && !yes && !dryRun;
  io.warn(
    `${labelFor(draft)}: ${namesake.summary}`,
    asks || dryRun ? namesake.adviceIfFree : namesake.advice,
  );
  const stranded = await bindingsLeftFor(index, draft);
  const leaving = stranded.filter(({ object }) => isTerminating(object));
  if (leaving.length > 0) {
    io.warn(
      `the orphan's ${labelsFor(leaving)} cannot be unbound from a new service, and ${dryRun ? "would" : "will"} be abandoned instead: the credentials stay valid, and are listed as an orphan`,
    );
  }
  for (const binding of stranded.filter((one) => !leaving.includes(one))) {
    io.warn(
      `${labelFor(binding)} holds credentials for the orphan, and cannot be unbound from a new service`,
      [dropStranded(binding)],
    );
  }
  if (asks) await confirm(context, { yes, question: "Create a new, empty instance all the same?" });
  if (dryRun) return;
  const ledger = await ledgerFor(context);
  for (const binding of leaving)
    await releaseStranded(session, ledger, index, { binding, instance: namesake.orphan });
}
