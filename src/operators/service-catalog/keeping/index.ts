import type { Adoption } from "../../keeping.ts";
import { prepareAdoption } from "./adoption.ts";
import { preparePurge } from "./purge.ts";

export { retention } from "./retention.ts";

export const adoption: Adoption = {
  roles: ["instance"],
  prepare: prepareAdoption,
  purge: { prepare: preparePurge },
};
