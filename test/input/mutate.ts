import fc from "fast-check";

const oddText = fc.constantFrom(
  ...["", " ", "\ud800", "\u001b[2J\u0007", "a\nb\r\u202ec\u009b", "constructor", "__proto__", "toString"],
  ...["..", "a/b", "%zz", "-n", "$&", "漢字", "True", "False", "0", "9999-99-99T00:00:00Z", "x ".repeat(400)],
);
const oddNumber = fc.constantFrom(0, -1, 0.1, 1e21, 5e-324, Number.MAX_VALUE, -Number.MAX_VALUE);
export const junk = fc.oneof(oddText, oddNumber, fc.jsonValue({ maxDepth: 2 }));

function placesIn(value, found: [object, string][] = []) {
  if (typeof value !== "object" || value === null) return found;
  for (const key of Object.keys(value)) {
    found.push([value, key]);
    placesIn(value[key], found);
  }
  return found;
}

const edit = fc.record({
  how: fc.constantFrom("replace", "replace", "alike", "alike", "remove", "repeat", "graft", "rename"),
  at: fc.noBias(fc.nat()),
  from: fc.noBias(fc.nat()),
  value: junk,
  text: oddText,
  number: oddNumber,
});

/** The sample with a few values replaced, removed, repeated, renamed, or copied from elsewhere in it. */
export function mutated<T>(sample: T): fc.Arbitrary<T> {
  return fc.array(edit, { minLength: 1, maxLength: 6 }).map((edits) => {
    const copy = structuredClone(sample);
    for (const { how, at, from, value, text, number } of edits) {
      const places = placesIn(copy);
      if (places.length === 0) break;
      const [[parent, key], [donor, donorKey]] = [places[at % places.length], places[from % places.length]];
      const old = parent[key];
      if (how === "replace") parent[key] = structuredClone(value);
      else if (how === "alike") parent[key] = typeof old === "number" ? number : text;
      else if (how === "graft") parent[key] = structuredClone(donor[donorKey]);
      else if (how === "repeat") parent[key] = Array.isArray(old) ? [...old, ...structuredClone(old)] : [old];
      else if (Array.isArray(parent)) parent.splice(Number(key), 1);
      else {
        delete parent[key];
        if (how === "rename")
          Object.defineProperty(parent, text, {
            value: old,
            enumerable: true,
            writable: true,
            configurable: true,
          });
      }
    }
    return copy;
  });
}

const scraps = [
  "",
  "\n",
  "\t",
  ": ",
  "- ",
  "&a ",
  "*a",
  "<<: ",
  "!!binary ",
  "---\n",
  '"',
  "[",
  "{",
  "}",
  ",",
  "1e999",
];

/** The text with a few characters cut out, and a scrap of JSON or YAML in their place. */
export function garbled(text: string): fc.Arbitrary<string> {
  const cut = fc.tuple(
    fc.noBias(fc.nat(text.length)),
    fc.nat(8),
    fc.oneof(fc.constantFrom(...scraps), oddText),
  );
  return fc
    .array(cut, { minLength: 1, maxLength: 3 })
    .map((cuts) =>
      cuts.reduce((rest, [at, size, scrap]) => rest.slice(0, at) + scrap + rest.slice(at + size), text),
    );
}
