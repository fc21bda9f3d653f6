import { isUnsupported } from "../../operators/interface/unsupported.ts";
import { labelFor, labelsFor } from "../../operators/shared/naming.ts";
import type { Batch, Change, Consequence } from "./consequence.ts";

export async function ofUpdating({ resource }: Change, { reader }: Batch): Promise<Consequence[]> {
  const { provisioning } = resource.operator;
  const bindings = isUnsupported(provisioning) ? [] : await provisioning.revokedByUpdate?.(resource, reader);
  const label = labelFor(resource);
  if (bindings === "forbidden") {
    const message = `you may not list the bindings of ${label}; any that rotates when it changes loses its credentials`;
    return [{ level: "warn", message }];
  }
  if (!bindings?.length) return [];
  return [
    {
      level: "ask",
      message: `updating ${label} revokes the credentials of ${labelsFor(bindings)}, set to rotate when it changes`,
      details: ["The operator issues new ones some minutes later, and running pods keep the old."],
    },
  ];
}
