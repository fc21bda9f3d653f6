import { svcat } from "../../../base/advice.ts";
import { groupBy } from "../../../base/group-by.ts";
import { listOf } from "../../../base/words.ts";
import { clearSetting } from "../../../catalog/clearing.ts";
import { aliasClashes } from "../../../catalog/conflicts.ts";
import {
  argumentsOf,
  type Catalog,
  type Entry,
  isActive,
  locatedTitle,
  type PlanEntry,
  pathOf,
  titleOf,
} from "../../../catalog/entries.ts";
import { contestOf, rivalsOf, winnersAmong } from "../../../catalog/rivals.ts";
import type { Remark } from "../../operator.ts";
import { type Survey, visible } from "../../survey.ts";
import { instanceKind, scopes } from "../kinds.ts";
import { drift, strandedCopies } from "./drift.ts";
import { assemble } from "./read.ts";

/** What is amiss in the catalog as a namespace sees it (undefined: all of them), and where instances have drifted. */
export async function auditCatalog(survey: Survey, namespace: string | undefined): Promise<Remark[]> {
  const [instances, ...listed] = await Promise.all([
    survey.all(instanceKind, namespace),
    ...scopes.map(async (scope) => {
      const [classes, plans] = await Promise.all([
        survey.all(scope.class, namespace),
        survey.all(scope.plan, namespace),
      ]);
      return { scope, classes, plans };
    }),
  ]);
  const catalog = assemble(listed);
  return [
    ...conflictingDefaults(catalog.plans),
    ...catalog.plans.filter((plan) => plan.isDefault && plan.withdrawn).map(withdrawnDefault),
    ...clashingAliases(catalog),
    ...[...catalog.classes, ...catalog.plans].flatMap(damagedSettings),
    ...strandedCopies(catalog.plans),
    ...drift(catalog, visible(instances) ?? []),
  ];
}

function conflictingDefaults(plans: PlanEntry[]): Remark[] {
  const marked = plans.filter((plan) => plan.isDefault && isActive(plan));
  return winnersAmong(marked).flatMap((winner) => {
    const contests = groupBy(rivalsOf(winner, marked), (rival) => contestOf(winner, rival));
    return [...contests].map(([contest, rivals]) => ({
      subject: locatedTitle(winner, contest),
      cause: {
        code: "conflicting-defaults",
        summary: `${listOf([winner, ...rivals].map(pathOf).sort())} are each marked as the default, so none is chosen`,
        advice: [
          { say: "Keep one, for example:", run: svcat("set", "default-plan", ...argumentsOf(winner)) },
        ],
      },
    }));
  });
}

function withdrawnDefault(plan: PlanEntry): Remark {
  return {
    subject: locatedTitle(plan),
    cause: {
      code: "withdrawn-default",
      summary: "it is marked as the default, but was withdrawn and is skipped",
      advice: [
        {
          say: "Make another plan the default, or unmark it:",
          run: svcat("unset", "default-plan", ...argumentsOf(plan)),
        },
      ],
    },
  };
}

function clashingAliases(catalog: Catalog): Remark[] {
  return aliasClashes(catalog).map(({ entry, alias, other }) => ({
    subject: locatedTitle(entry),
    cause: {
      code: "alias-clash",
      summary: `its alias ${JSON.stringify(alias)} is also ${other.name === alias ? "the name" : "an alias"} of ${titleOf(other)}`,
      advice: [
        {
          say: "Remove it:",
          run: svcat(
            "set",
            entry.noun,
            ...argumentsOf(entry),
            "--clear",
            "alias",
            ...keptAliases(entry, alias),
          ),
        },
      ],
    },
  }));
}

function keptAliases(entry: Entry, removed: string): string[] {
  return (entry.settings.aliases ?? [])
    .filter((alias) => alias !== removed)
    .flatMap((alias) => ["--alias", alias]);
}

function damagedSettings(entry: Entry): Remark[] {
  return entry.damage.map((damage) => ({
    subject: locatedTitle(entry),
    cause: {
      code: "damaged-setting",
      summary: damage.problem,
      advice: [clearSetting(entry, damage.setting)],
    },
  }));
}
