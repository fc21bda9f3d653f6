import { kubectl } from "../../../base/advice.ts";
import { Failure } from "../../../base/errors.ts";
import { isObject, type JsonObject, objectsAt, textAt, tryParseJson } from "../../../base/values.ts";
import { parseJson } from "../../../catalog/documents.ts";
import { formatSecretKey, type SecretKey } from "../../../catalog/parameters/input.ts";
import { entryAt } from "../../../catalog/parameters/merge.ts";
import { unlessForbidden } from "../../../k8s/errors.ts";
import { coreKinds, type KubeObject } from "../../../k8s/objects.ts";
import type { ReadSession } from "../../interface/reader.ts";

/** The parameters that Secrets hold. The values are for the schema's eyes only: never print one. */
export interface Supplied {
  values: JsonObject;
  /** For each name, the Secret that gives it. */
  sources: Map<string, string>;
  /** False when a Secret could not be read. */
  isComplete: boolean;
}

/** Secrets that are about to be applied, by name. They count instead of the cluster's. */
export type PendingSecrets = Map<string, KubeObject>;

export function givenTwice(name: string, one: string, other: string | undefined): Failure {
  return new Failure(`the parameter ${name} is given by both ${one} and ${other}`, {
    advice: [{ say: "The operator refuses that, so give it in one place." }],
  });
}

export function secretKeysOf(object: KubeObject): SecretKey[] {
  return objectsAt(object, "spec.parametersFrom").flatMap((source) => {
    const name = textAt(source, "secretKeyRef.name");
    const key = textAt(source, "secretKeyRef.key");
    return name === undefined || key === undefined ? [] : [{ name, key }];
  });
}

export async function readSupplied(
  secrets: SecretKey[],
  namespace: string,
  session: ReadSession,
  pending?: PendingSecrets,
): Promise<Supplied> {
  const supplied: Supplied = { values: {}, sources: new Map(), isComplete: true };
  for (const secret of secrets) {
    const from = `Secret ${formatSecretKey(secret)}`;
    const text = await readKey(secret, namespace, session, pending);
    if (text === undefined) {
      supplied.isComplete = false;
      continue;
    }
    const values = parseSecret(text, from);
    for (const name of Object.keys(values)) {
      const other = supplied.sources.get(name);
      if (other !== undefined) throw givenTwice(name, other, from);
      supplied.sources.set(name, from);
    }
    supplied.values = { ...supplied.values, ...values };
  }
  return supplied;
}

async function readKey(
  { name, key }: SecretKey,
  namespace: string,
  { cluster, reporter }: ReadSession,
  pending: PendingSecrets | undefined,
): Promise<string | undefined> {
  const unknown = "so its parameters are not checked, and do not replace defaults";
  const ref = { kind: coreKinds.secret, namespace, name };
  const secret = pending?.get(name) ?? (await unlessForbidden(cluster.get(ref), "forbidden"));
  if (secret === "forbidden") {
    reporter.warn(`you may not read the Secret ${name}, ${unknown}`);
    return undefined;
  }
  const plain = entryAt(secret, ["stringData", key]);
  if (typeof plain === "string") return plain;
  const encoded = entryAt(secret, ["data", key]);
  if (typeof encoded === "string") return Buffer.from(encoded, "base64").toString();

  const cause = secret
    ? `the Secret ${name} has no key ${key}`
    : `namespace ${namespace} has no Secret ${name}`;
  reporter.warn(`${cause}, ${unknown}`, [
    { say: "The operator waits until it is there." },
    secret
      ? { say: "See its keys:", run: kubectl("describe", "secret", name, "-n", namespace) }
      : { say: "See which there are:", run: kubectl("get", "secrets", "-n", namespace) },
  ]);
  return undefined;
}

/** The refusals say less than the reader could, since its words would quote the Secret. */
function parseSecret(text: string, from: string): JsonObject {
  const values = tryParseJson(text);
  if (!isObject(values)) {
    throw new Failure(`${from} does not hold a JSON object`, {
      advice: [{ say: 'Store it like {"password": "…"}, in UTF-8 with no byte order mark or comments.' }],
    });
  }
  try {
    parseJson(text, { name: from });
  } catch {
    throw new Failure(`${from} would not reach the broker as it is written`, {
      advice: [{ say: "Look for a repeated key, a number of more than 15 digits, or more than 64 levels." }],
    });
  }
  return values;
}
