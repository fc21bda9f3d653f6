import { Failure } from "../../base/errors.ts";
import { decodeText, mebibyte, readTextFile } from "../../base/text-file.ts";

/**
 * A certificate or key as the base64 data that client-node takes. Left to read the file itself, it would
 * accept any size, and pass UTF-16 or a file that is no PEM on to OpenSSL.
 */
export async function pemData(what: string, file?: string, data?: string): Promise<string | undefined> {
  if (!file && !data) return undefined;
  if (file && data) {
    throw new Failure(`the kubeconfig gives the ${what} both as a file and as data`, {
      advice: [{ say: "Keep one of them." }],
    });
  }
  const subject = `the ${what} ${file ?? "in the kubeconfig"}`;
  const text = file
    ? await readTextFile(file, { what, limit: 4 * mebibyte })
    : await decodeText(Buffer.from(data ?? "", "base64"), subject);
  if (text.includes("-----BEGIN ")) return Buffer.from(text).toString("base64");
  throw new Failure(`${subject} is not in PEM format`, {
    advice: [{ say: 'It should have a line that starts with "-----BEGIN".' }],
  });
}
