/** One document of a YAML stream, as it was written. The pieces of a stream, joined, are the stream. */
export interface Piece {
  /** What comes before its content: `---` lines, comments and blank lines. */
  head: string;
  body: string;
  linesBefore: number;
}

const lineBreak = /\r\n?|\n/g;
const separator = /^---(?:\s|$)/;
const noContent = /^(?:---(?=\s|$))?\s*(?:#|$)/;

/** Splits where kubectl and Helm do, at each line that starts with `---`, and reads nothing else. */
export function splitStream(text: string): Piece[] {
  const pieces: Piece[] = [];
  let start = 0;
  let bodyStart: number | undefined;
  let linesBefore = 0;
  const close = (end: number): void => {
    pieces.push({
      head: text.slice(start, bodyStart ?? end),
      body: text.slice(bodyStart ?? end, end),
      linesBefore,
    });
    start = end;
    bodyStart = undefined;
  };
  for (let at = 0, line = 0; at < text.length; line++) {
    lineBreak.lastIndex = at;
    const end = lineBreak.test(text) ? lineBreak.lastIndex : text.length;
    if (bodyStart !== undefined && separator.test(text.slice(at, Math.min(end, at + 4)))) close(at);
    if (bodyStart === undefined && !noContent.test(text.slice(at, end))) {
      bodyStart = at;
      linesBefore = line;
    }
    at = end;
  }
  close(text.length);
  return pieces;
}
