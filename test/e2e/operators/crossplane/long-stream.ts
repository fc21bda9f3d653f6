import { expectFlatResolve } from "../../../support/long-stream.ts";
import { succeeds } from "../support.ts";
import { test } from "./fixture.ts";

test("resolve reads the catalog once for a long stream", async ({ world, provider: _, core: __ }) => {
  await succeeds(world, "set default-plan appdatabase/standard --type mysql --operator crossplane");
  await expectFlatResolve(world, "--validate=false", "standard");
});
