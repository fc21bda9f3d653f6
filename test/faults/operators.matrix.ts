import { afterAll } from "vitest";
import { stopSandbox, test } from "../e2e/operators/fixtures.ts";
import { defineMatrix } from "./matrix.ts";
import { scenarios } from "./operators.ts";

afterAll(stopSandbox);
defineMatrix(test, scenarios);
