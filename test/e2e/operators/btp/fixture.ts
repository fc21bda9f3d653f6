import { BtpStandIn } from "../../../../sandbox/operators/btp.ts";
import { BTP } from "../../../../sandbox/operators/crds.ts";
import { Platform } from "../../../../sandbox/operators/platform.ts";
import type { World } from "../../../support/test-world.ts";
import { given, install } from "../support.ts";

export async function startBtp(world: World) {
  const platform = new Platform();
  const standIn = (api) => new BtpStandIn(api, platform);
  return install(world, { name: "btp", webhooks: [], command: () => ({ args: [] }), standIn }, platform);
}

const offering = { serviceOfferingName: "postgres", servicePlanName: "small" };

export const givenBtp = (world, name, metadata?) => given(world, BTP.instance, name, offering, metadata);
