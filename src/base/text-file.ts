import { isUtf8 } from "node:buffer";
import { createReadStream, readFileSync, statSync } from "node:fs";
import { Failure, messageOf } from "./errors.ts";

export const kibibyte = 1024;
export const mebibyte = 1024 * kibibyte;

export interface Expectation {
  /** What the file is to the user, with no article: "kubeconfig", "parameters file". */
  what: string;
  /** In bytes. */
  limit: number;
}

/** The file is not there. Some callers skip such a file, and no other. */
export class MissingFile extends Failure {}

export function formatSize(bytes: number): string {
  if (bytes % mebibyte === 0) return `${bytes / mebibyte} MiB`;
  return bytes % kibibyte === 0 ? `${bytes / kibibyte} KiB` : `${bytes} bytes`;
}

/** UTF-8, or UTF-16 with a byte order mark. A replaced byte could be part of a password, so that is refused. */
export async function decodeText(bytes: Uint8Array, subject = "the input"): Promise<string> {
  const { legacyHookDecode } = await import("@exodus/bytes/encoding-lite.js");
  const text = legacyHookDecode(bytes);
  if (!text.includes("\0") && (isUtf8(bytes) || !text.includes("\ufffd"))) return text;
  throw new Failure(`${subject} is not UTF-8 text, or UTF-16 with a byte order mark`, {
    advice: [{ say: "Save it as UTF-8." }],
  });
}

export async function readTextFile(path: string, expectation: Expectation): Promise<string> {
  return decodeText(await readBytes(path, expectation), `the ${expectation.what} ${path}`);
}

/** Reads a stream, such as standard input, to its end. */
export async function readTextStream(
  stream: AsyncIterable<Uint8Array | string>,
  { what, limit }: Expectation,
): Promise<string> {
  return decodeText(await drain(stream, `the ${what}`, limit), `the ${what}`);
}

async function readBytes(path: string, { what, limit }: Expectation): Promise<Uint8Array> {
  const subject = `the ${what} ${path}`;
  try {
    const stats = statSync(path);
    if (stats.isDirectory()) {
      throw new Failure(`${subject} is a directory`, { advice: [{ say: "Give the path of a file." }] });
    }
    // A pipe or a device has no size, and may never end.
    if (!stats.isFile()) return await drain(createReadStream(path), subject, limit);
    if (stats.size > limit) throw tooLarge(subject, limit);
    return readFileSync(path);
  } catch (error) {
    throw error instanceof Failure ? error : unreadable(subject, error);
  }
}

async function drain(
  stream: AsyncIterable<Uint8Array | string>,
  subject: string,
  limit: number,
): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of stream) {
    const bytes = typeof chunk === "string" ? Buffer.from(chunk) : chunk;
    size += bytes.length;
    if (size > limit) throw tooLarge(subject, limit);
    chunks.push(bytes);
  }
  return Buffer.concat(chunks);
}

function tooLarge(subject: string, limit: number): Failure {
  return new Failure(`${subject} is larger than the limit of ${formatSize(limit)}`, {
    advice: [{ say: "Check that it is the input you meant." }],
  });
}

function unreadable(subject: string, cause: unknown): Failure {
  const { code } = cause as NodeJS.ErrnoException;
  if (code === "ENOENT" || code === "ENOTDIR") {
    return new MissingFile(`${subject} does not exist`, { advice: [{ say: "Check the path." }], cause });
  }
  if (code === "EACCES" || code === "EPERM") {
    return new Failure(`${subject} may not be read by this user`, {
      advice: [{ say: "Check its owner and permissions." }],
      cause,
    });
  }
  return new Failure(`${subject} cannot be read: ${messageOf(cause)}`, { cause });
}
