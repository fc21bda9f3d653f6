import { eventually } from "../../sandbox/waiting.ts";
import type { World } from "./test-world.ts";

/** Waits until the garbage collector has dealt with the Secret's owners. Undefined: it took the Secret. */
export async function afterCollection(world: World, name: string) {
  const isSettled = (secret) => !secret?.metadata.ownerReferences?.some(({ controller }) => controller);
  await eventually(`the collector to look at ${name}`, async () =>
    isSettled(await world.api.get("secret", name)),
  );
  return world.api.get("secret", name);
}
