import { formatSize, kibibyte, mebibyte } from "../../base/text-file.ts";
import { isObject, numberAt, objectAt, objectsAt, textAt, tryParseJson, valueAt } from "../../base/values.ts";
import { isCost } from "../../catalog/costs.ts";
import { isNamespaceName, isObjectName } from "../../k8s/names.ts";
import { formatVersion, type LedgerRecord } from "./record.ts";

/** With indentation, as `-o json` prints it and as some files hold it. */
export const largestRecord = 64 * mebibyte;
/** Well below the depth at which printing YAML overflows the stack. */
const deepestRecord = 256;
/** Past this nobody reads it by eye, and indentation could keep it out of a ConfigMap. */
const largestIndented = 64 * kibibyte;

export interface Unreadable {
  problem: string;
  /** It is not damaged: a later release wrote it. */
  isNewer?: boolean;
}

export type ParsedRecord = { record: LedgerRecord } | Unreadable;

const requiredTexts = [
  "uid",
  "at",
  "by",
  "operator",
  "cluster.server",
  "object.apiVersion",
  "object.kind",
  "object.noun",
  "object.name",
];
const optionalTexts = [
  "reason",
  "lastError",
  "className",
  "planName",
  "cluster.context",
  "cluster.id",
  "object.namespace",
  "broker.name",
  "broker.url",
];

/** Fields that this release does not know are kept, so that closing a record loses nothing. */
export function readRecord(text: string): ParsedRecord {
  const stored = tryParseJson(text);
  return whyUnreadable(stored) ?? { record: stored as unknown as LedgerRecord };
}

/** The one test of a record, for what is about to be written as for what is read. */
export function whyUnreadable(stored: unknown): Unreadable | undefined {
  if (!isObject(stored)) return { problem: "it is not a JSON object" };
  const version = numberAt(stored, "version") ?? 0;
  if (version > formatVersion) {
    return { problem: `it has format version ${version}; upgrade kubectl svcat to read it`, isNewer: true };
  }
  const ids = objectAt(stored, "ids");
  const namespace = valueAt(stored, "object.namespace");
  const checks: [string, boolean][] = [
    ["version", version === formatVersion],
    ...requiredTexts.map((path): [string, boolean] => [path, textAt(stored, path) !== undefined]),
    ...optionalTexts.map((path): [string, boolean] => [
      path,
      ["string", "undefined"].includes(typeof valueAt(stored, path)),
    ]),
    ["uid", isPlainUid(textAt(stored, "uid") ?? "")],
    ["object.name", isObjectName(textAt(stored, "object.name") ?? "")],
    ["object.namespace", typeof namespace !== "string" || isNamespaceName(namespace)],
    [
      "move",
      stored.move === undefined ||
        (isNamespaceName(textAt(stored, "move.namespace") ?? "") &&
          isPlainUid(textAt(stored, "move.instance") ?? "")),
    ],
    ["revision", Number.isSafeInteger(stored.revision)],
    ["action", stored.action === "abandoned" || stored.action === "retained"],
    ["ids", ids !== undefined && Object.values(ids).every((id) => typeof id === "string")],
    [
      "costs",
      Array.isArray(stored.costs) && objectsAt(stored, "costs").filter(isCost).length === stored.costs.length,
    ],
    ["broker", stored.broker === undefined || isObject(stored.broker)],
    ["parts", stored.parts === undefined || Array.isArray(stored.parts)],
    ["manifest", isObject(stored.manifest)],
    ["closed", stored.closed === undefined || ["at", "by", "how"].every((key) => textAt(stored.closed, key))],
  ];
  const wrong = checks.find(([, passes]) => !passes);
  if (wrong) return damagedField(wrong[0]);
  const { depth, size } = measure(stored);
  if (depth > deepestRecord) return { problem: `it nests deeper than the limit of ${deepestRecord} levels` };
  if (size > largestRecord) return { problem: `it is larger than the limit of ${formatSize(largestRecord)}` };
  return undefined;
}

export function damagedField(path: string): Unreadable {
  return { problem: `its field "${path}" is missing or damaged` };
}

/** Its depth, and roughly its size when indented. It goes level by level, since recursion is what depth breaks. */
function measure(root: unknown): { depth: number; size: number } {
  let [depth, size] = [0, 0];
  for (let level = [root]; level.length > 0; depth++) {
    const next: unknown[] = [];
    for (const value of level) {
      size += 2 * depth + (typeof value === "string" ? value.length : 1);
      if (typeof value !== "object" || value === null) continue;
      size += 2 * depth;
      for (const child of Object.values(value)) next.push(child);
    }
    level = next;
  }
  return { depth, size };
}

/** A UID becomes a file name and an object name, so it may hold nothing else. */
export function isPlainUid(uid: string): boolean {
  return /^[a-z0-9]([a-z0-9-]{0,98}[a-z0-9])?$/.test(uid);
}

export function writeRecord(record: LedgerRecord): string {
  return `${JSON.stringify(record, undefined, measure(record).size > largestIndented ? 0 : 2)}\n`;
}
