import type { HolderIndex } from "../../engine/holders.ts";
import { findNamesakes, requireUnclaimed } from "../../engine/namesakes.ts";
import type { Session } from "../../engine/session.ts";
import { bindingsLeftFor, dropStranded } from "../../engine/stranded.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFor } from "../../operators/shared/naming.ts";

/** For an object that another tool is about to create. It warns or refuses, and changes nothing. */
export async function checkNewManifest(session: Session, index: HolderIndex, draft: Resource): Promise<void> {
  const { reporter } = session;
  await requireUnclaimed(session, index, draft);
  const [namesake] = await findNamesakes(index, draft);
  if (namesake === undefined) return;
  reporter.warn(`${labelFor(draft)}: ${namesake.summary}`, namesake.adviceIfFree);
  for (const binding of await bindingsLeftFor(index, draft)) {
    reporter.warn(
      `${labelFor(binding)} was made for that orphan: unbinding it from the new instance would revoke nothing`,
      [dropStranded(binding)],
    );
  }
}
