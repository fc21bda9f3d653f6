import fc from "fast-check";
import { expect, test } from "vitest";
import { ConnectionError } from "../../src/k8s/errors.ts";
import { readEvents, readList } from "../../src/k8s/transport/decode.ts";

const settings = { seed: 20261225, numRuns: 400 };
const awkward = fc.string({ unit: fc.constantFrom(...'"\\,[]{}:\n aé日', "😀", '"items":[', "items") });
const object = fc.dictionary(awkward, fc.oneof(awkward, fc.jsonValue({ maxDepth: 2 }), fc.array(awkward)), {
  maxKeys: 3,
});
/** Shaped to tempt the parser's guess at where an item starts. */
const item = fc.oneof(
  object,
  object.map((rest) => ({ apiVersion: "v1", rest })),
  object.map((rest) => ({ apiVersion: "v1", owners: [rest, { apiVersion: "v1" }] })),
  object.map((metadata) => ({ kind: "K", metadata, spec: { copies: [metadata, { kind: "K", metadata }] } })),
);
const sizes = fc.array(fc.oneof(fc.integer({ min: 1, max: 8 }), fc.integer({ min: 1, max: 900 })), {
  minLength: 1,
});
const plain = (value) => JSON.parse(JSON.stringify(value));

const list = fc
  .tuple(object, fc.array(item, { maxLength: 8 }), item, fc.constantFrom(0, 2))
  .map(([before, items, after, indent]) =>
    JSON.stringify({ 'a"items': [before], before, items, after: { items: [before, after] } }, null, indent),
  );

async function* inPieces(content, lengths) {
  const bytes = Buffer.from(content);
  for (let start = 0, turn = 0; start < bytes.length; turn++) {
    const end = start + lengths[turn % lengths.length];
    yield bytes.subarray(start, end);
    start = end;
  }
}

async function parseList(content, lengths) {
  const items = [];
  return { ...(await readList(inPieces(content, lengths), (item) => items.push(item))), items };
}

async function parseEvents(content, lengths, events = []) {
  for await (const event of readEvents(inPieces(content, lengths))) events.push(event);
  return events;
}

test("a list reads as JSON.parse reads it, wherever it is split", () =>
  fc.assert(
    fc.asyncProperty(list, sizes, async (text, lengths) => {
      expect(await parseList(text, lengths)).toEqual(JSON.parse(text));
    }),
    settings,
  ));

test("a list cut short anywhere is an error, never a shorter list", () =>
  fc.assert(
    fc.asyncProperty(list, sizes, fc.nat(), async (text, lengths, place) => {
      const bytes = Buffer.from(text);
      await expect(parseList(bytes.subarray(0, place % bytes.length), lengths)).rejects.toBeInstanceOf(
        ConnectionError,
      );
    }),
    settings,
  ));

test("a damaged list is refused, unless JSON.parse takes it too", () =>
  fc.assert(
    fc.asyncProperty(
      list,
      sizes,
      fc.nat(),
      fc.constantFrom(...'"\\,[]{}:x', ""),
      async (text, lengths, place, stray) => {
        const index = place % text.length;
        const damaged = Buffer.from(text.slice(0, index) + stray + text.slice(index + 1));
        const result = await parseList(damaged, lengths).catch((error) => error);
        if (result instanceof Error) expect(result).toBeInstanceOf(ConnectionError);
        else expect(result).toEqual(JSON.parse(damaged.toString()));
      },
    ),
    { ...settings, numRuns: 1500 },
  ));

test.each(['{"items":[{},]}', '{"items":[,{}]}', '{"items":[{},,{}]}', '{"items":{}}', "[]", ""])(
  "%s is not a list",
  (text) => expect(parseList(text, [3])).rejects.toBeInstanceOf(ConnectionError),
);

const events = fc
  .array(fc.record({ type: fc.constantFrom("ADDED", "DELETED"), object }), { maxLength: 5 })
  .map(plain);
const asLines = (sent, end = "\n") => sent.map((event) => JSON.stringify(event) + end).join("");

test("a watch gives each event once and in order, wherever it is split", () =>
  fc.assert(
    fc.asyncProperty(events, sizes, fc.constantFrom("\n", "\r\n", "\n\n"), async (sent, lengths, end) => {
      expect(await parseEvents(asLines(sent, end), lengths)).toEqual(sent);
    }),
    settings,
  ));

test("a watch stops at noise, having given all that came before", () =>
  fc.assert(
    fc.asyncProperty(events, sizes, fc.uint8Array(), async (sent, lengths, noise) => {
      const content = Buffer.concat([
        Buffer.from(`${asLines(sent)}{`),
        noise,
        Buffer.from(`\n${asLines(sent)}`),
      ]);
      const received = [];
      await expect(parseEvents(content, lengths, received)).rejects.toBeInstanceOf(ConnectionError);
      expect(received).toEqual(sent);
    }),
    settings,
  ));
