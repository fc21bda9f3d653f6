import type { Cataloguing } from "../../catalog.ts";
import { scopes } from "../kinds.ts";
import { brokerDifferences, brokerKind, brokerManifest, relist } from "./brokers.ts";
import { copyClass, copyPlan } from "./copies.ts";
import { reread } from "./entries.ts";
import { instancesOf } from "./instances.ts";
import { readCatalog } from "./read.ts";
import { store } from "./stored.ts";

export const catalog: Cataloguing = {
  kinds: scopes.flatMap((scope) => [scope.class, scope.plan]),
  read: readCatalog,
  reread,
  instancesOf,
  store,
  copyClass,
  copyPlan,
  brokerKind,
  brokerManifest,
  brokerDifferences,
  relist,
};
