import { changeOne } from "../../base/bulk.ts";
import { dryRunSuffix } from "../../base/dry-run.ts";
import { attempt } from "../../base/in-parallel.ts";
import { createCachedReader } from "../../engine/cached-reader.ts";
import { closingRecords } from "../../engine/consequences/close-records.ts";
import type { Change } from "../../engine/consequences/consequence.ts";
import { forecastChanges } from "../../engine/consequences/forecast.ts";
import { checkDeletion, type Deletion, requestDeletion } from "../../engine/delete.ts";
import { diagnose } from "../../engine/diagnose.ts";
import { idsOf } from "../../engine/ledger/record.ts";
import { uidOf } from "../../k8s/objects.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFrom } from "../../operators/shared/naming.ts";
import { SecretAtRisk } from "../../operators/shared/secret-at-risk.ts";
import type { Context } from "../cli/context.ts";
import type { RemovalFlags } from "../flags/removal.ts";
import { confirmConsequences } from "../shared/consequences.ts";
import { ledgerFor } from "../shared/ledger.ts";
import { awaitAll } from "../shared/waiting.ts";
import type { ErrorCollector } from "./tally.ts";

/** Says what the changes destroy, asks if that is more than was named, and has `work` make those that are allowed. */
export async function afterConsequences(
  context: Context,
  changes: Change[],
  flags: RemovalFlags,
  errors: ErrorCollector,
  work: (allowed: Set<Resource>) => Promise<void>,
): Promise<void> {
  const [session, ledger] = await Promise.all([context.session(), ledgerFor(context)]);
  const forecast = await forecastChanges(session, ledger, changes);
  for (const { error } of forecast.refusals) errors.fail(error);
  await confirmConsequences(context, forecast.consequences, flags);
  const allowed = new Set(forecast.allowed.map(({ resource }) => resource));
  if (flags.dryRun) return work(allowed);
  await closingRecords(session, ledger, forecast, { waits: flags.wait }, () => work(allowed));
}

/** The ordinary deletion of objects that need no order among them. */
export function deleteAll(
  context: Context,
  resources: Resource[],
  flags: RemovalFlags,
  errors: ErrorCollector,
): Promise<void> {
  const changes = resources.map((resource): Change => ({ action: "delete", resource }));
  return afterConsequences(context, changes, flags, errors, async (allowed) => {
    const deletions = await deleteEach(context, [...allowed], flags, errors);
    if (flags.wait) await errors.try(() => awaitDeletions(context, deletions, flags));
  });
}

/** Requests each deletion and says how it stands. Those that were refused are left out of the result. */
export async function deleteEach(
  context: Context,
  resources: Resource[],
  flags: RemovalFlags,
  errors: ErrorCollector,
): Promise<Deletion[]> {
  const session = await context.session();
  const ledger = await ledgerFor(context);
  const deletions: Deletion[] = [];
  const check = (resource: Resource): Promise<void> => checkDeletion(resource, createCachedReader(session));
  const remove = (resource: Resource): Promise<void> =>
    changeOne(labelFrom(session.cluster.namespace, resource), async () => {
      const deletion = await requestDeletion(session, ledger, resource, flags.dryRun);
      deletions.push(deletion);
      await announce(context, deletion, flags);
    });

  // Each is checked again, as a question may have stood for a while.
  // One deletion can lift the objection to another, as when two bindings name one Secret.
  const postponed: Resource[] = [];
  for (const resource of resources) {
    if ("error" in (await attempt(() => check(resource)))) postponed.push(resource);
    else await errors.try(() => remove(resource));
  }
  const excuse = (error: unknown): void => {
    const owner = error instanceof SecretAtRisk ? error.ownerUid : undefined;
    if (!deletions.some(({ resource }) => uidOf(resource.object) === owner)) throw error;
  };
  for (const resource of postponed) {
    await errors.try(() =>
      check(resource)
        .catch(excuse)
        .then(() => remove(resource)),
    );
  }
  return deletions;
}

export async function awaitDeletions(
  context: Context,
  deletions: Deletion[],
  { timeout, dryRun }: RemovalFlags,
): Promise<void> {
  if (dryRun) return;
  const { namespace } = (await context.session()).cluster;
  const pending = new Map(
    deletions.filter(({ gone }) => !gone).map((deletion) => [uidOf(deletion.resource.object), deletion]),
  );
  await awaitAll(
    context,
    [...pending.values()].map(({ resource }) => resource),
    "deleted",
    timeout,
    {
      outcome: (resource) =>
        `${labelFrom(namespace, resource)} ${endOf(pending.get(uidOf(resource.object)))}`,
    },
  );
}

function endOf(deletion: Deletion | undefined): string {
  const record = deletion?.retainedAs;
  return record ? `${record.action}; the object is gone and the service stays: ${idsOf(record)}` : "deleted";
}

async function announce(context: Context, deletion: Deletion, { dryRun }: RemovalFlags): Promise<void> {
  const { io } = context;
  const session = await context.session();
  const { resource, gone, retainedAs } = deletion;
  const label = labelFrom(session.cluster.namespace, resource);
  if (dryRun)
    return io.print(`${label} ${retainedAs ? "retained" : "scheduled for deletion"}${dryRunSuffix(dryRun)}`);
  if (gone) return io.print(`${label} ${endOf(deletion)}`);

  const outcome = await attempt(() => diagnose(resource, createCachedReader(session)));
  const diagnosis = "value" in outcome ? outcome.value : undefined;
  const cause = diagnosis?.cause?.code === "deleting" ? undefined : diagnosis?.cause;
  const keeps = retainedAs ? ", with its service retained" : "";
  io.print(
    `${label} scheduled for deletion${keeps}; ${cause?.summary ?? `it waits for the ${resource.operator.title} controller`}`,
    "pending",
  );
  if (cause && diagnosis?.young === false) io.advise(cause.advice);
}
