import { distinctBy } from "../../base/group-by.ts";
import { attempt, inParallel } from "../../base/in-parallel.ts";
import { isTerminating, uidOf } from "../../k8s/objects.ts";
import type { CachedReader } from "../../operators/interface/reader.ts";
import type { Resource } from "../../operators/operator.ts";
import { SecretAtRisk } from "../../operators/shared/secret-at-risk.ts";
import { checkDeletion, isRetained } from "../delete.ts";
import { createHolderIndex, type HolderIndex } from "../holders.ts";
import type { LedgerSession } from "../ledger/session.ts";
import { requireOwnInstance } from "../stranded.ts";
import { ofAbandoning } from "./abandoning.ts";
import { requireWholeComposite } from "./composites.ts";
import type { Batch, Change, Consequence } from "./consequence.ts";
import { ofDeleting, ofReplacing, ofResuming, ofStoppingRetention } from "./deleting.ts";
import { ofSecretsInUse } from "./in-use.ts";
import { ofRetaining } from "./retaining.ts";
import { ofUpdating } from "./updating.ts";

export interface Forecast {
  /** The changes that may go ahead, in the order given. */
  allowed: Change[];
  /** Of the allowed changes, taken together. Each is there once. */
  consequences: Consequence[];
  /** Why the others may not, whatever the user answers. */
  refusals: { resource: Resource; error: unknown }[];
  /** The objects whose services or credentials are deleted now, if the operator succeeds. */
  doomed: Resource[];
  holders: HolderIndex;
}

const rules: Record<Change["action"], (change: Change, batch: Batch) => Promise<Consequence[]>> = {
  async delete(change, batch) {
    await requireWholeComposite(change, batch);
    await checkDeletion(change.resource, batch.reader).catch((error) => {
      // A Secret is no loss when its owner goes too.
      if (!(error instanceof SecretAtRisk && batch.actionOn(error.ownerUid) === "delete")) throw error;
    });
    await requireOwnInstance(batch.holders, change.resource);
    return ofDeleting(change, batch);
  },
  async abandon(change, batch) {
    await requireWholeComposite(change, batch);
    return ofAbandoning(change, batch);
  },
  "resume-deletion": ofResuming,
  replace: ofReplacing,
  retain: ofRetaining,
  "stop-retaining": ofStoppingRetention,
  update: ofUpdating,
};

/** What these changes destroy, revoke or strand, however indirectly. It only reads. */
export async function forecastChanges(
  session: LedgerSession,
  changes: Change[],
  reader: CachedReader = session.cachedReader(),
): Promise<Forecast> {
  const operators = [...new Set(changes.map(({ resource }) => resource.operator))];
  const holders = createHolderIndex(session, session.ledger, operators, reader);
  const refusals: Forecast["refusals"] = [];
  const groupOf = ({ resource, partOf = resource }: Change): string => uidOf(partOf.object);

  // What one change does depends on the others, so after a refusal the rest are looked at again.
  for (let allowed = changes; ; ) {
    const actions = new Map(allowed.map(({ resource, action }) => [uidOf(resource.object), action]));
    const batch: Batch = { reader, holders, actionOn: (uid) => actions.get(uid ?? "") };
    const outcomes = await inParallel(allowed, async (change) => ({
      change,
      outcome: await attempt(() => rules[change.action](change, batch)),
    }));
    const refused = new Set<string>();
    const found: Consequence[] = [];
    for (const { change, outcome } of outcomes) {
      if ("value" in outcome) found.push(...outcome.value);
      else if (!refused.has(groupOf(change))) {
        refused.add(groupOf(change));
        refusals.push({ resource: change.resource, error: outcome.error });
      }
    }
    if (refused.size === 0) {
      const inUse = await ofSecretsInUse(session, allowed, reader);
      const consequences = distinctBy([...found, ...inUse], ({ message }) => message);
      return { allowed, consequences, refusals, doomed: doomedBy(allowed, consequences), holders };
    }
    allowed = allowed.filter((change) => !refused.has(groupOf(change)));
  }
}

/** For a command that changes one object: a refusal is thrown. */
export async function forecastChange(session: LedgerSession, change: Change): Promise<Forecast> {
  const forecast = await forecastChanges(session, [change]);
  for (const { error } of forecast.refusals) throw error;
  return forecast;
}

function doomedBy(changes: Change[], consequences: Consequence[]): Resource[] {
  const underWay = changes
    .filter(({ action, resource }) => action === "delete" && isTerminating(resource.object))
    .map(({ resource }) => resource)
    .filter((resource) => !isRetained(resource));
  const begun = consequences.flatMap(({ deletes }) => deletes ?? []);
  return distinctBy([...underWay, ...begun], ({ object }) => uidOf(object));
}
