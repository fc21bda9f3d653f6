import type { Json } from "../http.ts";

interface Entry {
  name: string;
  tags: string[];
  plans: string[];
  /** Empty for the subaccount's own. */
  dataCenter?: string;
  /** Tells apart two brokers' offerings of one name. */
  id?: string;
}

const ENTRIES: Entry[] = [
  { name: "postgres", tags: ["postgresql", "relational"], plans: ["small", "large"] },
  { name: "postgres", tags: ["postgresql"], plans: ["small"], dataCenter: "eu20", id: "postgres-eu20" },
  { name: "redis-cache", tags: ["cache"], plans: ["standard", "premium"] },
  { name: "hana-cloud", tags: ["hana"], plans: ["hana"] },
  { name: "logs", tags: [], plans: ["lite"], id: "logs-classic" },
  { name: "logs", tags: [], plans: ["lite"], id: "logs-next" },
];

export const OFFERINGS: Json[] = ENTRIES.map(({ name, tags, dataCenter = "", id = name }) => ({
  id,
  name,
  catalog_name: name,
  description: `The ${name} service`,
  data_center: dataCenter,
  tags,
  bindable: true,
  plan_updateable: true,
  ready: true,
}));

/** A plan's ID is its offering's and its name: `postgres-small`. Only the large ones can be shared. */
export const PLANS: Json[] = ENTRIES.flatMap(({ name: offering, plans, id = offering }) =>
  plans.map((name) => ({
    id: `${id}-${name}`,
    name,
    catalog_name: name,
    description: `The ${name} plan`,
    service_offering_id: id,
    free: name === "lite",
    bindable: true,
    metadata: { supportsInstanceSharing: name === "large" },
    ready: true,
  })),
);
