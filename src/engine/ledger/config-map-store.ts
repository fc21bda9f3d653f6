import { objectAt } from "../../base/values.ts";
import type { Cluster } from "../../k8s/cluster.ts";
import { isStatusError } from "../../k8s/errors.ts";
import {
  coreKinds,
  type KubeObject,
  nameOf,
  type ObjectRef,
  resourceVersionOf,
  uidOf,
} from "../../k8s/objects.ts";
import { readRecord, writeRecord } from "./format.ts";
import type { LedgerRecord } from "./record.ts";
import type { RecordStore, StoredRecord } from "./record-store.ts";

const recordLabel = "kubectl-svcat/ledger";
const labels = { [recordLabel]: "record" };
const dataKey = "record.json";
const prefix = "record-";

/** One ConfigMap for each record, in a namespace of their own: the object's may be terminating. */
export function configMapStore(cluster: Cluster, namespace: string): RecordStore {
  const refFor = (uid: string): ObjectRef => ({ kind: coreKinds.configMap, namespace, name: prefix + uid });
  let namespaceCreation: Promise<unknown> | undefined;

  const toStoredRecord = (configMap: KubeObject, written?: LedgerRecord): StoredRecord => {
    const text = objectAt(configMap, "data")?.[dataKey];
    return {
      ...(written ? { record: written } : readRecord(typeof text === "string" ? text : "")),
      origin: "ConfigMap",
      place: `ConfigMap ${namespace}/${nameOf(configMap)}`,
      name: nameOf(configMap),
      uid: nameOf(configMap).startsWith(prefix) ? nameOf(configMap).slice(prefix.length) : "",
      version: `${uidOf(configMap)} ${resourceVersionOf(configMap)}`,
    };
  };

  const create = (record: LedgerRecord): Promise<KubeObject> =>
    cluster.create(coreKinds.configMap, {
      metadata: { name: prefix + record.uid, namespace, labels },
      data: { [dataKey]: writeRecord(record) },
    });

  const createNamespace = async (): Promise<void> => {
    try {
      await cluster.create(coreKinds.namespace, { metadata: { name: namespace } });
    } catch (error) {
      if (isStatusError(error, "already-exists")) return;
      if (!isStatusError(error, "forbidden")) namespaceCreation = undefined;
      throw error;
    }
  };

  const createWithNamespace = async (record: LedgerRecord): Promise<KubeObject> => {
    try {
      return await create(record);
    } catch (error) {
      if (!isStatusError(error, "namespace-missing")) throw error;
      namespaceCreation ??= createNamespace();
      await namespaceCreation;
      return create(record);
    }
  };

  const unlessRaced = async (
    write: Promise<KubeObject>,
    record: LedgerRecord,
  ): Promise<StoredRecord | undefined> => {
    try {
      return toStoredRecord(await write, record);
    } catch (error) {
      if (isStatusError(error, "already-exists", "conflict", "not-found")) return undefined;
      throw error;
    }
  };

  return {
    place: `namespace ${namespace}`,
    all: () =>
      cluster.collect(coreKinds.configMap, { namespace, labelSelector: recordLabel }, toStoredRecord),
    read: async (uid) => {
      const configMap = await cluster.get(refFor(uid));
      return configMap && toStoredRecord(configMap);
    },
    add: (record) => unlessRaced(createWithNamespace(record), record),
    replace: (old, record) => {
      const [, resourceVersion] = old.version.split(" ");
      const patch = { metadata: { resourceVersion, labels }, data: { [dataKey]: writeRecord(record) } };
      return unlessRaced(cluster.patch(refFor(old.uid), patch), record);
    },
    remove: async (stored) => {
      const [uid = "", resourceVersion] = stored.version.split(" ");
      try {
        await cluster.delete(refFor(stored.uid), { uid, resourceVersion });
        return true;
      } catch (error) {
        if (isStatusError(error, "conflict")) return false;
        throw error;
      }
    },
    setAside: async ({ name, version }) => {
      const [, resourceVersion] = version.split(" ");
      await cluster.patch(
        { kind: coreKinds.configMap, namespace, name },
        { metadata: { resourceVersion, labels: { [recordLabel]: null } } },
      );
    },
  };
}
