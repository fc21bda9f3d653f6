import { textAt } from "../../../base/values.ts";
import type { PlanEntry } from "../../../catalog/entries.ts";
import { unlessForbidden } from "../../../k8s/errors.ts";
import type { KubeObject } from "../../../k8s/objects.ts";
import type { Subject } from "../../interface/kinds.ts";
import type { Forbidden, ReadSession } from "../../interface/reader.ts";
import { asSubjects } from "../../shared/finding.ts";
import { instanceKind } from "../kinds.ts";
import { listByLabel } from "./by-label.ts";
import { scopeOfEntry } from "./entries.ts";

export async function instancesOf(
  { cluster }: ReadSession,
  plan: PlanEntry,
  namespace: string | undefined,
): Promise<Subject[] | Forbidden> {
  const field = `${scopeOfEntry(plan).planField}Ref.name`;
  const query = { namespace: plan.namespace ?? namespace, displayOnly: true };
  const ifOnPlan = (instance: KubeObject): KubeObject | undefined =>
    textAt(instance, `spec.${field}`) === plan.kubeName ? instance : undefined;
  const found = await listByLabel(field, [plan.kubeName], (labelSelector) =>
    unlessForbidden(cluster.collect(instanceKind, { ...query, labelSelector }, ifOnPlan), "forbidden"),
  );
  return asSubjects(instanceKind, found);
}
