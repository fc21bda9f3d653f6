import { Composer, type CST, isAlias, isMap, isScalar, Lexer, type ParsedNode, Parser } from "yaml";
import { formatSize } from "../../base/text-file.ts";
import { isObject, type Json } from "../../base/values.ts";
import { excerpt } from "../../base/words.ts";
import { checkKey, exactText, plainScalar } from "./scalars.ts";
import { checkDepth, Flaw, limitOf, located, type Source } from "./source.ts";

/** A value with its measures, so that an alias is charged for without being walked again. */
interface Measured {
  value: Json;
  size: number;
  levels: number;
}

interface Walk {
  source: Source;
  anchors: Map<string, Measured>;
  /** Roughly the bytes read so far, with aliases expanded. */
  size: number;
  /** The offset of the node in hand. */
  at: number;
}

const standardTag = /^tag:yaml\.org,2002:(str|int|float|bool|null|map|seq|merge)$/;

function invalid(problem: string, offset: number, walk: Walk): Flaw {
  walk.at = offset;
  return new Flaw(`is not valid YAML: ${problem}`, "Check its indentation and quotes.");
}

/** The library gathers every error, and a million take it minutes. It has no option to stop at the first. */
function composerFor(walk: Walk): Composer {
  // Scalars, repeated keys and aliases are ours to judge: the library rounds, and is quadratic in the last two.
  const composer = new Composer({ schema: "failsafe", uniqueKeys: false, resolveKnownTags: false });
  let first: Flaw | undefined;
  const onError = (
    place: number | number[] | { offset: number },
    _code: string,
    problem: string,
    isWarning?: boolean,
  ): void => {
    if (isWarning) return;
    const offset = typeof place === "number" ? place : "offset" in place ? place.offset : (place[0] ?? 0);
    first ??= invalid(problem, offset, walk);
    throw first;
  };
  return Object.defineProperty(composer, "onError", { value: onError });
}

/** The library recurses once it composes, so depth is bounded while it still only parses. */
function* tokensOf(text: string, walk: Walk): Generator<CST.Token> {
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) {
      if (token.type === "error")
        throw invalid(`${token.message}: ${excerpt(token.source)}`, token.offset, walk);
      yield token;
    }
    walk.at = parser.offset;
    // The stack also holds the document and a scalar.
    checkDepth(parser.stack.length - 2);
  }
  yield* parser.end();
}

function charge(walk: Walk, size: number): void {
  walk.size += size;
  const limit = limitOf(walk.source);
  if (walk.size > limit) throw new Flaw(`expands to more than the limit of ${formatSize(limit)}`);
}

function measure(node: ParsedNode | null, depth: number, walk: Walk): Omit<Measured, "size"> {
  if (node === null) return { value: null, levels: 0 };
  walk.at = node.range[0];
  if (isAlias(node)) {
    const target = walk.anchors.get(node.source);
    if (target === undefined) throw new Flaw(`has the alias *${excerpt(node.source)} before its anchor ends`);
    charge(walk, target.size);
    checkDepth(depth + target.levels);
    return target;
  }
  const before = walk.size;
  if (node.anchor !== undefined) walk.anchors.delete(node.anchor);
  const result = measureContent(node, depth, walk);
  if (node.anchor !== undefined) walk.anchors.set(node.anchor, { ...result, size: walk.size - before });
  return result;
}

function measureContent(node: ParsedNode, depth: number, walk: Walk): Omit<Measured, "size"> {
  const tag = node.tag === undefined ? undefined : standardTag.exec(node.tag)?.[1];
  if (node.tag !== undefined && tag === undefined) {
    throw new Flaw(
      `has the tag ${excerpt(node.tag)}, which JSON cannot carry`,
      "Remove it, or quote the value.",
    );
  }
  charge(walk, 1);
  if (isScalar(node)) {
    const text = node.source;
    charge(walk, text.length);
    const isText = tag === undefined ? node.type !== "PLAIN" : tag === "str";
    return {
      value: isText ? exactText(text) : plainScalar(text, walk.source.isManifest === true),
      levels: 0,
    };
  }
  checkDepth(depth + 1);
  let levels = 1;
  const child = (item: ParsedNode | null): Json => {
    const measured = measure(item, depth + 1, walk);
    levels = Math.max(levels, measured.levels + 1);
    return measured.value;
  };
  if (!isMap(node)) {
    const value = isAlias(node) ? [] : node.items.map(child);
    return { value, levels };
  }
  const own = new Map<string, Json>();
  const inherited: Json[] = [];
  for (const { key, value } of node.items) {
    walk.at = key?.range[0] ?? walk.at;
    if (!isScalar(key)) throw new Flaw("has a key that is not plain text", "Put quotes around it.");
    if (key.source === "<<" && key.type === "PLAIN") inherited.push(child(value));
    else {
      checkKey(key.source, own);
      charge(walk, key.source.length);
      own.set(key.source, child(value));
    }
  }
  for (const parent of inherited.flat()) {
    if (!isObject(parent)) throw new Flaw("merges (<<) something that is not a mapping");
    for (const [key, value] of Object.entries(parent)) if (!own.has(key)) own.set(key, value ?? null);
  }
  return { value: Object.fromEntries(own), levels };
}

/** The documents of a stream, without the empty ones. Aliases share their anchor's value: change none in place. */
export function parseYaml(text: string, source: Source): Json[] {
  const walk: Walk = { source, anchors: new Map(), size: 0, at: 0 };
  const values: Json[] = [];
  try {
    for (const { contents, errors } of composerFor(walk).compose(tokensOf(text, walk))) {
      const [error] = errors;
      if (error !== undefined) throw invalid(error.message, error.pos[0], walk);
      walk.anchors.clear();
      values.push(measure(contents, 0, walk).value);
    }
  } catch (error) {
    throw located(error, source, text, walk.at);
  }
  return values.filter((value) => value !== null);
}
