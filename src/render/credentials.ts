import { Failure } from "../base/errors.ts";
import { compareText } from "../base/words.ts";
import { renderJson } from "./data.ts";
import { hasUnsafeCharacters, octalBytes, replaceUnsafe, singleQuoted } from "./escape.ts";
import { variableNames } from "./variable-names.ts";

export const credentialFormats = ["env", "dotenv", "json"] as const;
export type CredentialFormat = (typeof credentialFormats)[number];

/** A value that none of the formats can carry. */
export class BinaryValue extends Failure {}

/** A Secret's values, exactly, or a refusal that names the key and never the value. */
export function renderCredentials(data: Record<string, Uint8Array>, format: CredentialFormat): string {
  const entries = Object.entries(data).sort(([a], [b]) => compareText(a, b));
  if (format === "json") {
    return renderJson(
      Object.fromEntries(entries.map(([key, bytes]) => [key, requireText(key, bytes, format)])),
    );
  }
  const names = variableNames(entries.map(([key]) => key));
  return entries
    .map(([key, bytes]) => {
      if (bytes.includes(0))
        throw cannotCarry(key, "holds a NUL byte, which no variable can", format, "kubectl");
      return format === "env"
        ? `export ${names.get(key)}=${shellValue(bytes)}\n`
        : `${names.get(key)}=${dotenvValue(key, bytes)}\n`;
    })
    .join("");
}

/** For any POSIX shell. What a terminal would obey is left for `printf` to produce. */
function shellValue(bytes: Uint8Array): string {
  const byPrintf = (raw: Uint8Array | string): string => `'"$(printf '${octalBytes(raw)}')"'`;
  const text = textOf(bytes);
  if (text === undefined) {
    const quoted = singleQuoted(Buffer.from(bytes).toString("latin1"));
    return quoted.replace(/[^\n -~]+/g, (run) => byPrintf(Buffer.from(run, "latin1")));
  }
  return replaceUnsafe(singleQuoted(text), (character) =>
    character === "\n" ? character : byPrintf(character),
  );
}

/** Readers of .env files agree on no escape, so only quoting that needs none is used. */
function dotenvValue(key: string, bytes: Uint8Array): string {
  const text = requireText(key, bytes, "dotenv");
  if (hasUnsafeCharacters(text.replace(/[\n\t]/g, "")))
    throw cannotCarry(key, "holds a control character", "dotenv");
  if (!text.includes("'") && !text.endsWith("\\")) return `'${text}'`;
  if (!/["$`\\]/.test(text)) return `"${text}"`;
  throw cannotCarry(key, "mixes quotes or backslashes in a way that .env readers disagree on", "dotenv");
}

function requireText(key: string, bytes: Uint8Array, format: CredentialFormat): string {
  const text = textOf(bytes);
  if (text === undefined)
    throw cannotCarry(key, "is not UTF-8 text", format, bytes.includes(0) ? "kubectl" : "env");
  return text;
}

function textOf(bytes: Uint8Array): string | undefined {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

function cannotCarry(
  key: string,
  problem: string,
  format: string,
  instead: "env" | "kubectl" = "env",
): Failure {
  const message = `-o ${format} cannot carry the value of "${key}": it ${problem}`;
  return instead === "env"
    ? new Failure(message, { advice: [{ say: "-o env can carry it." }] })
    : new BinaryValue(message);
}
