import type { BrokerAdmin } from "../../interface/brokers.ts";
import type { CatalogSource } from "../../interface/catalog.ts";
import type { SettingsStore } from "../../interface/settings.ts";
import { scopes } from "../kinds.ts";
import { brokerDifferences, brokerKind, brokerManifest, changedBroker, relist } from "./brokers.ts";
import { copyClass, copyPlan } from "./copies.ts";
import { reread } from "./entries.ts";
import { instancesOf } from "./instances.ts";
import { readCatalog } from "./read.ts";
import { store } from "./stored.ts";

export const catalog: CatalogSource = {
  kinds: scopes.flatMap((scope) => [scope.class, scope.plan]),
  read: readCatalog,
  reread,
  instancesOf,
};

export const settings: SettingsStore = { store, copyClass, copyPlan };

export const brokers: BrokerAdmin = { brokerKind, brokerManifest, changedBroker, brokerDifferences, relist };
