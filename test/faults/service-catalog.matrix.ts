import { test } from "../support/world.ts";
import { defineMatrix } from "./matrix.ts";
import { scenarios } from "./service-catalog.ts";

defineMatrix(test, scenarios);
