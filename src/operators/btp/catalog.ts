// A broker is an access Secret, and its catalog is what Service Manager offers to that subaccount.

import { groupBy } from "../../base/group-by.ts";
import { isTrueAt, type JsonObject, textAt, textsAt, withoutBlanks } from "../../base/values.ts";
import type { Broker } from "../../catalog/entries.ts";
import { type OfferedClass, type OfferedPlan, readOsbPlan } from "../../catalog/offered.ts";
import { exactNamesOf } from "../../catalog/selection.ts";
import { coreKinds, nameOf, namespaceOf, type ObjectRef, refOf } from "../../k8s/objects.ts";
import type {
  BrokerQuery,
  CatalogProvider,
  FoundBrokers,
  LiveBroker,
} from "../interface/catalog-provider.ts";
import type { PlanNaming } from "../interface/plan-naming.ts";
import { type CachedReader, type Forbidden, visible } from "../interface/reader.ts";
import { addressIn } from "../shared/catalog/brokers.ts";
import { distinctBy, requireFields } from "../shared/catalog/listed.ts";
import { serviceManagerAt } from "./api/client.ts";
import {
  accessCandidates,
  accessSecret,
  namedAccessSecretOf,
  type OperatorNamespaces,
  operatorConfig,
  operatorNamespaces,
} from "./api/credentials.ts";

interface Access extends Omit<Broker, "name"> {
  secret: ObjectRef;
}

export const provider: CatalogProvider = {
  findBrokers,
  configMaps: [operatorConfig],
  usable(brokers) {
    const own = brokers.filter(({ namespace }) => namespace !== undefined);
    const used = own.find(({ name }) => name === accessSecret) ?? own[0];
    return used ? brokers.filter((broker) => broker === used || broker.isOnRequest) : brokers;
  },
};

async function findBrokers({ namespace, names }: BrokerQuery, reader: CachedReader): Promise<FoundBrokers> {
  const places = await operatorNamespaces(reader);
  const [cluster] = accessCandidates({}, places) as [ObjectRef];
  const own = namespace === undefined ? await everyOwnAccess(places, reader) : ownAccess(namespace, places);
  const onRequest = names
    .filter((name) => !name.endsWith(accessSecret))
    .flatMap((named) => accessCandidates({ named }, places));
  const candidates: Access[] = [
    { secret: cluster },
    ...(visible(own) ?? []).filter(
      ({ secret }) => secret.namespace !== cluster.namespace || secret.name !== cluster.name,
    ),
    ...onRequest.map((secret) => ({ secret, isOnRequest: true })),
  ];
  const found = await Promise.all(candidates.map(({ secret }) => reader.find(secret)));
  // Nearly every cluster has its own access, so that counts even where the user may not look.
  const present = candidates.filter((_, index) => (index === 0 ? found[index] : visible(found[index])));
  return {
    brokers: present.map(
      ({ secret, ...rest }): LiveBroker => ({
        ...rest,
        name: secret.name,
        address: () => addressIn(secret, "sm_url", reader),
        fetch: (timeout) => fetchCatalog(secret, reader, timeout),
      }),
    ),
    isComplete: own !== "forbidden" && !found.includes("forbidden"),
  };
}

function ownAccess(namespace: string, places: OperatorNamespaces): Access[] {
  return accessCandidates({ namespace }, places)
    .slice(0, -1)
    .map((secret) => ({ secret, namespace }));
}

async function everyOwnAccess(
  { management }: OperatorNamespaces,
  reader: CachedReader,
): Promise<Access[] | Forbidden> {
  const kind = coreKinds.secret;
  const [local, central] = await Promise.all([
    reader.all(kind, undefined, `metadata.name=${accessSecret}`),
    reader.all(kind, management),
  ]);
  if (local === "forbidden" || central === "forbidden") return "forbidden";
  const suffix = `-${accessSecret}`;
  for (const secret of [...local, ...central]) reader.remember(kind, secret);
  return [
    ...local.map((secret) => ({ secret: refOf(kind, secret), namespace: namespaceOf(secret) })),
    ...central
      .filter((secret) => nameOf(secret).endsWith(suffix))
      .map((secret) => ({ secret: refOf(kind, secret), namespace: nameOf(secret).slice(0, -suffix.length) })),
  ];
}

