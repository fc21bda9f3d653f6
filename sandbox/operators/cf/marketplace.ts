import type { Json } from "../../http.ts";
import { mysql, type Offering, offering } from "../../platform-catalog.ts";

export function defaultCatalog(): Offering[] {
  return [
    offering("postgres", { small: 30, large: 250 }, { tags: ["postgresql", "relational"] }),
    offering("redis", { small: 0 }, { tags: ["cache"] }),
    mysql("p-mysql"),
  ];
}

function listed({ id, name, description, available = true, metadata = {} }: Json, features: Json): Json {
  return {
    guid: id,
    name,
    description,
    available,
    broker_catalog: { id: `catalog-${id}`, metadata, features },
    metadata: { labels: {}, annotations: {} },
  };
}

export function listOfferings(catalog: Offering[]): Json[] {
  return catalog.map((each) => ({
    ...listed(each, { bindable: each.bindable, plan_updateable: each.plan_updateable }),
    tags: each.tags,
    relationships: { service_broker: { data: { guid: "broker" } } },
  }));
}

/** Cloud Foundry gives each currency a cost of its own, and lists every schema, if only as an empty one. */
export function listPlans(catalog: Offering[]): Json[] {
  return catalog.flatMap(({ id, plans, bindable, plan_updateable }) =>
    plans.map((plan) => ({
      ...listed(plan, { bindable: plan.bindable ?? bindable, plan_updateable }),
      visibility_type: "public",
      free: plan.free ?? true,
      costs: (plan.metadata?.costs ?? []).flatMap(({ amount, unit }: Json) =>
        Object.entries(amount).map(([currency, value]) => ({
          currency: currency.toUpperCase(),
          amount: value,
          unit,
        })),
      ),
      schemas: {
        service_instance: {
          create: { parameters: {} },
          update: { parameters: {} },
          ...plan.schemas?.service_instance,
        },
        service_binding: { create: { parameters: {} }, ...plan.schemas?.service_binding },
      },
      relationships: { service_offering: { data: { guid: id } } },
    })),
  );
}
