import type { Json } from "../http.ts";
import { mysql, type Offering, offering, priced } from "../platform-catalog.ts";

/** Two brokers offer `logs`, and another data center has a `postgres` too. Only the large plan can be shared. */
export function defaultCatalog(): Offering[] {
  const large = priced(250);
  large.metadata.supportsInstanceSharing = true;
  return [
    offering("postgres", { small: 30, large }, { tags: ["postgresql", "relational"] }),
    offering("postgres", { small: 35 }, { id: "postgres-eu20", data_center: "eu20" }),
    mysql("hyperscaler-mysql"),
    offering("redis-cache", { standard: 15, premium: 90 }, { tags: ["cache"] }),
    offering("hana-cloud", { hana: { free: false } }, { tags: ["hana"] }),
    offering("logs", { lite: 0 }, { id: "logs-classic" }),
    offering("logs", { lite: 0 }, { id: "logs-next" }),
  ];
}

/** Service Manager keeps the broker's fields, and adds its own beside them. */
function listed({ id, name, ...fields }: Json): Json {
  return { id, name, catalog_id: `catalog-${id}`, catalog_name: name, ready: true, ...fields };
}

/** The subaccount's own data center is the empty one. */
export function listOfferings(catalog: Offering[]): Json[] {
  return catalog.map(({ plans: _, ...fields }) =>
    listed({ broker_id: "broker", data_center: "", ...fields }),
  );
}

export function listPlans(catalog: Offering[]): Json[] {
  return catalog.flatMap(({ id, plans }) =>
    plans.map((plan) => listed({ service_offering_id: id, ...plan })),
  );
}
