import type { DryRun } from "../../base/dry-run.ts";
import type { Session } from "../../engine/session.ts";
import type { BrokerAdmin } from "../../operators/interface/brokers.ts";
import type { CatalogSource } from "../../operators/interface/catalog.ts";
import type { SettingsStore } from "../../operators/interface/settings.ts";

export type Cataloguing = CatalogSource & SettingsStore & BrokerAdmin;

/** What a change to the catalog works with. */
export interface Editor {
  session: Session;
  cataloguing: Cataloguing;
  dryRun?: DryRun;
}
