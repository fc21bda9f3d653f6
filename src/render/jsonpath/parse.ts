// kubectl's dialect of JSONPath, which is not that of RFC 9535.
import { UsageError } from "../../base/errors.ts";

export type Comparison = "==" | "!=" | "<" | "<=" | ">" | ">=";

export type Step =
  | { type: "field"; name: string }
  | { type: "children" }
  | { type: "descendants" }
  | { type: "index"; index: number }
  | { type: "slice"; start: number | undefined; end: number | undefined; stride: number }
  | { type: "union"; paths: Path[] }
  | { type: "filter"; left: Path; test?: { comparison: Comparison; right: Path } }
  | { type: "literal"; value: string | number | boolean };

export type Path = Step[];

export type Part =
  | { type: "text"; text: string }
  | { type: "path"; path: Path }
  | { type: "range"; path: Path; body: Template };

export type Template = Part[];

const longestSource = 4096;
const deepestNesting = 16;

const fieldName = /(?:\\.|[^\s.,[\]$@{}()<>=!\\])+/y;
const quoted = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'/y;
const escapes: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

class Scanner {
  private position = 0;

  constructor(readonly source: string) {
    if (source.length > longestSource) {
      throw new UsageError(`a JSONPath may have at most ${longestSource} characters`);
    }
  }

  get done(): boolean {
    return this.position === this.source.length;
  }

  /** The pattern must be sticky. */
  take(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.position;
    const text = pattern.exec(this.source)?.[0];
    this.position += text?.length ?? 0;
    return text;
  }

  expect(pattern: RegExp, what: string): string {
    return this.take(pattern) ?? this.fail(`expected ${what}`);
  }

  fail(problem: string): never {
    throw new UsageError(`invalid JSONPath: ${problem}`, {
      details: [this.source, `${" ".repeat(this.position)}^`],
      advice: [{ say: "Write it as for kubectl, such as {.items[*].metadata.name}." }],
    });
  }
}

/** Text with `{…}` expressions in it, as `-o jsonpath=` takes. */
export function parseTemplate(source: string): Template {
  const scanner = new Scanner(source);
  if (!source.includes("{")) scanner.fail("there is no {expression}");
  const template: Template = [];
  const open = [template];
  while (!scanner.done) {
    const parts = open.at(-1) ?? template;
    const text = scanner.take(/[^{]+/y);
    if (text !== undefined) {
      parts.push({ type: "text", text });
    } else if (scanner.take(/\{ *end *\}/y)) {
      if (open.pop() === template) scanner.fail("{end} has no {range}");
    } else {
      const isRange = scanner.expect(/\{ *(?:range\b)?/y, "{").endsWith("range");
      const path = readPath(scanner, 0);
      scanner.expect(/\}/y, "}");
      const body: Template = [];
      parts.push(isRange ? { type: "range", path, body } : (asText(path) ?? { type: "path", path }));
      if (isRange && open.push(body) > deepestNesting) scanner.fail("ranges are nested too deeply");
    }
  }
  return template;
}

/** One path, whose braces and first dot may be left out, as `--sort-by` and `custom-columns` take. */
export function parsePath(source: string): Path {
  const scanner = new Scanner(source.replace(/^\{(.*)\}$/s, "$1").replace(/^(?=[\w\\])/, "."));
  if (scanner.done) scanner.fail("the path is empty");
  const path = readPath(scanner, 0);
  if (!scanner.done) scanner.fail("expected the end of the path");
  return path;
}

function asText([step, ...rest]: Path): { type: "text"; text: string } | undefined {
  return step?.type === "literal" && rest.length === 0
    ? { type: "text", text: String(step.value) }
    : undefined;
}

function readPath(scanner: Scanner, depth: number): Path {
  if (depth > deepestNesting) scanner.fail("filters are nested too deeply");
  scanner.take(/ */y);
  const literal = readLiteral(scanner);
  if (literal !== undefined) {
    scanner.take(/ */y);
    return [{ type: "literal", value: literal }];
  }
  scanner.take(/[$@]/y);
  const path: Path = [];
  for (scanner.take(/ */y); ; scanner.take(/ */y)) {
    if (scanner.take(/\.\./y)) path.push({ type: "descendants" }, ...readField(scanner));
    else if (scanner.take(/\./y)) path.push(...readField(scanner));
    else if (scanner.take(/\[\?\(/y)) path.push(readFilter(scanner, depth));
    else if (scanner.take(/\[/y)) path.push(...readBrackets(scanner));
    else return path;
  }
}

function readLiteral(scanner: Scanner): string | number | boolean | undefined {
  const text = scanner.take(quoted);
  if (text !== undefined) return unquote(text, scanner);
  const word = scanner.take(/(?:true|false|[-+]?\d+(?:\.\d+)?)\b/y);
  if (word === undefined) return undefined;
  return word === "true" || word === "false" ? word === "true" : Number(word);
}

function unquote(text: string, scanner: Scanner): string {
  return text.slice(1, -1).replace(/\\(x[\da-fA-F]{2}|u[\da-fA-F]{4}|[0-7]{3}|.)/g, (_, code: string) => {
    if (/^[0-7]{3}/.test(code)) return String.fromCharCode(Number.parseInt(code, 8));
    if (code.length > 1) return String.fromCharCode(Number.parseInt(code.slice(1), 16));
    return `\\"'`.includes(code) ? code : (escapes[code] ?? scanner.fail(`unknown escape \\${code}`));
  });
}

function readField(scanner: Scanner): Path {
  const name = scanner.take(fieldName);
  return name === undefined ? [] : [fieldStep(name)];
}

function fieldStep(name: string): Step {
  return name === "*" ? { type: "children" } : { type: "field", name: name.replaceAll("\\", "") };
}

function readFilter(scanner: Scanner, depth: number): Step {
  const left = readPath(scanner, depth + 1);
  const comparison = scanner.take(/[=!<>]=|[<>]/y) as Comparison | undefined;
  if (comparison !== undefined && scanner.take(/(?= *\))/y) !== undefined) scanner.fail("expected a value");
  const test = comparison && { comparison, right: readPath(scanner, depth + 1) };
  scanner.expect(/\)\]/y, test ? ")]" : "one of == != < <= > >=, or )]");
  return { type: "filter", left, test };
}

function readBrackets(scanner: Scanner): Path {
  const paths = [readSelector(scanner)];
  while (scanner.take(/ *, */y)) paths.push(readSelector(scanner));
  scanner.expect(/\]/y, "]");
  return paths.length === 1 ? paths.flat() : [{ type: "union", paths }];
}

function readSelector(scanner: Scanner): Path {
  // As in kubectl, a dot separates fields even between quotes, unless it is escaped.
  const key = scanner.take(/'[^']+'/y)?.slice(1, -1);
  if (key !== undefined) return (key.match(/(?:\\.|[^.])+/g) ?? []).map(fieldStep);
  if (scanner.take(/\*/y)) return [{ type: "slice", start: undefined, end: undefined, stride: 1 }];

  const bounds = scanner.expect(
    /(?=[-:\d])(?:-?\d+)?(?::(?:-?\d+)?){0,2}/y,
    "an index, a slice, * or a 'key'",
  );
  const [start, end, stride = 1] = bounds
    .split(":")
    .map((bound) => (bound === "" ? undefined : Number(bound)));
  if (stride < 1) scanner.fail("the step of a slice must be 1 or more");
  return [
    bounds.includes(":") ? { type: "slice", start, end, stride } : { type: "index", index: start ?? 0 },
  ];
}
