import { ignore } from "../../../../sandbox/api/client.ts";
import { CloudFoundry } from "../../../../sandbox/operators/cf/cloud-foundry.ts";
import { CF_NAMESPACE } from "../../../../sandbox/operators/cf/conventions.ts";
import { CF_OPERATOR } from "../../../../sandbox/operators/cf/definition.ts";
import { CF } from "../../../../sandbox/operators/crds.ts";
import { eventually } from "../../../../sandbox/waiting.ts";
import type { World } from "../../../support/test-world.ts";
import { given, install } from "../support.ts";

const platforms = new WeakMap<World, CloudFoundry>();

/** The operator on a Cloud Foundry of its own, with the space `dev`. */
export async function startCf(world: World) {
  const platform = await CloudFoundry.start();
  platforms.set(world, platform);
  world.onCleanUp(() => platform.stop());
  const operator = await install(world, CF_OPERATOR, platform);
  await givenSpace(world, "dev", { guid: "space-guid" });
  return operator;
}

function givenLogin(world: World, name, namespace) {
  return world.api.create("secret", {
    metadata: { name, namespace },
    stringData: platforms.get(world).login,
  });
}

/** Its credentials are in the Secret `<name>-auth`. An instance that meets an unready space waits for 10 s. */
export async function givenSpace(world: World, name, spec, namespace = world.namespace) {
  await givenLogin(world, `${name}-auth`, namespace);
  return given(world, CF.space, name, { ...spec, authSecretName: `${name}-auth` }, { namespace });
}

export async function givenClusterSpace(world: World, name, spec) {
  await world.newNamespace(CF_NAMESPACE).catch(ignore(409));
  await givenLogin(world, `${name}-auth`, CF_NAMESPACE);
  return given(world, CF.clusterSpace, name, { ...spec, authSecretName: `${name}-auth` });
}

const offering = { serviceOfferingName: "postgres", servicePlanName: "small" };

export const givenCf = (world, name, metadata?, spaceName = "dev", spec = {}) =>
  given(world, CF.instance, name, { ...offering, spaceName, ...spec }, metadata);

export const givenCfBinding = (world, name, serviceInstanceName, metadata?) =>
  given(world, CF.binding, name, { serviceInstanceName }, metadata);

/** Sets off passes until the probe holds. Left alone, the real operator makes the next in 10 s or in 10 minutes. */
export async function passesUntil(world: World, kind, name, probe: (object) => unknown) {
  let touched = 0;
  await eventually(`passes over ${name} to bring about ${probe}`, async () => {
    const object = await world.api.get(kind, name);
    if (await probe(object)) return true;
    if (Date.now() - touched < 300) return false;
    touched = Date.now();
    await world.api
      .patch(kind, name, { metadata: { annotations: { touched: `${touched}` } } })
      .catch(ignore(404));
    return false;
  });
}

export async function passwordIn(world: World, name, namespace = world.namespace) {
  const secret = await eventually(`the Secret ${name}`, () => world.api.get("secret", name, { namespace }));
  return atob(secret.data.password);
}
