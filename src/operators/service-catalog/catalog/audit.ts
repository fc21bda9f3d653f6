import { type Advice, inNamespace, kubectl, svcat } from "../../../base/advice.ts";
import { groupBy } from "../../../base/group-by.ts";
import { textAt } from "../../../base/values.ts";
import { count, listOf } from "../../../base/words.ts";
import { aliasClashes } from "../../../catalog/conflicts.ts";
import {
  argumentsOf,
  type Catalog,
  type Entry,
  isActive,
  keyOf,
  type PlanEntry,
  pathOf,
  titleOf,
} from "../../../catalog/entries.ts";
import { contestOf, rivalsOf, winnersAmong } from "../../../catalog/rivals.ts";
import { type KubeObject, nameOf, namespaceOf, qualifiedPlural } from "../../../k8s/objects.ts";
import type { Remark } from "../../operator.ts";
import { type Survey, visible } from "../../survey.ts";
import { instanceKind, scopes } from "../kinds.ts";
import { scopeOfInstance } from "../references.ts";
import { assemble } from "./read.ts";

const mostNamed = 3;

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
    ...drift(catalog, visible(instances) ?? []),
  ];
}

function subjectOf(entry: Entry, what = titleOf(entry)): string {
  return entry.namespace === undefined ? what : `${what} in namespace ${entry.namespace}`;
}

function conflictingDefaults(plans: PlanEntry[]): Remark[] {
  const marked = plans.filter((plan) => plan.isDefault && isActive(plan));
  return winnersAmong(marked).flatMap((winner) => {
    const contests = groupBy(rivalsOf(winner, marked), (rival) => contestOf(winner, rival));
    return [...contests].map(([contest, rivals]) => ({
      subject: subjectOf(winner, contest),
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
    subject: subjectOf(plan),
    cause: {
      code: "withdrawn-default",
      summary: "it is marked as the default, but was withdrawn and is skipped",
      advice: [
        {
          say: 'Choose another with "set default-plan", or unmark it:',
          run: svcat("unset", "default-plan", ...argumentsOf(plan)),
        },
      ],
    },
  };
}

function clashingAliases(catalog: Catalog): Remark[] {
  return aliasClashes(catalog).map(({ entry, alias, other }) => ({
    subject: subjectOf(entry),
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
  const edit = kubectl("edit", qualifiedPlural(entry.kind), entry.kubeName, ...inNamespace(entry.namespace));
  return entry.damage.map(({ problem }) => ({
    subject: subjectOf(entry),
    cause: {
      code: "damaged-setting",
      summary: problem,
      advice: [{ say: `Store it again with "set ${entry.noun}", or mend it by hand:`, run: edit }],
    },
  }));
}

/** One note for each renamed or withdrawn entry, however many instances use it. They all go on working. */
function drift({ classes, plans }: Catalog, instances: KubeObject[]): Remark[] {
  const usersOf = (noun: Entry["noun"]): Map<string, KubeObject[]> =>
    groupBy(instances, (instance) => {
      const namespace = scopeOfInstance(instance).class.namespaced ? namespaceOf(instance) : undefined;
      return keyOf({ namespace, kubeName: specOf(instance, noun, "Ref.name") ?? "" });
    });
  const users = { class: usersOf("class"), plan: usersOf("plan") };
  return [...classes, ...plans].flatMap((entry) => {
    const using = users[entry.noun].get(keyOf(entry)) ?? [];
    return using.length === 0 ? [] : [...withdrawal(entry, using), ...renames(entry, using)];
  });
}

function specOf(instance: KubeObject, noun: Entry["noun"], suffix: string): string | undefined {
  const { classField, planField } = scopeOfInstance(instance);
  return textAt(instance, `spec.${noun === "class" ? classField : planField}${suffix}`);
}

function withdrawal(entry: Entry, instances: KubeObject[]): Remark[] {
  if (!entry.withdrawn || (entry.noun === "plan" && entry.class.withdrawn)) return [];
  const advice: Advice[] =
    entry.noun === "plan" && entry.class.planUpdatable
      ? [
          {
            say: 'To move on, use "update instance --plan" with one of:',
            run: svcat("get", "plans", "--class", ...argumentsOf(entry.class)),
          },
        ]
      : [];
  const summary = `it was withdrawn by its broker, and is still used by ${named(instances)}`;
  return [
    {
      subject: subjectOf(entry),
      cause: { code: `${entry.noun}-withdrawn`, summary, advice, transient: true },
    },
  ];
}

function renames(entry: Entry, instances: KubeObject[]): Remark[] {
  const byName = groupBy(instances, (instance) => specOf(instance, entry.noun, "ExternalName") ?? entry.name);
  return [...byName]
    .filter(([name]) => name !== entry.name && !entry.settings.aliases?.includes(name))
    .map(([name, using]) => ({
      subject: subjectOf(entry),
      cause: {
        code: `${entry.noun}-renamed`,
        summary: `it is still called ${JSON.stringify(name)} in the spec of ${named(using)}`,
        advice: [
          {
            say: "If the broker renamed it, keep the old name working for scripts:",
            run: svcat("set", entry.noun, ...argumentsOf(entry), "--alias", name),
          },
        ],
        transient: true,
      },
    }));
}

function named(instances: KubeObject[]): string {
  const names = instances
    .slice(0, mostNamed)
    .map((instance) => `${namespaceOf(instance)}/${nameOf(instance)}`);
  return `${count(instances.length, "instance")} (${names.join(", ")}${instances.length > mostNamed ? ", …" : ""})`;
}
