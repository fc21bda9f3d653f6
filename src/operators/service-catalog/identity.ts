import { urlSegment, withoutCredentials } from "../../base/url.ts";
import { textAt, withoutBlanks } from "../../base/values.ts";
import type { KubeObject } from "../../k8s/objects.ts";
import { quoteForShell } from "../../render/escape.ts";
import type { Identity, Resource } from "../operator.ts";
import { type Survey, visible } from "../survey.ts";
import { factsOf } from "./facts.ts";
import { bindingKind, instanceKind } from "./kinds.ts";
import { readOffering } from "./offerings.ts";
import { instanceAddressOf, lineageOf, offeringRefOf, sentPlanProperty } from "./references.ts";

export async function identify(resource: Resource, survey: Survey): Promise<Identity> {
  const { kind, object } = resource;
  if (kind.role === "broker") return { broker: brokerOf(object), ids: {}, costs: [] };
  if (kind.role === "instance") return identifyInstance(resource, survey);

  const address = instanceAddressOf(object);
  const instance = address && visible(await survey.find(address));
  const owner =
    instance && (await identifyInstance({ ...resource, kind: instanceKind, object: instance }, survey));
  // It is the instance that costs money.
  return {
    ...owner,
    ids: withoutBlanks({ binding_id: textAt(object, "spec.externalID"), ...owner?.ids }),
    costs: [],
    free: undefined,
  };
}

function brokerOf(broker: KubeObject | undefined): NonNullable<Identity["broker"]> {
  const url = textAt(broker, "spec.url");
  return { name: textAt(broker, "metadata.name"), url: url && withoutCredentials(url) };
}

async function identifyInstance(resource: Resource, survey: Survey): Promise<Identity> {
  const { object } = resource;
  const { scope, brokerName, ...lineage } = await lineageOf(object, survey);
  const [classObject, planObject] = [visible(lineage.class), visible(lineage.plan)];
  const offering = readOffering(scope, classObject, planObject);
  const facts = factsOf(resource);
  const serviceId =
    textAt(classObject, "spec.externalID") ?? textAt(object, `spec.${scope.classField}ExternalID`);
  return {
    broker: brokerName === undefined ? undefined : { ...brokerOf(visible(lineage.broker)), name: brokerName },
    ids: withoutBlanks({
      instance_id: facts.externalId,
      service_id: serviceId,
      // With the class gone, its Kubernetes name is the only trace of its ID.
      class_kube_name: serviceId === undefined ? offeringRefOf(object)?.class.name : undefined,
      plan_id: sentPlanProperty(object, "ExternalID") ?? textAt(planObject, "spec.externalID"),
    }),
    className: offering.className ?? facts.className,
    planName: offering.planName ?? facts.planName,
    costs: offering.costs,
    free: offering.free,
  };
}

/** The Open Service Broker requests that the controller would have sent. */
export function cleanUp(kind: string, { broker, ids }: Identity): string[] {
  if (kind !== instanceKind.kind && kind !== bindingKind.kind)
    return ["A broker's registration leaves nothing to delete."];
  const unknown: string[] = [];
  const placeholder = (name: string): string => {
    unknown.push(name);
    return name;
  };
  const id = (name: string, value = ids[name]): string =>
    value === undefined ? placeholder(name.toUpperCase()) : urlSegment(value);

  const base = /^https?:\/\//i.test(broker?.url ?? "")
    ? broker?.url?.replace(/\/+$/, "")
    : placeholder("BROKER_URL");
  const binding = kind === bindingKind.kind ? `/service_bindings/${id("binding_id")}` : "";
  const url = `${base}/v2/service_instances/${id("instance_id")}${binding}`;
  const query = `service_id=${id("service_id", ids.service_id ?? ids.class_kube_name)}&plan_id=${id("plan_id")}`;
  const curl = (method: string, target: string): string =>
    `curl -g -X ${method} -u "$BROKER_USER:$BROKER_PASSWORD" -H 'X-Broker-API-Version: 2.17' ${quoteForShell(target)}`;
  return [
    curl("DELETE", `${url}?${query}&accepts_incomplete=true`),
    "200 or 410 means that it is gone. After a 202, ask until the state is succeeded, adding &operation=… if the 202 gave one:",
    curl("GET", `${url}/last_operation?${query}`),
    ...(unknown.length > 0 ? [`Fill in ${unknown.join(", ")}: the cluster no longer knew.`] : []),
    ...(ids.service_id === undefined && ids.class_kube_name !== undefined
      ? [
          "The class was gone, so service_id is its Kubernetes name. Check it against the broker's /v2/catalog.",
        ]
      : []),
  ];
}
