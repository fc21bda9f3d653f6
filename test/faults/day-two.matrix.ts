import { test as withOperators } from "../e2e/operators/fixtures.ts";
import { test } from "../support/world.ts";
import { moving, rotating } from "./day-two.ts";
import { defineMatrix } from "./matrix.ts";

defineMatrix(test, [rotating("service-catalog"), moving("service-catalog")]);
defineMatrix(withOperators, [
  rotating("cf"),
  moving("cf"),
  rotating("btp"),
  rotating("rabbitmq"),
  moving("rabbitmq"),
]);
