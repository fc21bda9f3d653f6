import type { DryRun } from "../../base/dry-run.ts";
import { catalogNamespace } from "../../catalog/stored-defaults.ts";
import type { Session } from "../../engine/session.ts";
import { isStatusError } from "../../k8s/errors.ts";
import { coreKinds } from "../../k8s/objects.ts";

/** Makes a write to the catalog's namespace, after creating that if it is missing. */
export async function inCatalogNamespace(
  { cluster, reporter }: Session,
  dryRun: DryRun | undefined,
  write: () => Promise<unknown>,
): Promise<void> {
  try {
    await write();
    return;
  } catch (error) {
    if (!isStatusError(error, "namespace-missing")) throw error;
  }
  try {
    await cluster.create(
      coreKinds.namespace,
      { metadata: { name: catalogNamespace } },
      { dryRun: dryRun === "server" },
    );
    if (dryRun) return;
    reporter.notice(
      `namespace/${catalogNamespace} created. Others can read it once they have the Role svcat-catalog-reader there.`,
    );
  } catch (error) {
    if (!isStatusError(error, "already-exists")) throw error;
  }
  await write();
}
