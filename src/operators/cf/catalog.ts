// A broker is a Space or a ClusterSpace, and its catalog is that space's marketplace.

import { Failure } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import { attempt } from "../../base/in-parallel.ts";
import { urlSegment } from "../../base/url.ts";
import {
  isTrueAt,
  type JsonObject,
  numberAt,
  objectsAt,
  textAt,
  textsAt,
  valueAt,
} from "../../base/values.ts";
import { type OfferedClass, type OfferedPlan, readOsbPlan } from "../../catalog/offered.ts";
import { coreKinds, nameOf, namespaceOf, refOf } from "../../k8s/objects.ts";
import type { CatalogProvider, LiveBroker } from "../interface/catalog-provider.ts";
import type { Subject } from "../interface/kinds.ts";
import type { PlanNaming } from "../interface/plan-naming.ts";
import { type CachedReader, type Forbidden, visible } from "../interface/reader.ts";
import { addressIn } from "../shared/catalog/brokers.ts";
import { distinctBy, requireFields } from "../shared/catalog/listed.ts";
import { labelFor } from "../shared/naming.ts";
import { apiOf } from "./api/client.ts";
import { requireSecretOf } from "./api/credentials.ts";
import { clusterSpaceKind, spaceGuidOf, spaceKind, spaceOf } from "./kinds.ts";

const offeringPath = "relationships.service_offering.data.guid";

export const provider: CatalogProvider = {
  async findBrokers({ namespace }, reader) {
    const kinds = [spaceKind, clusterSpaceKind];
    const lists = await Promise.all(kinds.map((kind) => reader.all(kind, namespace)));
    const spaces = kinds.flatMap((kind, index) =>
      (visible(lists[index]) ?? []).map((object) => ({ kind, object })),
    );
    return {
      brokers: spaces.map((space) => brokerOf(space, reader)),
      isComplete: !lists.includes("forbidden"),
    };
  },
};

function brokerOf(space: Subject, reader: CachedReader): LiveBroker {
  return {
    name: nameOf(space.object),
    namespace: namespaceOf(space.object),
    fetch: (timeout) => fetchCatalog(space, reader, timeout),
    async address() {
      const found = await attempt(() => requireSecretOf(space, reader));
      const secret = "value" in found ? visible(found.value) : undefined;
      return secret && addressIn(refOf(coreKinds.secret, secret), "url", reader);
    },
  };
}

async function fetchCatalog(
  space: Subject,
  reader: CachedReader,
  timeout?: number,
): Promise<OfferedClass[] | Forbidden> {
  const guid = spaceGuidOf(space.object);
  if (guid === undefined)
    throw new Failure(`the operator has not reported a GUID for ${labelFor(space)} yet`);
  const api = await apiOf(space, reader, timeout);
  if (api === "forbidden") return api;
  const query = `?space_guids=${urlSegment(guid)}&per_page=500`;
  const [found, offerings, plans] = await Promise.all([
    api.get(spaceKind.kind, guid),
    api.list(`/v3/service_offerings${query}`),
    api.list(`/v3/service_plans${query}`),
  ]);
  // For a space that its user has lost, Cloud Foundry lists the public plans or none, with no error.
  if (found === undefined)
    throw new Failure(`Cloud Foundry shows no space ${guid} to the user of ${labelFor(space)}`);
  requireFields("Cloud Foundry", "an offering", offerings, ["guid", "name"]);
  requireFields("Cloud Foundry", "a plan", plans, ["guid", "name", offeringPath]);
  const plansByOffering = groupBy(distinctBy("guid", plans), (plan) => textAt(plan, offeringPath));
  return distinctBy("guid", offerings).map((offering) => ({
    ...commonPart(offering),
    tags: textsAt(offering, "tags"),
    bindable: isTrueAt(offering, "broker_catalog.features.bindable"),
    // The operator's webhook refuses any change of plan.
    planUpdatable: false,
    plans: (plansByOffering.get(textAt(offering, "guid")) ?? []).map(readPlan),
  }));
}

function commonPart(listed: JsonObject): Pick<OfferedPlan, "id" | "name" | "description" | "withdrawn"> {
  return {
    id: textAt(listed, "guid") ?? "",
    name: textAt(listed, "name") ?? "",
    description: textAt(listed, "description") ?? "",
    withdrawn: listed.available === false,
  };
}

function readPlan(plan: JsonObject): OfferedPlan {
  const bindable = valueAt(plan, "broker_catalog.features.bindable");
  const { tags, schemas } = readOsbPlan({
    metadata: valueAt(plan, "broker_catalog.metadata"),
    schemas: plan.schemas,
  });
  const costs = objectsAt(plan, "costs").flatMap((cost) => {
    const [amount, currency] = [numberAt(cost, "amount"), textAt(cost, "currency")?.toUpperCase()];
    return amount === undefined || !currency ? [] : [{ amount, currency, unit: textAt(cost, "unit") ?? "" }];
  });
  const free = isTrueAt(plan, "free");
  return {
    ...commonPart(plan),
    tags,
    schemas,
    costs,
    free,
    bindable: typeof bindable === "boolean" ? bindable : undefined,
  };
}

export const planNaming: PlanNaming = {
  planFields: ["spaceName", "clusterSpaceName", "serviceOfferingName", "servicePlanName", "servicePlanGuid"],
  resolvesBindings: true,

  queryOf({ flags: { space, "cluster-space": clusterSpace } }) {
    if (space !== undefined) return { broker: space, scope: "namespace" };
    return clusterSpace === undefined ? {} : { broker: clusterSpace, scope: "cluster" };
  },

  queryIn({ object }) {
    const space = spaceOf(object);
    return {
      class: textAt(object, "spec.serviceOfferingName"),
      plan: textAt(object, "spec.servicePlanName"),
      planId: textAt(object, "spec.servicePlanGuid"),
      broker: space?.name,
      scope: space && (space.kind.namespaced ? "namespace" : "cluster"),
    };
  },

  requestFor(plan, { classes }) {
    const owner = plan.class;
    const hasTwin = classes.some(
      ({ name, broker, namespace, externalId }) =>
        name === owner.name &&
        broker === owner.broker &&
        namespace === owner.namespace &&
        externalId !== owner.externalId,
    );
    const byGuid = {
      serviceOfferingName: undefined,
      servicePlanName: undefined,
      servicePlanGuid: plan.externalId,
    };
    return {
      class: owner.name,
      plan: plan.name,
      flags: { [plan.namespace === undefined ? "cluster-space" : "space"]: plan.broker },
      spec: hasTwin ? byGuid : undefined,
    };
  },
};
