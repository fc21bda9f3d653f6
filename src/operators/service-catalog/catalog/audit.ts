import { svcat } from "../../../base/advice.ts";
import { groupBy } from "../../../base/group-by.ts";
import { listOf } from "../../../base/words.ts";
import { clearSetting } from "../../../catalog/clearing.ts";
import { type AliasClash, aliasClashes } from "../../../catalog/conflicts.ts";
import {
  argumentsOf,
  type Entry,
  isActive,
  locatedTitle,
  type PlanEntry,
  pathOf,
  titleOf,
} from "../../../catalog/entries.ts";
import { conflictBetween, conflictingDefaults, winnersAmong } from "../../../catalog/marking-defaults.ts";
import type { AuditFinding } from "../../interface/diagnosis.ts";
import { type CachedReader, visible } from "../../interface/reader.ts";
import { instanceKind, scopes } from "../kinds.ts";
import { drift, findingOn, strandedCopies } from "./drift.ts";
import { assemble } from "./read.ts";

/** What is amiss in the catalog as a namespace sees it (undefined: all of them), and where instances have drifted. */
export async function auditCatalog(
  reader: CachedReader,
  namespace: string | undefined,
): Promise<AuditFinding[]> {
  const [instances, ...listed] = await Promise.all([
    reader.all(instanceKind, namespace),
    ...scopes.map(async (scope) => {
      const [classes, plans] = await Promise.all([
        reader.all(scope.class, namespace),
        reader.all(scope.plan, namespace),
      ]);
      return { scope, classes, plans };
    }),
  ]);
  const catalog = assemble(listed);
  return [
    ...defaultConflictFinding(catalog.plans),
    ...catalog.plans.filter((plan) => plan.isDefault && plan.withdrawn).map(withdrawnDefault),
    ...aliasClashes(catalog).map(clashingAlias),
    ...[...catalog.classes, ...catalog.plans].flatMap(damagedSettings),
    ...strandedCopies(catalog.plans),
    ...drift(catalog, visible(instances) ?? []),
  ];
}

function defaultConflictFinding(plans: PlanEntry[]): AuditFinding[] {
  const marked = plans.filter((plan) => plan.isDefault && isActive(plan));
  return winnersAmong(marked).flatMap((winner) => {
    const contests = groupBy(conflictingDefaults(winner, marked), (conflict) =>
      conflictBetween(winner, conflict),
    );
    return [...contests].map(([contest, conflicts]) => ({
      subject: locatedTitle(winner, contest),
      cause: {
        code: "marking-defaults",
        summary: `${listOf([winner, ...conflicts].map(pathOf).sort())} are each marked as the default, so none is chosen`,
        advice: [
          { say: "Keep one, for example:", run: svcat("set", "default-plan", ...argumentsOf(winner)) },
        ],
      },
    }));
  });
}

function withdrawnDefault(plan: PlanEntry): AuditFinding {
  const run = svcat("unset", "default-plan", ...argumentsOf(plan));
  return findingOn(plan, {
    code: "withdrawn-default",
    summary: "it is marked as the default, but was withdrawn and is skipped",
    advice: [{ say: "Make another plan the default, or unmark it:", run }],
  });
}

function clashingAlias({ entry, alias, other }: AliasClash): AuditFinding {
  const kept = (entry.settings.aliases ?? []).flatMap((each) => (each === alias ? [] : ["--alias", each]));
  const run = svcat("set", entry.noun, ...argumentsOf(entry), "--clear", "alias", ...kept);
  return findingOn(entry, {
    code: "alias-clash",
    summary: `its alias ${JSON.stringify(alias)} is also ${other.name === alias ? "the name" : "an alias"} of ${titleOf(other)}`,
    advice: [{ say: "Remove it:", run }],
  });
}

function damagedSettings(entry: Entry): AuditFinding[] {
  return entry.damage.map(({ problem, setting }) =>
    findingOn(entry, { code: "damaged-setting", summary: problem, advice: [clearSetting(entry, setting)] }),
  );
}
