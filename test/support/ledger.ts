import { readFileSync } from "node:fs";
import type { Json } from "../../sandbox/http.ts";
import { SUBMITTED_RECORD } from "./roles.ts";
import type { World } from "./test-world.ts";

const sample = readFileSync(new URL("../fixtures/ledger-record-v1.json", import.meta.url), "utf8");

/** An abandoned instance of this cluster and namespace. */
export function recordOf(world: World, name: string, changes: Json = {}): Json {
  const record = JSON.parse(sample);
  return {
    ...record,
    uid: `uid-of-${name}`,
    cluster: { server: world.api.access.server },
    object: { ...record.object, namespace: world.namespace, name },
    ids: { ...record.ids, instance_id: `id-of-${name}` },
    ...changes,
  };
}

export function storeRecord(world: World, uid: string, text: string): Promise<Json> {
  const metadata = { name: `record-${uid}`, labels: { "kubectl-svcat/ledger": "record" } };
  return world.api.create(
    "configMap",
    { metadata, data: { "record.json": text } },
    { namespace: "svcat-ledger" },
  );
}

export function storeRecordLocally(world: World, uid: string, text: string): string {
  return world.file(`state/kubectl-svcat/ledger/${uid}.json`, text);
}

/** As a developer could with kubectl. */
export function submitRecord(world: World, record: Json, metadata: Json = {}): Promise<Json> {
  return world.api.create(SUBMITTED_RECORD, {
    metadata: { generateName: "by-hand-", ...metadata },
    record: JSON.stringify(record),
  });
}
