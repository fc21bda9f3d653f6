import { withoutCredentials } from "../../base/url.ts";
import { isTrueAt, textAt, textsAt } from "../../base/values.ts";
import { annotationOf, type KubeObject } from "../../k8s/objects.ts";
import { adoptedKey } from "../interface/adoption.ts";
import type { Subject } from "../interface/kinds.ts";
import { type CachedReader, visible } from "../interface/reader.ts";
import { readClass, readPlan } from "./catalog/entries.ts";
import { authSecretOf, lineageOf } from "./references.ts";

type Detail = [label: string, value: string | undefined];

export async function detailsOf(
  { kind, object }: Subject,
  reader: CachedReader,
): Promise<[string, string][]> {
  const details =
    kind.role === "broker"
      ? brokerDetails(object)
      : kind.role === "instance"
        ? await instanceDetails(object, reader)
        : [];
  return details.filter((detail): detail is [string, string] => Boolean(detail[1]));
}

function brokerDetails(broker: KubeObject): Detail[] {
  const secret = authSecretOf(broker);
  return [
    ["Auth Secret", secret && `${secret.namespace}/${secret.name}`],
    ["TLS", isTrueAt(broker, "spec.insecureSkipTLSVerify") ? "NOT verified" : undefined],
    [
      "Relist",
      [textAt(broker, "spec.relistBehavior"), textAt(broker, "spec.relistDuration")].join(" ").trim(),
    ],
    ["Catalog fetched", textAt(broker, "status.lastCatalogRetrievalTime")],
    ["Class restrictions", textsAt(broker, "spec.catalogRestrictions.serviceClass").join("; ")],
    ["Plan restrictions", textsAt(broker, "spec.catalogRestrictions.servicePlan").join("; ")],
  ];
}

async function instanceDetails(instance: KubeObject, reader: CachedReader): Promise<Detail[]> {
  const { scope, ...lineage } = await lineageOf(instance, reader);
  const [classObject, planObject] = [visible(lineage.class), visible(lineage.plan)];
  const owner = classObject && readClass(scope, classObject);
  const plan = owner && planObject && readPlan(scope, planObject, owner);
  const formerly = (field: string, today: string | undefined): string | undefined => {
    const written = textAt(instance, `spec.${field}ExternalName`);
    return today !== undefined && written !== today ? written : undefined;
  };
  return [
    ["Class was called", formerly(scope.classField, owner?.name)],
    ["Plan in the spec", lineage.requestedPlanName ? undefined : formerly(scope.planField, plan?.name)],
    ["Scope", scope.name],
    ["Origin", plan && (plan.userDefined ? "user-defined" : "broker")],
    ["Withdrawn", plan?.withdrawn ? "the broker no longer offers this plan" : undefined],
    [
      "Adopted",
      annotationOf(instance, adoptedKey) === "true"
        ? "yes; the service is older than this object"
        : undefined,
    ],
    ["Dashboard", withoutCredentials(textAt(instance, "status.dashboardURL") ?? "")],
  ];
}