/** The operator finds another data center's offering only when told to, so its name says which: `postgres@eu20`. */
async function fetchCatalog(
  secret: ObjectRef,
  reader: CachedReader,
  timeout?: number,
): Promise<OfferedClass[] | Forbidden> {
  const api = await serviceManagerAt(secret, reader, timeout);
  if (api === "forbidden") return api;
  const [offerings, local, plans] = await Promise.all([
    api.list("/v1/service_offerings"),
    api.list("/v1/service_offerings", { fieldQuery: "data_center eq ''" }),
    api.list("/v1/service_plans"),
  ]);
  requireFields("Service Manager", "an offering", offerings, ["id", "catalog_name"]);
  requireFields("Service Manager", "a plan", plans, ["id", "catalog_name", "service_offering_id"]);
  const localIds = new Set(local.map(({ id }) => id));
  const plansByOffering = groupBy(distinctBy("id", plans), (plan) => plan.service_offering_id);
  return distinctBy("id", offerings).map((offering) => {
    const common = commonPart(offering);
    const dataCenter = localIds.has(offering.id) ? undefined : textAt(offering, "data_center");
    return {
      ...common,
      name: classNameOf(common.name, dataCenter),
      tags: textsAt(offering, "tags"),
      bindable: isTrueAt(offering, "bindable"),
      planUpdatable: isTrueAt(offering, "plan_updateable"),
      details: { offering: common.name, dataCenter },
      plans: (plansByOffering.get(offering.id) ?? []).map(readPlan),
    };
  });
}

function classNameOf(offering: string, dataCenter: string | undefined): string {
  return dataCenter === undefined ? offering : `${offering}@${dataCenter}`;
}

function commonPart(listed: JsonObject): Pick<OfferedPlan, "id" | "name" | "description" | "withdrawn"> {
  return {
    id: textAt(listed, "id") ?? "",
    name: textAt(listed, "catalog_name") ?? "",
    description: textAt(listed, "description") ?? "",
    withdrawn: listed.ready === false,
  };
}

function readPlan(plan: JsonObject): OfferedPlan {
  const bindable = typeof plan.bindable === "boolean" ? plan.bindable : undefined;
  return { ...commonPart(plan), ...readOsbPlan(plan), bindable, free: isTrueAt(plan, "free") };
}

export const planNaming: PlanNaming = {
  planFields: [
    "serviceOfferingName",
    "servicePlanName",
    "servicePlanID",
    "dataCenter",
    "btpAccessCredentialsSecret",
  ],
  resolvesBindings: true,

  queryOf(request) {
    const { "access-secret": broker, "plan-id": planId, "data-center": dataCenter } = request.flags;
    const names = exactNamesOf(request) ?? request;
    if (dataCenter === undefined || names.class === undefined) return { broker, planId };
    return { broker, planId, class: classNameOf(names.class, dataCenter), plan: names.plan };
  },

  queryIn({ object }) {
    const offering = textAt(object, "spec.serviceOfferingName");
    return {
      class: offering && classNameOf(offering, textAt(object, "spec.dataCenter")),
      plan: textAt(object, "spec.servicePlanName"),
      planId: textAt(object, "spec.servicePlanID"),
      broker: namedAccessSecretOf(object),
    };
  },

  requestFor(plan, { classes }) {
    const owner = plan.class;
    const hasTwin = classes.some(
      ({ name, broker, externalId }) =>
        name === owner.name && broker === owner.broker && externalId !== owner.externalId,
    );
    return {
      class: textAt(owner.object, "spec.details.offering") ?? owner.name,
      plan: plan.name,
      spec: withoutBlanks({
        servicePlanID: hasTwin ? plan.externalId : undefined,
        dataCenter: textAt(owner.object, "spec.details.dataCenter"),
        btpAccessCredentialsSecret: plan.isOnRequest ? plan.broker : undefined,
      }),
    };
  },
};
