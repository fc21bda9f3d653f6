import { test } from "../e2e/operators/fixtures.ts";
import { defineMatrix } from "./matrix.ts";
import { scenarios } from "./operators.ts";

defineMatrix(test, scenarios);
