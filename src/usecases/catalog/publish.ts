// `sync broker` for a catalog that is on a platform.

import type { DryRun } from "../../base/dry-run.ts";
import { Failure } from "../../base/errors.ts";
import { attempt } from "../../base/in-parallel.ts";
import { count } from "../../base/words.ts";
import {
  type CatalogChange,
  changesBetween,
  describeCatalogChange,
  withFormerNames,
} from "../../catalog/changes.ts";
import { type Catalog, isActive, isMarkedDefault, titleOf } from "../../catalog/entries.ts";
import { type OfferedClass, readOfferedClass, toEntries } from "../../catalog/offered.ts";
import { isEqual } from "../../catalog/parameters/compare.ts";
import { withStoredDefaults } from "../../catalog/stored-defaults.ts";
import { runSteps } from "../../engine/run-steps.ts";
import type { Session } from "../../engine/session.ts";
import type { Operator } from "../../operators/operator.ts";
import { type KnownBroker, unreadable } from "../../operators/shared/catalog/brokers.ts";
import { readDefaultsOf } from "../../operators/shared/catalog/stored-defaults.ts";
import type { Outcome } from "../outcome.ts";
import { inCatalogNamespace } from "./catalog-namespace.ts";
import { brokerResource } from "./known-brokers.ts";

/** Nothing is written until the whole catalog has been read, so a platform's failure leaves the last snapshot. */
export async function publishCatalog(
  session: Session,
  operator: Operator,
  broker: KnownBroker,
  dryRun: DryRun | undefined,
): Promise<Outcome> {
  const { publishing, readSnapshot, snapshotRef } = await import("../../operators/shared/catalog/publish.ts");
  const { name, namespace, isOnRequest } = broker;
  const ref = snapshotRef(operator.id, broker);
  const earlier = await readSnapshot(session, ref);
  const syncedAt = session.clock.now();
  const [fetched, url, opened, ...stored] = await Promise.all([
    fetchCatalog(broker),
    broker.live?.address?.(),
    earlier && attempt(earlier.open),
    ...[...new Set([undefined, namespace])].map((place) => readDefaultsOf(session, operator.id, place)),
  ]);
  const before = opened && "value" in opened ? opened.value : undefined;
  const classes = withFormerNames(before ?? [], fetched).map(readOfferedClass);
  const isUnchanged = before !== undefined && isEqual(before, classes);
  const procedure = publishing(session, {
    operator: operator.id,
    broker,
    url,
    classes,
    syncedAt,
    earlier,
    isUnchanged,
  });
  await inCatalogNamespace(session, dryRun, () => runSteps(session, { ref }, procedure, { dryRun }));

  const entriesOf = (offered: OfferedClass[]): Catalog =>
    withStoredDefaults(
      toEntries(offered, { operator: operator.id, broker: name, namespace, isOnRequest }),
      stored,
      {
        namespace,
        hasEveryClass: false,
      },
    );
  const after = entriesOf(classes);
  const changes = before ? changesBetween(entriesOf(before), after) : [];
  warnOfLostDefaults(session, changes);
  const totals = {
    classes: after.classes.filter(isActive).length,
    plans: after.plans.filter(isActive).length,
  };
  const lines = changes.map(describeCatalogChange);
  return {
    resource: brokerResource(operator, broker, { url, syncedAt, ...totals, changes: lines }),
    result: before === undefined ? "published" : lines.length > 0 ? "updated" : "unchanged",
    lines:
      before === undefined ? [`${count(totals.classes, "class")} and ${count(totals.plans, "plan")}`] : lines,
  };
}

async function fetchCatalog(broker: KnownBroker): Promise<OfferedClass[]> {
  const outcome = await attempt(async () => (await broker.live?.fetch()) ?? "forbidden");
  if ("error" in outcome)
    throw outcome.error instanceof Failure ? unreadable(broker, outcome.error) : outcome.error;
  if (outcome.value !== "forbidden") return outcome.value;
  throw new Failure(`you may not read the credentials of broker ${broker.name}`, {
    advice: [{ say: "Ask for the ClusterRole svcat-catalog-publisher, in the namespace of its Secret." }],
  });
}

function warnOfLostDefaults({ reporter }: Session, changes: CatalogChange[]): void {
  for (const { entry, result } of changes) {
    if (result === "removed" && entry.noun === "plan" && isMarkedDefault(entry))
      reporter.warn(`${titleOf(entry)} was a default plan`, [{ say: "Make another plan the default." }]);
  }
}
