import type { Json } from "./http.ts";

/** A class as its broker states it, in the words of the Open Service Broker API. A platform shows it in its own. */
export interface Offering extends Json {
  id: string;
  name: string;
  plans: Plan[];
}

export interface Plan extends Json {
  id: string;
  name: string;
}

/** Each plan is given by its monthly price in euros, or by its fields. Its ID is like `postgres-small`. */
export function offering(name: string, plans: Record<string, number | Json>, more: Json = {}): Offering {
  const id = more.id ?? name;
  return {
    id,
    name,
    description: `The ${name} service`,
    tags: [],
    bindable: true,
    plan_updateable: true,
    plans: Object.entries(plans).map(([plan, given]) => ({
      id: `${id}-${plan}`,
      name: plan,
      description: `The ${plan} plan`,
      ...(typeof given === "number" ? priced(given) : given),
    })),
    ...more,
  };
}

export function priced(eur: number): Json {
  return { free: eur === 0, metadata: eur === 0 ? {} : { costs: [{ amount: { eur }, unit: "MONTHLY" }] } };
}

/** The one class with schemas, which every platform offers under a name of its own. */
export function mysql(name: string): Offering {
  const object = (properties: Json): Json => ({
    parameters: { $schema: "http://json-schema.org/draft-04/schema#", type: "object", properties },
  });
  const schemas = {
    service_instance: {
      create: object({
        storageGB: { type: "integer", minimum: 5, description: "The size of the disk" },
        backup: { type: "boolean" },
        adminPassword: { type: "string", format: "password" },
      }),
    },
    service_binding: { create: object({ role: { type: "string", enum: ["reader", "writer"] } }) },
  };
  const plans = { shared: { ...priced(0), schemas }, dedicated: { ...priced(120), schemas } };
  return offering(name, plans, { description: "MySQL, run for you", tags: ["mysql", "relational"] });
}

export function plansIn(catalog: Offering[]): Plan[] {
  return catalog.flatMap(({ plans }) => plans);
}
