import { textAt } from "../../../base/values.ts";
import type { PlanEntry } from "../../../catalog/entries.ts";
import { isRefusal } from "../../../k8s/errors.ts";
import type { Subject } from "../../operator.ts";
import type { Session } from "../../session.ts";
import type { Hidden } from "../../survey.ts";
import { instanceKind } from "../kinds.ts";
import { listByLabel } from "./by-label.ts";
import { scopeOfEntry } from "./entries.ts";

export async function instancesOf(
  { cluster }: Session,
  plan: PlanEntry,
  namespace: string | undefined,
): Promise<Subject[] | Hidden> {
  const field = `${scopeOfEntry(plan).planField}Ref.name`;
  const query = { namespace: plan.namespace ?? namespace, displayOnly: true };
  const found = await listByLabel(field, [plan.kubeName], async (labelSelector) => {
    try {
      return await cluster.collect(instanceKind, { ...query, labelSelector }, (instance) =>
        textAt(instance, `spec.${field}`) === plan.kubeName ? instance : undefined,
      );
    } catch (error) {
      if (isRefusal(error, "forbidden")) return "hidden";
      throw error;
    }
  });
  return found === "hidden" ? found : found.map((object) => ({ kind: instanceKind, object }));
}
