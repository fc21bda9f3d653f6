import { CfStandIn } from "../../../../sandbox/operators/cf.ts";
import { CF } from "../../../../sandbox/operators/crds.ts";
import { Platform } from "../../../../sandbox/operators/platform.ts";
import type { World } from "../../../support/test-world.ts";
import { given, install } from "../support.ts";

export async function startCf(world: World) {
  await givenSpace(world, "dev", { guid: "space-guid" });
  const platform = new Platform();
  const standIn = (api) => new CfStandIn(api, platform);
  return install(world, { name: "cf", webhooks: [], command: () => ({ args: [] }), standIn }, platform);
}

export async function givenSpace(world: World, name, spec, namespace = world.namespace) {
  await world.api.create("secret", { metadata: { name: `${name}-auth`, namespace } });
  return given(
    world,
    CF.space,
    name,
    { ...spec, authSecretName: `${name}-auth` },
    { namespace, wait: false },
  );
}

const offering = { serviceOfferingName: "postgres", servicePlanName: "small" };

export const givenCf = (world, name, metadata?, spaceName = "dev") =>
  given(world, CF.instance, name, { ...offering, spaceName }, metadata);
