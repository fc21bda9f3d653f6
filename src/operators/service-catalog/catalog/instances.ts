import { textAt } from "../../../base/values.ts";
import type { Entry } from "../../../catalog/entries.ts";
import { isRefusal } from "../../../k8s/errors.ts";
import type { KubeObject } from "../../../k8s/objects.ts";
import type { Session } from "../../session.ts";
import type { Hidden } from "../../survey.ts";
import { instanceKind } from "../kinds.ts";
import { scopeOfEntry } from "./entries.ts";

export async function instancesOf(
  { cluster }: Session,
  entry: Entry,
  namespace: string | undefined,
): Promise<KubeObject[] | Hidden> {
  const scope = scopeOfEntry(entry);
  const path = `spec.${entry.noun === "class" ? scope.classField : scope.planField}Ref.name`;
  try {
    const query = { namespace: entry.namespace ?? namespace, displayOnly: true };
    return await cluster.collect(instanceKind, query, (instance) =>
      textAt(instance, path) === entry.kubeName ? instance : undefined,
    );
  } catch (error) {
    if (isRefusal(error, "forbidden")) return "hidden";
    throw error;
  }
}
