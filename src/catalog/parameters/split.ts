// Where one `-p` holds several parameters, and where a comma belongs to a value.

import { splitCsv } from "../../base/csv.ts";

export interface Item {
  text: string;
  /** It holds a comma that neither quotes nor brackets account for, so only a schema can say what is meant. */
  hasBareComma?: boolean;
}

const quotedItem = /"((?:[^"]|"")*)"(?=,|$)/y;
const bracketStart = /[^,=]+=\s*(?=[[{])/y;

/** Whatever is a CSV line of `NAME=VALUE` items means that, as in Go svcat. Undefined when a quote is misplaced. */
export function splitItems(line: string): Item[] | undefined {
  const fields = splitCsv(line);
  if (fields?.every(isAssignment)) return fields.map((text) => ({ text }));
  return splitOutsideBrackets(line);
}

export function splitOutsideBrackets(line: string): Item[] | undefined {
  const items: Item[] = [];
  for (let start = 0, end = 0; start <= line.length; start = end + 1) {
    if (line[start] === '"') {
      const quoted = matchAt(quotedItem, line, start);
      if (quoted === null) return undefined;
      end = start + quoted[0].length;
      items.push({ text: (quoted[1] ?? "").replaceAll('""', '"') });
      continue;
    }
    const opening = matchAt(bracketStart, line, start);
    const closing = opening ? closingBracket(line, start + opening[0].length) : start;
    if (closing === undefined) return [...items, { text: line.slice(start), hasBareComma: true }];
    end = nextComma(line, closing);
    const text = line.slice(start, end);
    const previous = items.at(-1);
    if (previous === undefined || text.includes("=") || line[start - 2] === '"') items.push({ text });
    else Object.assign(previous, { text: `${previous.text},${text}`, hasBareComma: true });
  }
  return items;
}

export function isAssignment(text: string): boolean {
  return text.trimStart().indexOf("=") > 0;
}

function matchAt(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

function nextComma(line: string, from: number): number {
  const index = line.indexOf(",", from);
  return index < 0 ? line.length : index;
}

/** Closes the bracket at `from`. Whether valid JSON lies between the two is for its reader to say. */
function closingBracket(line: string, from: number): number | undefined {
  let depth = 0;
  let isInString = false;
  for (let index = from; index < line.length; index++) {
    const character = line.charAt(index);
    if (character === '"') isInString = !isInString;
    else if (isInString) index += Number(character === "\\");
    else if ("[{".includes(character)) depth++;
    else if ("]}".includes(character) && --depth === 0) return index;
  }
  return undefined;
}
