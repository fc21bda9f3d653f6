import { ACCESS_SECRET } from "../../../../sandbox/operators/btp/client.ts";
import { BTP } from "../../../../sandbox/operators/crds.ts";
import { conditionOf } from "../../../support/conditions.ts";
import { given, succeeds } from "../support.ts";

export const PROVISION = "--operator btp --class postgres --plan small";

export const lastOperationIs = (reason) => (object) => conditionOf(object, "Succeeded")?.reason === reason;

export const givenBinding = (world, name, instance, metadata?) =>
  given(world, BTP.binding, name, { serviceInstanceName: instance }, metadata);

/** Gives the test's namespace an access Secret of its own. */
export const useSubaccount = (world, { platform }, subaccount, metadata = { name: ACCESS_SECRET }) =>
  world.api.create("secret", { metadata, stringData: platform.accessTo(subaccount) });

export const passwordIn = async (world, secret, namespace?) =>
  atob((await world.api.get("secret", secret, { namespace })).data.password);

export const serviceNames = ({ platform }) => [...platform.services].map(({ name }) => name).sort();

export const orphans = async (world) => JSON.parse(await succeeds(world, "get orphans -o json")).items;

/** Sets off a pass. */
export const nudge = (world, kind, name) =>
  world.api.patch(kind, name, { metadata: { labels: { nudged: String(Date.now()) } } });

/** Begins a rotation, and returns the name of the copy that gets the old credentials. */
export async function rotate(world, name): Promise<string> {
  await world.api.patch(BTP.binding, name, {
    metadata: { annotations: { "services.cloud.sap.com/forceRotate": "true" } },
    spec: { credentialsRotationPolicy: { enabled: true } },
  });
  const isRotating = (binding) => conditionOf(binding, "CredRotationInProgress")?.reason === "Rotating";
  await world.until(
    BTP.binding,
    name,
    (binding) => isRotating(binding) || binding.status.lastCredentialsRotationTime,
  );
  const copy = (await world.api.list(BTP.binding)).find(({ metadata }) =>
    metadata.name.startsWith(`${name}-`),
  );
  await world.until(BTP.binding, copy.metadata.name, ({ status }) => status?.ready === "True");
  return copy.metadata.name;
}

/** May do anything to the objects but patch their status. */
export const userWithoutStatus = (world, coreResources = ["*"]) =>
  world.userWith([
    {
      apiGroups: ["services.cloud.sap.com"],
      resources: ["serviceinstances", "servicebindings"],
      verbs: ["*"],
    },
    { apiGroups: [""], resources: coreResources, verbs: ["*"] },
  ]);
