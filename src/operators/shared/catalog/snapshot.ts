// A broker's catalog as `sync broker` publishes it: gzipped JSON, in one ConfigMap and as many parts as it needs.
// Clusters keep these keys, so every later release must read them.

import { Failure } from "../../../base/errors.ts";
import { largestJson, limitPassedBy, measureJson } from "../../../base/json-limits.ts";
import { memoize } from "../../../base/memoize.ts";
import { formatSize } from "../../../base/text-file.ts";
import { type JsonObject, objectsAt, textAt, tryParseJson, valueAt } from "../../../base/values.ts";
import type { Broker } from "../../../catalog/entries.ts";
import { type OfferedClass, readOfferedClass } from "../../../catalog/offered.ts";
import { catalogNamespace } from "../../../catalog/stored-defaults.ts";
import { unlessForbidden } from "../../../k8s/errors.ts";
import { annotationOf, coreKinds, type KubeObject, labelOf, nameOf } from "../../../k8s/objects.ts";
import type { ReadSession } from "../../interface/reader.ts";
import { listInAnnotation } from "../objects.ts";

export const snapshotLabels = {
  operator: "kubectl-svcat/catalog",
  /** The broker's namespace, or `everyNamespace`. */
  serves: "kubectl-svcat/serves",
  /** The name of the first ConfigMap, on it and on its parts. */
  snapshot: "kubectl-svcat/snapshot",
} as const;

export const snapshotKeys = {
  broker: "kubectl-svcat/broker",
  onRequest: "kubectl-svcat/on-request",
  url: "kubectl-svcat/url",
  syncedAt: "kubectl-svcat/synced-at",
  /** A JSON list of the ConfigMaps whose bytes follow those of the first. */
  parts: "kubectl-svcat/parts",
  /** On a part: the version of the first ConfigMap that it was written to replace. */
  replaces: "kubectl-svcat/replaces",
} as const;

/** No namespace can have this name. */
export const everyNamespace = "all.namespaces";
export const mostParts = 40;
const mostEntries = 50_000;

export interface Snapshot extends Broker {
  url: string | undefined;
  syncedAt: number;
  /** The first ConfigMap. */
  head: KubeObject;
  /** Throws a `Failure` if it is damaged. */
  open(): Promise<OfferedClass[]>;
}

/**
 * Those that serve one namespace (undefined: any). One list shows the ConfigMaps as they were at one moment,
 * so each snapshot is whole. A user who may not read them has none.
 */
export async function listSnapshots(
  { cluster }: ReadSession,
  operator: string,
  serves: string | undefined,
): Promise<Snapshot[]> {
  const terms = [`${snapshotLabels.operator}=${operator}`, serves && `${snapshotLabels.serves}=${serves}`];
  const query = { namespace: catalogNamespace, labelSelector: terms.filter(Boolean).join() };
  return snapshotsIn(await unlessForbidden(cluster.list(coreKinds.configMap, query), []));
}

export function snapshotsIn(configMaps: KubeObject[]): Snapshot[] {
  const byName = new Map(configMaps.map((each) => [nameOf(each), each]));
  return configMaps.flatMap((head): Snapshot[] => {
    const name = annotationOf(head, snapshotKeys.broker);
    if (name === undefined) return [];
    const serves = labelOf(head, snapshotLabels.serves);
    return [
      {
        name,
        namespace: serves === everyNamespace ? undefined : serves,
        isOnRequest: annotationOf(head, snapshotKeys.onRequest) === "true",
        url: annotationOf(head, snapshotKeys.url),
        syncedAt: syncedAtOf(head),
        head,
        open: memoize(() => decode(name, [head, ...partsOf(head).map((part) => byName.get(part))])),
      },
    ];
  });
}

export function syncedAtOf(head: KubeObject): number {
  return Date.parse(annotationOf(head, snapshotKeys.syncedAt) ?? "") || 0;
}

export function partsOf(head: KubeObject): string[] {
  return listInAnnotation(head, snapshotKeys.parts);
}

export class DamagedSnapshot extends Failure {}

/** gzip's checksum catches a part that is missing or changed. */
async function decode(broker: string, pieces: (KubeObject | undefined)[]): Promise<OfferedClass[]> {
  const unusable = (problem = "is damaged"): DamagedSnapshot =>
    new DamagedSnapshot(`the published catalog of broker ${broker} ${problem}`);
  if (pieces.length > mostParts) throw unusable(`has more than the limit of ${mostParts} parts`);
  const { gunzipSync } = await import("node:zlib");
  const bytes = Buffer.concat(
    pieces.map((each) => Buffer.from(textAt(each, "binaryData.catalog") ?? "", "base64")),
  );
  let text: Buffer;
  try {
    text = gunzipSync(bytes, { maxOutputLength: largestJson });
  } catch (error) {
    const isTooLarge = (error as NodeJS.ErrnoException).code === "ERR_BUFFER_TOO_LARGE";
    throw isTooLarge ? unusable(`is larger than the limit of ${formatSize(largestJson)}`) : unusable();
  }
  const passed = limitPassedBy(measureJson(text));
  if (passed) throw unusable(passed);
  const document = tryParseJson(text.toString());
  if (!Array.isArray(valueAt(document, "classes"))) throw unusable();
  const classes = objectsAt(document, "classes");
  const excess = tooManyEntries(classes);
  if (excess) throw unusable(excess);
  return classes.map(readOfferedClass);
}

export function tooManyEntries(classes: JsonObject[]): string | undefined {
  const entries = classes.reduce((sum, each) => sum + 1 + objectsAt(each, "plans").length, 0);
  return entries > mostEntries ? `has more than the limit of ${mostEntries} classes and plans` : undefined;
}
