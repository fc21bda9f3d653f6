import type { Json } from "../../sandbox/http.ts";
import type { TestBroker } from "./broker.ts";
import { hasReason } from "./conditions.ts";
import type { World } from "./test-world.ts";

export const FINALIZER = "kubernetes-incubator/service-catalog";

/** Deletes a ready object while the broker refuses. The controller goes on asking, at `pace.error`. */
export async function stick(
  world: World,
  broker: TestBroker,
  kind: "instance" | "binding",
  name: string,
  namespace?: string,
): Promise<Json> {
  const [operation, reason] =
    kind === "instance"
      ? (["deprovision", "DeprovisionCallFailed"] as const)
      : (["unbind", "UnbindCallFailed"] as const);
  world.controller.pace.retry = 60_000;
  broker.answer({ [operation]: { status: 500, description: "disk on fire" } });
  await world.api.delete(kind, name, { namespace });
  const stuck = await world.until(kind, name, hasReason(reason), { namespace });
  broker.tickOff(
    (call) => call.operation === operation && (call.bindingId ?? call.instanceId) === stuck.spec.externalID,
  );
  return stuck;
}

export async function addFinalizer(
  world: World,
  kind: "instance" | "binding",
  name: string,
  finalizer: string,
): Promise<void> {
  await world.api.patch(kind, name, [{ op: "add", path: "/metadata/finalizers/-", value: finalizer }]);
}

/** The records in the cluster's ledger, by the object's name. */
export async function ledgerRecords(world: World, namespace = "svcat-ledger"): Promise<Json[]> {
  const configMaps = await world.api.list("configMap", { namespace });
  return configMaps
    .filter(({ data }) => data?.["record.json"])
    .map(({ data }) => JSON.parse(data["record.json"]))
    .sort((one, other) => one.object.name.localeCompare(other.object.name));
}

/** A table's cells; columns are at least three spaces apart. */
export function cells(table: string): string[][] {
  return table
    .trimEnd()
    .split("\n")
    .map((line) => line.split(/ {3,}/));
}
