/** "1 plan", "2 plans". */
export function count(amount: number, noun: string): string {
  return `${amount} ${amount === 1 ? noun : pluralOf(noun)}`;
}

function pluralOf(noun: string): string {
  if (/[^aeiou]y$/.test(noun)) return `${noun.slice(0, -1)}ies`;
  return noun.endsWith("s") ? `${noun}es` : `${noun}s`;
}

/** "a", "a and b", "a, b and c". */
export function listOf(words: readonly string[], conjunction: "and" | "or" = "and"): string {
  if (words.length < 2) return words.join("");
  return `${words.slice(0, -1).join(", ")} ${conjunction} ${words.at(-1)}`;
}

const mostNamed = 5;

/** Like `listOf`, but a long list ends in a count. */
export function briefListOf(words: string[]): string {
  const rest = words.length - mostNamed;
  return listOf(rest > 0 ? [...words.slice(0, mostNamed), `${rest} more`] : words);
}

/** Enough of a text to recognise it by in a message. */
export function excerpt(text: string, length = 60): string {
  return text.length > length ? `${text.slice(0, length)}…` : text;
}

const longestList = 20;

export function shortList(lines: string[]): string[] {
  if (lines.length <= longestList) return lines;
  return [...lines.slice(0, longestList), `and ${lines.length - longestList} more`];
}

/** By code unit, so that the order is the same in every locale. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}
