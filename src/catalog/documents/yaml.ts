import { FAILSAFE_SCHEMA, loadAll, type Schema, type State, Type, YAMLException } from "js-yaml";
import { memoize } from "../../base/memoize.ts";
import { formatSize } from "../../base/text-file.ts";
import type { Json } from "../../base/values.ts";
import { excerpt } from "../../base/words.ts";
import { checkKey, exactText, plainScalar, repeatedKey } from "./scalars.ts";
import { checkDepth, limitOf, located, ParseError, type Source } from "./source.ts";

const standardTag = "tag:yaml.org,2002:";
const colonAhead = /[ \t]*:/y;

/** Text pasted from a web page may have U+00A0 where YAML needs a space: before a key, or after ":" or "-". */
const mistakenSpace = /^-?\u00a0|:\u00a0/;

function noBreakSpace(): ParseError {
  return new ParseError(
    "has a no-break space (U+00A0) where YAML needs an ordinary one",
    "Replace it with a space. A value that is meant to hold one needs quotes.",
  );
}

/** Where the parser stands. It runs to its end in one go, so one variable serves every text. */
let state: State | undefined;

function isAtKey(): boolean {
  colonAhead.lastIndex = state?.position ?? 0;
  return colonAhead.test(state?.input ?? "");
}

/** The library's own schemas round numbers and choose between YAML 1.1 and 1.2, so unquoted values come to us. */
const schemaFor = memoize((isManifest: boolean): Schema => {
  const construct = (text: string | null): Json => {
    if (mistakenSpace.test(text ?? "")) throw noBreakSpace();
    return plainScalar(text ?? "", isManifest);
  };
  const refuseTag = (_: unknown, tag = ""): never => {
    throw new ParseError(
      `has the tag ${excerpt(tag)}, which JSON cannot carry`,
      "Remove it, or quote the value.",
    );
  };
  return FAILSAFE_SCHEMA.extend({
    implicit: [
      new Type(`${standardTag}merge`, { kind: "scalar", resolve: (text) => text === "<<" }),
      new Type("plain", { kind: "scalar", resolve: () => !isAtKey(), construct }),
    ],
    explicit: [
      ...["int", "float", "bool", "null"].map(
        (name) => new Type(standardTag + name, { kind: "scalar", construct }),
      ),
      new Type("", { kind: "scalar", multi: true, construct: refuseTag }),
    ],
  });
});

/** Walks the values with their aliases expanded, and stops as soon as that passes a limit. */
function checkExpanded(documents: unknown[], limit: number): void {
  let size = 0;
  const check = (value: unknown, depth: number): void => {
    size += typeof value === "string" ? exactText(value).length + 1 : 1;
    if (size > limit) throw new ParseError(`expands to more than the limit of ${formatSize(limit)}`);
    if (typeof value !== "object" || value === null) return;
    checkDepth(depth + 1);
    for (const key of Array.isArray(value) ? [] : Object.keys(value)) {
      // What the library makes of an unrendered template, such as {{ .Values.size }}.
      if (key === "[object Object]")
        throw new ParseError("has a key that is not plain text", "Put quotes around it.");
      if (key.startsWith("\u00a0")) throw noBreakSpace();
      checkKey(key);
      size += key.length;
    }
    for (const inner of Object.values(value)) check(inner, depth + 1);
  };
  for (const document of documents) check(document, 0);
}

/** The documents of a stream, without the empty ones. Aliases share their anchor's value: change none in place. */
export function parseYaml(text: string, source: Source): Json[] {
  let depth = 0;
  const listener = (event: string, current: State): void => {
    state = current;
    depth += event === "open" ? 1 : -1;
    // The parser also descends into a scalar, and once more to see whether a node is a key.
    checkDepth(depth - 2);
  };
  try {
    const documents = loadAll(text, undefined, {
      schema: schemaFor(source.isManifest === true),
      listener,
    }) as Json[];
    state = undefined;
    checkExpanded(documents, limitOf(source));
    return documents.filter((document) => document !== null);
  } catch (error) {
    if (!(error instanceof YAMLException)) throw located(error, source, text, state?.line);
    throw located(explain(error), source, text, error.mark?.line);
  } finally {
    state = undefined;
  }
}

/** The library has no error codes, and does not say which key is repeated. Its mark points at the key. */
function explain({ reason, mark }: YAMLException): ParseError {
  if (reason !== "duplicated mapping key") {
    if (/^[ -]*\u00a0|:\u00a0/m.test(mark?.buffer ?? "")) return noBreakSpace();
    return new ParseError(`is not valid YAML: ${excerpt(reason, 100)}`, "Check its indentation and quotes.");
  }
  return repeatedKey(/[^"':,}\n]+/.exec(mark.buffer.slice(mark.position))?.[0].trim() ?? "");
}
