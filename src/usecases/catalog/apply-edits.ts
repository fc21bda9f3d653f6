import { changeOne } from "../../base/bulk.ts";
import { count, listOf } from "../../base/words.ts";
import {
  catalogAfter,
  describeChange,
  type Edit,
  isDamaged,
  pendingPart,
  settingsIn,
  unmarking,
} from "../../catalog/edits.ts";
import { type Catalog, type Entry, keyOf, type PlanEntry, scopeOf, titleOf } from "../../catalog/entries.ts";
import { conflictBetween, conflictingDefaults, winningRank } from "../../catalog/marking-defaults.ts";
import { isEqual } from "../../catalog/parameters/compare.ts";
import { describeConfigMap } from "../../catalog/stored-defaults.ts";
import { pinned, runSteps } from "../../engine/run-steps.ts";
import { refOf, uidOf } from "../../k8s/objects.ts";
import type { SettingsChange } from "../../operators/interface/settings.ts";
import { done, type Procedure, patchUnchanged } from "../../operators/interface/steps.ts";
import { supported } from "../../operators/interface/unsupported.ts";
import type { UseCaseContext } from "../context.ts";
import { checkCosts, checkEdits, checkTransforms, warnOfUndecidedTypes } from "./check-edits.ts";
import { checkParameters } from "./check-parameters.ts";
import { type ChangeOptions, confirmClusterWide } from "./cluster-wide.ts";
import { type Editor, resolveDefaultConflicts, unmark } from "./default-conflicts.ts";
import { operatorOf } from "./operator.ts";
import type { EditableCatalog } from "./read-editable.ts";
import { overtaken, type StoredEdits, storeEdits } from "./store-edits.ts";

export interface EditOutcome {
  entry: Entry;
  result: "created" | "configured" | "unchanged";
  /** One line for each setting that changed. */
  changes: string[];
}

export interface EditOptions extends ChangeOptions {
  /** Whether to check default parameters against the plans' schemas. */
  validate?: boolean;
}

export type EditListener = (outcome: EditOutcome) => void;

/**
 * Checks all the edits, then makes them one by one. Each outcome is reported once it is true, so that a run
 * which fails half-way has said what it did; a new default is true only once it has beaten the conflicting ones.
 */
export async function applyEdits(
  context: UseCaseContext,
  catalog: EditableCatalog,
  edits: Edit[],
  options: EditOptions,
  report: EditListener,
): Promise<void> {
  const editor: Editor = { context, dryRun: options.dryRun };
  const after = catalogAfter(catalog, edits);
  const keys = new Set(edits.filter((edit) => edit.isDefault).map((edit) => keyOf(edit.entry)));
  const newDefaults = after.plans.filter((plan) => keys.has(keyOf(plan)));
  if (options.validate) await checkParameters(after, edits, context.reporter);
  checkEdits(catalog, after, newDefaults);
  checkTransforms(context, edits);
  checkCosts(context, edits);
  // Plans that the edits unmark are still marked while the new ones are, so they must be outranked too.
  const keepingMarks = edits.map((edit) => ({ ...edit, isDefault: undefined }));
  const marked = catalogAfter(catalog, keepingMarks).plans;
  const byKey = new Map(newDefaults.map((plan) => [keyOf(plan), plan]));
  const rankFor = ({ entry, isDefault }: Edit): number | undefined => {
    const edited = isDefault ? byKey.get(keyOf(entry)) : undefined;
    return edited && entry.noun === "plan"
      ? winningRank(entry, conflictingDefaults(edited, marked))
      : undefined;
  };

  const ordered = edits.toSorted((a, b) => writeOrderOf(a) - writeOrderOf(b));
  const onObjects = ordered.filter(({ entry }) => !entry.stored);
  const changed = edits
    .filter((edit) => outcomeOf(edit, after).result !== "unchanged")
    .map(({ entry }) => entry);
  const conflicts = new Set(newDefaults.flatMap((plan) => conflictingDefaults(plan, after.plans)));
  const [first, ...others] = new Set(
    [...changed, ...conflicts].filter((entry) => scopeOf(entry) === "cluster").map(titleOf),
  );
  const more = others.length > 0 ? ` and ${count(others.length, "other catalog entry")}` : "";
  if (first !== undefined) await confirmClusterWide(context, first + more, options);
  const inConfigMaps = storedEditsOf(catalog, edits, newDefaults, [...conflicts]);
  if (
    editor.dryRun === undefined &&
    changed.filter(({ stored }) => !stored).length + inConfigMaps.length > 1
  ) {
    // A missing right or a policy shows up here, while nothing is changed yet.
    for (const edit of onObjects) await write({ ...editor, dryRun: "server" }, edit, rankFor(edit));
    for (const group of inConfigMaps) await storeEdits(context, group, "server");
  }
  const begun: string[] = [];
  for (const edit of onObjects) {
    // A new default is reported only at the end, so Ctrl-C must name it until then.
    begun.push(titleOf(edit.entry));
    await changeOne(listOf(begun), () => write(editor, edit, rankFor(edit)));
    if (edit.isDefault) continue;
    begun.pop();
    report(outcomeOf(edit, after));
  }

  const unmarked: PlanEntry[] = [];
  for (const group of inConfigMaps) {
    const label = listOf([...begun, describeConfigMap(group.place)]);
    unmarked.push(...(await changeOne(label, () => storeEdits(context, group, editor.dryRun))));
    for (const edit of group.edits) if (!edit.isDefault) report(outcomeOf(edit, after));
  }
  const marks = [...conflicts].filter(({ stored }) => !stored);
  unmarked.push(...(await changeOne(listOf(begun), () => unmarkConflicts(editor, newDefaults, marks))));
  for (const edit of ordered) if (edit.isDefault) report(outcomeOf(edit, after));
  for (const entry of unmarked) report(outcomeOf(unmarking(entry), after));
  const allEdits = [...edits, ...[...conflicts].map(unmarking)];
  for (const view of catalog.views) warnOfUndecidedTypes(view, allEdits, context.reporter);
}

