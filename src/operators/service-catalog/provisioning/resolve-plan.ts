// Which class and plan a portable manifest gets.

import { inNamespace, svcat } from "../../../base/advice.ts";
import { Failure } from "../../../base/errors.ts";
import { textAt, valueAt } from "../../../base/values.ts";
import type { Catalog } from "../../../catalog/entries.ts";
import { UnknownName } from "../../../catalog/lookup.ts";
import { isEqual } from "../../../catalog/parameters/compare.ts";
import { type PlanQuery, selectFrom } from "../../../catalog/selection.ts";
import { type KubeObject, nameOf, namespaceOf } from "../../../k8s/objects.ts";
import type { ReadSession } from "../../interface/reader.ts";
import { noServiceNamed, notText } from "../../shared/catalog/portable.ts";
import { namespaceScope } from "../kinds.ts";
import { announceChoice, type Chosen, unmetRequests, useNamesUnchecked } from "./instance.ts";
import {
  allNamesIn,
  currentIn,
  fieldsFor,
  isCurrentPlan,
  nameBy,
  nameFields,
  namesIn,
  namesOf,
} from "./naming.ts";
import { planToMoveTo } from "./update.ts";

export function planQueryIn(manifest: KubeObject): PlanQuery {
  const [names] = allNamesIn(manifest);
  return {
    class: names?.class,
    plan: names?.plan,
    type: textAt(manifest, "spec.serviceType"),
    scope: names?.scope.name,
    byKubeName: names?.way === "Name",
  };
}

function checkedPlanQueryIn(manifest: KubeObject): PlanQuery {
  const mistyped = [...nameFields, "serviceType"].find(
    (field) => typeof (valueAt(manifest, `spec.${field}`) ?? "") !== "string",
  );
  if (mistyped !== undefined) throw notText(mistyped);
  if (allNamesIn(manifest).length > 1) {
    throw new Failure("it names its class and plan in more than one way or scope", {
      advice: [
        { say: "Keep one pair, such as clusterServiceClassExternalName and clusterServicePlanExternalName." },
      ],
    });
  }
  const planQuery = planQueryIn(manifest);
  if ((planQuery.class ?? planQuery.plan ?? planQuery.type) !== undefined) return planQuery;
  throw noServiceNamed();
}

/** `bringsBroker`: the same manifests register a broker, whose classes are not there to be found yet. */
export function chooseNewPlan(
  manifest: KubeObject,
  catalog: Catalog,
  bringsBroker: boolean,
  session: ReadSession,
): Chosen {
  const planQuery = checkedPlanQueryIn(manifest);
  const written = namesIn(manifest);
  try {
    const selection = selectFrom(catalog, planQuery);
    for (const warning of selection.warnings) session.reporter.warn(warning);
    const chosen = announceChoice(selection, session);
    // Kubernetes names and IDs that already lead to the plan are left as they were written.
    const isExact = isEqual(fieldsFor(written), fieldsFor(namesOf(selection.plan, written.way)));
    return isExact && written.way !== "ExternalName" ? { ...chosen, names: written } : chosen;
  } catch (error) {
    if (error instanceof UnknownName && bringsBroker && written.class && written.plan) {
      session.reporter.warn(`${error.message} yet, so instance/${nameOf(manifest)} is left as it is`);
    } else useNamesUnchecked(error, planQuery, session);
    if (written.class === undefined) throw error;
    return { names: written };
  }
}

/** The live instance's own words are copied, since a class cannot change and a plan should not unasked. */
export function keepCurrent(
  manifest: KubeObject,
  live: KubeObject,
  catalog: Catalog,
  session: ReadSession,
): Chosen {
  const { plan: name, ...planQuery } = checkedPlanQueryIn(manifest);
  const current = currentIn(catalog, live);
  const { names } = current;
  const label = `instance/${nameOf(live)}`;
  for (const { path, present, wanted } of unmetRequests(planQuery, live, current, catalog)) {
    if (present === undefined) continue;
    session.reporter.warn(`${label} keeps its ${path} ${present}, though its manifest asks for ${wanted}`);
  }
  if (name === undefined || isCurrentPlan(name, current, catalog)) return current;
  if (name === names.plan) {
    session.reporter.warn(
      `${label} stays on the plan ${current.plan?.name}, though its manifest says ${name}`,
    );
    return current;
  }

  const plan =
    current.class && catalog.gaps.every((gap) => gap.scope !== names.scope.name)
      ? planToMoveTo(name, current.class, current, catalog)
      : undefined;
  if (names.scope === namespaceScope) {
    const place = inNamespace(namespaceOf(live));
    const update = svcat("update", "instance", nameOf(live), "--plan", name, ...place);
    throw new Failure("a manifest cannot change the plan of an instance of a namespaced class", {
      advice: [{ say: "Change it first, then apply the manifest again:", run: update }],
    });
  }
  if (plan !== undefined) return { names: { ...names, plan: nameBy(names.way, plan) }, plan };
  if (namesIn(manifest).way === names.way) return { names: { ...names, plan: name } };
  throw new Failure(`the plan ${name} cannot be looked up, since the class ${names.class} cannot be read`);
}
