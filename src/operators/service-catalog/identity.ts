import { withoutCredentials } from "../../base/url.ts";
import { isTrueAt, objectAt, textAt, withoutBlanks } from "../../base/values.ts";
import type { KubeObject } from "../../k8s/objects.ts";
import type { Subject } from "../interface/kinds.ts";
import type { Identity } from "../interface/ledger.ts";
import { type CachedReader, visible } from "../interface/reader.ts";
import { factsOf } from "./facts.ts";
import { instanceKind } from "./kinds.ts";
import { readOffering } from "./offerings.ts";
import { instanceRefOf, lineageOf, offeringRefOf, sentPlanProperty } from "./references.ts";

export async function identify(resource: Subject, reader: CachedReader): Promise<Identity> {
  const { kind, object } = resource;
  if (kind.role === "broker") return { broker: brokerOf(object), ids: {}, costs: [] };
  if (kind.role === "instance") return identifyInstance(resource, reader);

  const ref = instanceRefOf(object);
  const instance = ref && visible(await reader.find(ref));
  const owner = instance && (await identifyInstance({ kind: instanceKind, object: instance }, reader));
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
  const name = textAt(broker, "metadata.name");
  if (url === undefined) return { name };
  const hasLogin = objectAt(broker, "spec.authInfo.basic") !== undefined || url !== withoutCredentials(url);
  const ownCa = textAt(broker, "spec.caBundle") === undefined ? undefined : "own-ca";
  return {
    name,
    url: withoutCredentials(url),
    auth: objectAt(broker, "spec.authInfo.bearer") ? "bearer" : hasLogin ? "basic" : "none",
    tls: isTrueAt(broker, "spec.insecureSkipTLSVerify") ? "unverified" : ownCa,
  };
}

async function identifyInstance(resource: Subject, reader: CachedReader): Promise<Identity> {
  const { object } = resource;
  const { scope, brokerName, ...lineage } = await lineageOf(object, reader);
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
