// Control characters, line separators, and the marks that reorder text.
const unsafeRanges = "\\x7f-\\x9f\\u061c\\u200e\\u200f\\u2028-\\u202e\\u2066-\\u2069\\ufeff\\ufffe\\uffff";
const unsafe = new RegExp(`[\\0-\\x1f${unsafeRanges}]`, "g");
const unsafeBeyondJson = new RegExp(`[${unsafeRanges}]`, "g");
const shortEscapes: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

export function hasUnsafeCharacters(text: string): boolean {
  return text.search(unsafe) !== -1;
}

export function replaceUnsafe(text: string, replacement: (character: string) => string): string {
  return text.replace(unsafe, replacement);
}

/** One line that a terminal shows and does not obey. */
export function escapeText(text: string): string {
  return text.replace(unsafe, (character) => {
    const code = character.charCodeAt(0);
    return shortEscapes[character] ?? (code < 0x80 ? `\\x${hex(code, 2)}` : `\\u${hex(code, 4)}`);
  });
}

/** Like `escapeText`, for text whose lines and tabs are meant. */
export function escapeBlock(text: string): string {
  return text.replace(/[^\n\t]+/g, escapeText);
}

/** For JSON or YAML that holds such characters only between double quotes, where an escape keeps the value. */
export function escapeQuoted(serialized: string): string {
  return serialized.replace(unsafeBeyondJson, (character) => `\\u${hex(character.charCodeAt(0), 4)}`);
}

/** One word, as bash, zsh or any POSIX.1-2024 shell reads it back. */
export function quoteForShell(word: string): string {
  if (/^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word)) return word;
  if (!hasUnsafeCharacters(word)) return singleQuoted(word);
  return `$'${word.replace(/['\\]/g, "\\$&").replace(unsafe, octalBytes)}'`;
}

export function singleQuoted(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** Three digits for each byte, as `printf` and `$'…'` read them. */
export function octalBytes(raw: string | Uint8Array): string {
  return [...Buffer.from(raw)].map((byte) => `\\${byte.toString(8).padStart(3, "0")}`).join("");
}

function hex(code: number, digits: number): string {
  return code.toString(16).padStart(digits, "0");
}
