import { UsageError } from "./errors.ts";

const field = /"((?:[^"]|"")*)"(?=,|$)|(?!")[^,]*/y;

/** One line of comma-separated values, where `"a,b"` is one value. Undefined when a quote is misplaced. */
export function splitCsv(line: string): string[] | undefined {
  if (line === "") return [];
  const values: string[] = [];
  for (let start = 0; start <= line.length; start = field.lastIndex + 1) {
    field.lastIndex = start;
    const match = field.exec(line);
    if (match === null) return undefined;
    values.push(match[1]?.replaceAll('""', '"') ?? match[0]);
  }
  return values;
}

/** The value is left out of the message: it may be a password. */
export function refuseMisplacedQuote(flag: string): never {
  throw new UsageError(`a value of ${flag} has a misplaced double quote`, {
    advice: [{ say: 'Quote a whole item, and double each quote inside it: "a=1,2","b=""x"""' }],
  });
}
