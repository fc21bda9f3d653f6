export interface Plan {
  guid: string;
  name: string;
  offering: string;
}

const PLANS_BY_OFFERING = { postgres: ["small", "large"], redis: ["small"] };

/** An offering's GUID is its name. */
export const OFFERINGS: string[] = Object.keys(PLANS_BY_OFFERING);

export const PLANS: Plan[] = Object.entries(PLANS_BY_OFFERING).flatMap(([offering, names]) =>
  names.map((name) => ({ guid: `${offering}-${name}`, name, offering })),
);
