// Writes a snapshot. The parts come first, under new names, and one guarded write then switches readers to them.

import { createHash, randomBytes } from "node:crypto";
import { gzipSync } from "node:zlib";
import { Failure } from "../../../base/errors.ts";
import { limitPassedBy, measureJson } from "../../../base/json-limits.ts";
import { formatSize, kibibyte } from "../../../base/text-file.ts";
import { type JsonObject, withoutBlanks } from "../../../base/values.ts";
import type { Broker } from "../../../catalog/entries.ts";
import type { OfferedClass } from "../../../catalog/offered.ts";
import { catalogNamespace } from "../../../catalog/stored-defaults.ts";
import {
  annotationOf,
  coreKinds,
  type KubeObject,
  nameOf,
  type ObjectRef,
  resourceVersionOf,
} from "../../../k8s/objects.ts";
import { setAnnotations, unchanged } from "../../../k8s/patch.ts";
import type { ReadSession } from "../../interface/reader.ts";
import { deleteStep, done, type Procedure, patchStep, type Step } from "../../interface/steps.ts";
import {
  everyNamespace,
  mostParts,
  partsOf,
  type Snapshot,
  snapshotKeys,
  snapshotLabels,
  snapshotsIn,
  syncedAtOf,
  tooManyEntries,
} from "./snapshot.ts";

/** A ConfigMap holds 1 MiB, and a request carries it as base64. */
const partSize = 700 * kibibyte;
const kind = coreKinds.configMap;

export function snapshotRef(operator: string, { name, namespace = "" }: Broker): ObjectRef {
  const hash = createHash("sha256").update(`${namespace}/${name}`).digest("hex").slice(0, 10);
  const readable = `${operator}-${name}`.replace(/[^a-z0-9]+/g, "-").slice(0, 50);
  return { kind, namespace: catalogNamespace, name: `${readable}-${hash}` };
}

function listPieces({ cluster }: ReadSession, ref: ObjectRef, metadataOnly: boolean): Promise<KubeObject[]> {
  const labelSelector = `${snapshotLabels.snapshot}=${ref.name}`;
  return cluster.list(kind, { namespace: catalogNamespace, labelSelector, metadataOnly });
}

export async function readSnapshot(session: ReadSession, ref: ObjectRef): Promise<Snapshot | undefined> {
  return snapshotsIn(await listPieces(session, ref, false))[0];
}

export interface Publication {
  operator: string;
  broker: Broker;
  url: string | undefined;
  classes: OfferedClass[];
  syncedAt: number;
  earlier: Snapshot | undefined;
  /** The earlier snapshot has these very classes, so only its date is written. */
  isUnchanged: boolean;
}

/** About the first ConfigMap. */
export function publishing(session: ReadSession, publication: Publication): Procedure {
  const { operator, broker, url, syncedAt, earlier, isUnchanged } = publication;
  const ref = snapshotRef(operator, broker);
  const [first = "", ...rest] = encode(publication);
  const run = randomBytes(4).toString("hex");
  const labels = {
    [snapshotLabels.operator]: operator,
    [snapshotLabels.serves]: broker.namespace ?? everyNamespace,
    [snapshotLabels.snapshot]: ref.name,
  };
  const facts = {
    [snapshotKeys.broker]: broker.name,
    [snapshotKeys.onRequest]: broker.isOnRequest ? "true" : undefined,
    [snapshotKeys.url]: url,
    [snapshotKeys.syncedAt]: new Date(syncedAt).toISOString(),
  };
  const create = (name: string, annotations: JsonObject, catalog: string): Step => {
    const metadata = { name, namespace: catalogNamespace, labels, annotations };
    const object = { apiVersion: "v1", kind: kind.kind, metadata, binaryData: { catalog } };
    return { action: "create", does: "publish the catalog", kind, object };
  };

  return async (head) => {
    const version = head ? resourceVersionOf(head) : "none";
    const isAsRead = version === (earlier ? resourceVersionOf(earlier.head) : "none");
    const pieces = await listPieces(session, ref, true);
    // It is ours, or that of a run which asked the platform later.
    if (head && !isAsRead && syncedAtOf(head) >= syncedAt) return removeUnusedPart(pieces, ref);
    if (head && isAsRead && isUnchanged)
      return patchStep(kind, head, "date the catalog", [...unchanged(head), ...setAnnotations(head, facts)]);

    const parts = rest.map((_, index) => `${ref.name}-${run}-${version}-${index + 1}`);
    const present = new Set(pieces.map(nameOf));
    const missing = parts.findIndex((name) => !present.has(name));
    if (missing >= 0)
      return create(parts[missing] ?? "", { [snapshotKeys.replaces]: version }, rest[missing] ?? "");
    const annotations = { ...facts, [snapshotKeys.parts]: JSON.stringify(parts) };
    if (head === undefined) return create(ref.name, withoutBlanks(annotations), first);
    return patchStep(kind, head, "publish the catalog", [
      ...unchanged(head),
      ...setAnnotations(head, annotations),
      { op: "add", path: "/metadata/labels", value: labels },
      { op: "add", path: "/binaryData", value: { catalog: first } },
    ]);
  };
}

/** A part can come into use only in place of the version that it was written for, which never returns. */
function removeUnusedPart(pieces: KubeObject[], ref: ObjectRef): Step {
  const head = pieces.find((piece) => nameOf(piece) === ref.name);
  if (head === undefined) return done;
  const unused = pieces.find(
    (piece) =>
      piece !== head &&
      !partsOf(head).includes(nameOf(piece)) &&
      annotationOf(piece, snapshotKeys.replaces) !== resourceVersionOf(head),
  );
  return unused ? deleteStep(kind, unused) : done;
}

function encode({ broker, classes }: Publication): string[] {
  const text = Buffer.from(JSON.stringify({ classes }));
  const refusal = (problem: string): Failure =>
    new Failure(`the catalog of broker ${broker.name} ${problem}`, {
      advice: [{ say: "Have the platform show fewer plans to these credentials." }],
    });
  // Readers would refuse it.
  const passed = limitPassedBy(measureJson(text)) ?? tooManyEntries(classes);
  if (passed) throw refusal(passed);
  const bytes = gzipSync(text);
  if (bytes.length > mostParts * partSize)
    throw refusal(`is larger than the limit of ${formatSize(mostParts * partSize)} compressed`);
  return Array.from({ length: Math.ceil(bytes.length / partSize) }, (_, index) =>
    bytes.subarray(index * partSize, (index + 1) * partSize).toString("base64"),
  );
}
