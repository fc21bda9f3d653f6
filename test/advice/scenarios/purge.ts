import { expect } from "vitest";
import { BTP } from "../../../sandbox/operators/crds.ts";
import { givenBinding, useSubaccount } from "../../e2e/operators/btp/support.ts";
import { givenBtp } from "../../e2e/operators/fixtures.ts";
import type { Scenarios } from "../scene.ts";
import { gone, startBtp } from "../support.ts";

export const scenarios: Scenarios = {
  "an orphan on a platform is still bound, or out of reach": async ({ world, follow, prepare }) => {
    const btp = await startBtp(world);
    await givenBtp(world, "db");
    await givenBinding(world, "app", "db");
    await prepare("deprovision db --abandon -y");
    await follow("purge orphan db -y", "abandon it", gone(world, BTP.binding, "app"));
    await useSubaccount(world, btp, "another");
    await follow("purge orphan db -y", "close its record", "forgotten");
    expect(btp.platform.calls.delete).toEqual([]);
  },
};
