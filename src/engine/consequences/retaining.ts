// What can still destroy a service that is retained or abandoned.

import { svcat } from "../../base/advice.ts";
import { isTerminating, namespaceOf, uidOf } from "../../k8s/objects.ts";
import { argumentsFor, labelFor, labelFrom } from "../../operators/shared/naming.ts";
import { isRetained } from "../delete.ts";
import type { Batch, Change, Consequence } from "./consequence.ts";

/** The sentences leave out what is kept, so that bulk work shows each container once. */
export async function ofRetaining({ resource }: Change, { reader, actionOn }: Batch): Promise<Consequence[]> {
  const { operator, object } = resource;
  const containers = ((await operator.containers?.(resource, reader)) ?? [])
    .map((container) => ({ ...container, operator }))
    .filter((container) => !isRetained(container) && actionOn(uidOf(container.object)) === undefined);
  return containers.map((container): Consequence => {
    const label = labelFrom(namespaceOf(object), container);
    const loss = "all that is in it, retained, abandoned or not";
    const run = svcat("set", "deletion-policy", ...argumentsFor(container), "retain");
    const advice = [{ say: `To keep ${labelFor(container)} too:`, run }];
    return isTerminating(container.object)
      ? { level: "ask", message: `${label} is scheduled for deletion, which destroys ${loss}`, advice }
      : { level: "warn", message: `deleting ${label} or its namespace destroys ${loss}`, advice };
  });
}
