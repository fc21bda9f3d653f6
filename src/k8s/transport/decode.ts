// Response bodies. Lists and watches are parsed as they arrive.

import { Failure } from "../../base/errors.ts";
import { formatSize, mebibyte } from "../../base/text-file.ts";
import { isObject, type Json, type JsonObject, tryParseJson } from "../../base/values.ts";
import { MalformedResponse } from "./network-errors.ts";
import type { Response } from "./round-trip.ts";

/** Far above the 1.5 MiB that etcd stores by default. */
const largestObject = 32 * mebibyte;

const quote = 0x22;
const comma = 0x2c;
const backslash = 0x5c;
const openBracket = 0x5b;
const closeBracket = 0x5d;
const openBrace = 0x7b;
const closeBrace = 0x7d;
const newline = 0x0a;

export async function readText({ body }: Response): Promise<string> {
  const pending = new Pending();
  for await (const piece of body) pending.add(piece);
  return pending.take();
}

export async function readObject(response: Response): Promise<JsonObject> {
  return objectIn(await readText(response));
}

/** Anything that stands in front of the server can answer 200 with JSON; an object has metadata. */
export async function readResource(response: Response): Promise<JsonObject> {
  const content = await readObject(response);
  if (!isObject(content.metadata)) throw new MalformedResponse();
  return content;
}

/** Bytes that wait for the rest of their value. */
class Pending {
  #pieces: Buffer[] = [];
  #size = 0;

  add(piece: Buffer): void {
    this.#size += piece.length;
    this.#pieces.push(piece);
    if (this.#size <= largestObject) return;
    throw new Failure(`the server sent an object larger than the limit of ${formatSize(largestObject)}`, {
      advice: [{ say: "Check that the kubeconfig points at a Kubernetes API server." }],
    });
  }

  take(last: Buffer = Buffer.alloc(0)): string {
    if (this.#pieces.length === 0) return last.toString();
    const text = Buffer.concat([...this.#pieces, last]).toString();
    this.#pieces = [];
    this.#size = 0;
    return text;
  }
}

/** Finds the punctuation of the two outer levels of a JSON text; `JSON.parse` judges all the rest. */
class Outline {
  #depth = 0;
  #inString = false;
  /** 1 when the last piece ended between a backslash and what it escapes. */
  #skip = 0;

  /** The next bracket that opens or closes the second level, or comma on it; -1 at the end of the piece. */
  nextMark(piece: Buffer, from: number): number {
    const { length } = piece;
    let depth = this.#depth;
    let inString = this.#inString;
    let index = from + this.#skip;
    for (; index < length; index++) {
      const byte = piece[index];
      if (inString) {
        if (byte === quote) inString = false;
        else if (byte === backslash) index++;
      } else if (byte === quote) inString = true;
      else if (byte === comma) {
        if (depth === 2) break;
      } else if (byte === openBrace || byte === openBracket) {
        if (++depth === 2) break;
      } else if (byte === closeBrace || byte === closeBracket) {
        if (depth-- === 2) break;
      }
    }
    this.#depth = depth;
    this.#inString = inString;
    this.#skip = Math.max(0, index - length);
    return index < length ? index : -1;
  }
}

/** A server begins all items of a list alike. A shorter opening would also match an entry of `managedFields`. */
function openingOf(item: string): string {
  return /^\{.{0,200}?"metadata":/.exec(item)?.[0] ?? "{";
}

/**
 * Spares `Outline` most of the bytes, which halves the time. From the start of an item, it guesses where the
 * last item of the piece starts; the guess is right if all that lies between parses as a run of objects.
 */
function wholeItems(piece: Buffer, start: number, opening: string): { items: JsonObject[]; next: number } {
  const end = piece.lastIndexOf(`,${opening}`);
  const items = end > start ? tryParseJson(`[${piece.toString("utf8", start, end)}]`) : undefined;
  const isRight = Array.isArray(items) && items.length > 0 && items.every(isObject);
  return isRight ? { items, next: end + 1 } : { items: [], next: start };
}

/** Hands over each of a list's items without ever holding them all, and returns the list with none. */
export async function readList(
  body: AsyncIterable<Buffer>,
  onItem: (item: JsonObject) => void,
): Promise<JsonObject> {
  const outline = new Outline();
  const pending = new Pending();
  const envelope = new Pending();
  let inItems = false;
  let isFirst = true;

  for await (const piece of body) {
    let start = 0;
    let hasGuessed = false;
    for (let mark = outline.nextMark(piece, 0); mark !== -1; mark = outline.nextMark(piece, mark + 1)) {
      if (inItems) {
        const text = pending.take(piece.subarray(start, mark));
        inItems = piece[mark] === comma;
        const isEmptyList = !inItems && isFirst && text.trim() === "";
        if (!isEmptyList) onItem(objectIn(text));
        isFirst = false;
        start = inItems ? mark + 1 : mark;
        if (inItems && !hasGuessed) {
          const { items, next } = wholeItems(piece, start, openingOf(text));
          for (const item of items) onItem(item);
          [start, mark, hasGuessed] = [next, next - 1, true];
        }
      } else if (piece[mark] === openBracket) {
        const before = pending.take(piece.subarray(start, mark + 1));
        envelope.add(Buffer.from(before));
        inItems = /[{,]\s*"items"\s*:\s*\[$/.test(before);
        start = mark + 1;
      }
    }
    pending.add(piece.subarray(start));
  }
  const list = objectIn(envelope.take() + pending.take());
  if (!(list.items === null || Array.isArray(list.items))) throw new MalformedResponse();
  return list;
}

export interface RawWatchEvent {
  type: Json | undefined;
  object: JsonObject;
}

/** One event a line. A line that is not one ends the stream: skipping it could lose a change. */
export async function* readEvents(body: AsyncIterable<Buffer>): AsyncGenerator<RawWatchEvent> {
  const pending = new Pending();
  for await (const piece of body) {
    let start = 0;
    for (let end = piece.indexOf(newline); end !== -1; end = piece.indexOf(newline, start)) {
      yield* eventIn(pending.take(piece.subarray(start, end)));
      start = end + 1;
    }
    pending.add(piece.subarray(start));
  }
  yield* eventIn(pending.take());
}

function eventIn(line: string): RawWatchEvent[] {
  if (line.trim() === "") return [];
  const event = objectIn(line);
  if (!isObject(event.object)) throw new MalformedResponse();
  return [{ type: event.type, object: event.object }];
}

function objectIn(text: string): JsonObject {
  const value = tryParseJson(text);
  if (!isObject(value)) throw new MalformedResponse();
  return value;
}
