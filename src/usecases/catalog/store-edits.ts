// The edits of entries whose settings are in a ConfigMap. All of one ConfigMap's land in one write.

import type { DryRun } from "../../base/dry-run.ts";
import { objectAt } from "../../base/values.ts";
import { editableIn, storedIn, withEdits } from "../../catalog/editable.ts";
import { catalogAfter, type Edit, pendingPart, settingsIn, unmarking } from "../../catalog/edits.ts";
import { type Entry, type PlanEntry, titleOf } from "../../catalog/entries.ts";
import { conflictingDefaults } from "../../catalog/marking-defaults.ts";
import { isEqual } from "../../catalog/parameters/compare.ts";
import { describeConfigMap } from "../../catalog/stored-defaults.ts";
import { runSteps } from "../../engine/run-steps.ts";
import type { Session } from "../../engine/session.ts";
import type { KubeObject } from "../../k8s/objects.ts";
import { done, type Procedure, patchUnchanged, type Step } from "../../operators/interface/steps.ts";
import {
  defaultsIn,
  defaultsKey,
  defaultsRef,
  formatDefaults,
} from "../../operators/shared/catalog/stored-defaults.ts";
import { inCatalogNamespace } from "./catalog-namespace.ts";
import type { Place, View } from "./read-editable.ts";

export interface StoredEdits {
  view: View;
  place: Place;
  edits: Edit[];
  /** Wherever their own marks are kept. */
  newDefaults: PlanEntry[];
}

/** Returns the defaults that it unmarked. They are found anew after a race, so the last writer's default stands alone. */
export async function storeEdits(
  session: Session,
  { view, place, edits, newDefaults }: StoredEdits,
  dryRun: DryRun | undefined,
): Promise<PlanEntry[]> {
  const ref = defaultsRef(place);
  let unmarked: PlanEntry[] = [];
  const procedure: Procedure = async (object) => {
    const stored = await defaultsIn(object, view.operator, place);
    if (stored.problem) throw stored.problem;
    const now = storedIn(stored.classes);
    const pending = edits.map((edit) => ({ ...edit, settings: pendingPart(edit.entry, edit.settings) }));
    const contested = pending.find(({ entry, settings }) =>
      settingsIn(settings).some((name) =>
        [entry.settings, settings].every((known) => !isEqual(now(entry).settings[name], known[name])),
      ),
    );
    if (contested) return overtaken(contested.entry, "changed");

    const { plans } = catalogAfter(editableIn({ ...view.catalog, stored: [stored] }, place), pending);
    const conflicts = [...new Set(newDefaults.flatMap((plan) => conflictingDefaults(plan, plans)))].filter(
      (plan) => plan.stored,
    );
    const items = withEdits(stored.classes, [...pending, ...conflicts.map(unmarking)]);
    const [before, after] = await Promise.all([stored.classes, items].map(formatDefaults));
    if (before === after) return done;
    unmarked = conflicts;
    return writeStep(place, object, { [defaultsKey(view.operator)]: after });
  };
  const write = (): Promise<unknown> => runSteps(session, { ref }, procedure, { dryRun });
  await (place === undefined ? inCatalogNamespace(session, dryRun, write) : write());
  return unmarked;
}

function writeStep(
  place: Place,
  object: KubeObject | undefined,
  change: Record<string, string | undefined>,
): Step {
  const { kind, namespace, name } = defaultsRef(place);
  const does = `change ${describeConfigMap(place)}`;
  const data = { ...objectAt(object, "data"), ...change };
  if (object) return patchUnchanged(kind, object, does, [{ op: "add", path: "/data", value: data }]);
  return {
    action: "create",
    does,
    kind,
    object: { apiVersion: "v1", kind: kind.kind, metadata: { name, namespace }, data },
  };
}

/** Refuses an edit because someone else got to the entry first. */
export function overtaken(entry: Entry, how: "changed" | "removed"): Step {
  const title = titleOf(entry);
  const reason =
    how === "changed" ? `someone else changed ${title} at the same time` : `${title} was removed meanwhile`;
  return { action: "refuse", reason, advice: [{ say: "Check it, then run the command again." }] };
}
