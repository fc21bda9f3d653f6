import { Failure } from "../base/errors.ts";
import { decodeText, mebibyte, readTextFile } from "../base/text-file.ts";
import type { Section } from "./kubeconfig-section.ts";

/** A certificate or key, in a file or in the kubeconfig itself. */
export type PemSource = { path: string } | { data: Uint8Array };

/** A kubeconfig gives a path under `key`, or the content under `key-data`. A flag's path beats both. */
export function pemSource(section: Section, key: string, flag?: string): PemSource | undefined {
  if (flag) return { path: flag };
  const path = section.path(key);
  const data = section.base64(`${key}-data`);
  if (path && data) throw section.fault(`${key} and ${key}-data are both given`);
  return path ? { path } : data && { data };
}

export async function readPem(source: PemSource, what: string): Promise<string> {
  const subject = `the ${what} ${"path" in source ? source.path : "in the kubeconfig"}`;
  const text =
    "path" in source
      ? await readTextFile(source.path, { what, limit: 4 * mebibyte })
      : decodeText(source.data, subject);
  if (text.includes("-----BEGIN ")) return text;
  throw new Failure(`${subject} is not in PEM format`, {
    advice: [{ say: 'It should have a line that starts with "-----BEGIN".' }],
  });
}
