import { BTP_OPERATOR, installAccess } from "../../../../sandbox/operators/btp/definition.ts";
import { BTP } from "../../../../sandbox/operators/crds.ts";
import { ServiceManager } from "../../../../sandbox/service-manager/service-manager.ts";
import type { World } from "../../../support/test-world.ts";
import { given, install } from "../support.ts";

export async function startBtp(world: World) {
  const platform = await new ServiceManager().start();
  world.onCleanUp(() => platform.stop());
  await installAccess(world.api, platform);
  return install(world, BTP_OPERATOR, platform);
}

export const givenBtp = (world, name, metadata?, spec = {}) =>
  given(
    world,
    BTP.instance,
    name,
    { serviceOfferingName: "postgres", servicePlanName: "small", ...spec },
    metadata,
  );
