import type { DryRun } from "../../base/dry-run.ts";
import type { HolderIndex } from "../../engine/holders.ts";
import { findNamesakes, requireUnclaimed } from "../../engine/namesakes.ts";
import { abandonStranded, bindingsLeftFor, dropStranded } from "../../engine/stranded.ts";
import { isTerminating } from "../../k8s/objects.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFor, labelsFor } from "../../operators/shared/naming.ts";
import type { UseCaseContext } from "../context.ts";

/** Before an instance is created: refuses another's service, and says so if an orphan had the name. */
export async function checkForOrphans(
  context: UseCaseContext,
  index: HolderIndex,
  draft: Resource,
  dryRun: DryRun | undefined,
): Promise<void> {
  const { reporter, ui, ledger } = context;
  await requireUnclaimed(context, index, draft);
  const [namesake] = await findNamesakes(index, draft);
  if (namesake === undefined) return;

  const asks = ui.willAsk && !dryRun;
  reporter.warn(
    `${labelFor(draft)}: ${namesake.summary}`,
    asks || dryRun ? namesake.adviceIfFree : namesake.advice,
  );
  const stranded = await bindingsLeftFor(index, draft);
  const terminating = stranded.filter(({ object }) => isTerminating(object));
  if (terminating.length > 0) {
    reporter.warn(
      `the orphan's ${labelsFor(terminating)} cannot be unbound from a new service, and ${dryRun ? "would" : "will"} be abandoned instead: the credentials stay valid, and are listed as an orphan`,
    );
  }
  for (const binding of stranded.filter((one) => !terminating.includes(one))) {
    reporter.warn(
      `${labelFor(binding)} holds credentials for the orphan, and cannot be unbound from a new service`,
      [dropStranded(binding)],
    );
  }
  if (asks) await ui.confirm("Create a new, empty instance all the same?");
  if (dryRun) return;
  for (const binding of terminating)
    await abandonStranded(context, ledger, index, { binding, instance: namesake.orphan });
}
