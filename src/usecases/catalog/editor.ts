import type { DryRun } from "../../base/dry-run.ts";
import type { Cataloguing } from "../../operators/catalog.ts";
import type { Session } from "../../operators/session.ts";

/** What a change to the catalog works with. */
export interface Editor {
  session: Session;
  cataloguing: Cataloguing;
  dryRun?: DryRun;
}