/** By the ConfigMap that they change, if only by unmarking a default. */
function storedEditsOf(
  { views }: EditableCatalog,
  edits: Edit[],
  newDefaults: PlanEntry[],
  conflicts: PlanEntry[],
): StoredEdits[] {
  return views.flatMap((view) =>
    view.places.flatMap((place) => {
      const isHere = ({ stored, operator, namespace }: Entry): boolean =>
        stored !== undefined && operator === view.operator && namespace === place;
      const own = edits.filter(({ entry }) => isHere(entry));
      return own.length > 0 || conflicts.some(isHere) ? [{ view, place, edits: own, newDefaults }] : [];
    }),
  );
}

/**
 * A new default is marked before the old one is unmarked, and a new class appears after all of its plans.
 * So a provision that comes in between fails, and never gets a plan that nobody chose.
 */
function writeOrderOf({ entry, isDefault, isNew }: Edit): number {
  if (entry.noun === "class") return isNew ? 3 : 0;
  return isDefault ? 1 : 2;
}

function outcomeOf({ entry, settings, isDefault, isNew }: Edit, { plans }: Catalog): EditOutcome {
  const changes = describeChange(entry, settings, plans);
  if (entry.noun === "plan" && isDefault !== undefined) {
    if (isDamaged(entry, "default")) changes.push(`default: (damaged) -> ${isDefault}`);
    else if (isDefault !== entry.isDefault) changes.push(`default: ${entry.isDefault} -> ${isDefault}`);
  }
  if (isNew) return { entry, result: "created", changes };
  return { entry, result: changes.length > 0 ? "configured" : "unchanged", changes };
}

async function write({ context, dryRun }: Editor, edit: Edit, rank?: number): Promise<void> {
  const { entry, isNew } = edit;
  const operator = operatorOf(context, entry);
  const { store, markOnClass } = supported(operator.settings);
  const procedure: Procedure = (object) => {
    if (object === undefined) {
      return isNew
        ? { action: "create", does: `create ${titleOf(entry)}`, kind: entry.kind, object: entry.object }
        : overtaken(entry, "removed");
    }
    const fresh = supported(operator.catalog).reread(entry, object);
    const pending = pendingPart(fresh, edit.settings);
    const isContested = settingsIn(pending).some(
      (name) => !isEqual(fresh.settings[name], entry.settings[name]),
    );
    if (isContested || fresh.externalId !== entry.externalId || (isNew && fresh.name !== entry.name)) {
      return overtaken(entry, "changed");
    }
    const operations = store(fresh, { ...pending, ...(!markOnClass && markChange(fresh, edit, rank)) });
    if (operations.length === 0) return done;
    return patchUnchanged(entry.kind, object, `change ${titleOf(entry)}`, operations);
  };
  const ref = refOf(entry.kind, entry.object);
  const target = isNew ? { ref } : { ref, object: entry.object, uid: uidOf(entry.object) };
  await runSteps(context, target, procedure, { dryRun });
  if (!markOnClass || entry.noun !== "plan" || !("defaultRank" in markChange(entry, edit, rank))) return;
  const marking: Procedure = (object) => {
    if (object === undefined) return overtaken(entry.class, "removed");
    const operations = markOnClass(entry, object, rank === undefined ? "remove" : { rank });
    const does = `change the default of ${titleOf(entry.class)}`;
    return operations.length === 0 ? done : patchUnchanged(entry.class.kind, object, does, operations);
  };
  await runSteps(context, pinned(entry.class), marking, { dryRun });
}

function markChange(fresh: Entry, { isDefault }: Edit, rank: number | undefined): SettingsChange {
  if (fresh.noun === "class" || isDefault === undefined) return {};
  const isIntact = !isDamaged(fresh, "default");
  if (rank === undefined) return isIntact && !fresh.isDefault ? {} : { defaultRank: undefined };
  return isIntact && fresh.isDefault && fresh.rank >= rank ? {} : { defaultRank: rank };
}

/** It lost its mark in the very write that marked another plan of its class. */
function isReplacedOnClass({ context }: Editor, plan: PlanEntry, marked: PlanEntry[]): boolean {
  const { markOnClass } = supported(operatorOf(context, plan).settings);
  return markOnClass !== undefined && marked.some((other) => keyOf(other.class) === keyOf(plan.class));
}

async function unmarkConflicts(
  editor: Editor,
  newDefaults: PlanEntry[],
  conflicts: PlanEntry[],
): Promise<PlanEntry[]> {
  const claimed = editor.dryRun === undefined ? newDefaults.filter(({ stored }) => !stored) : [];
  // Ranks settle a race between marks on objects. A mark in a ConfigMap has none.
  const others = conflicts.filter((conflict) => !claimed.some((plan) => conflictBetween(plan, conflict)));
  for (const conflict of others) await unmark(editor, conflict);
  const replaced = conflicts.filter(
    (conflict) => !others.includes(conflict) && isReplacedOnClass(editor, conflict, claimed),
  );
  return [
    ...others,
    ...replaced,
    ...(claimed.length === 0 ? [] : await resolveDefaultConflicts(editor, claimed)),
  ];
}
