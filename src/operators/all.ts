import type { Operator } from "./operator.ts";
import { serviceCatalog } from "./service-catalog/index.ts";

/** The first is asked before discovery has answered, so it is the one that most clusters have. */
export const operators: Operator[] = [serviceCatalog];
