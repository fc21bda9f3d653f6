// One HTTP request and its response, with every way of hanging bounded.

import type { IncomingHttpHeaders, IncomingMessage, OutgoingHttpHeaders } from "node:http";
import type { Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { longestTimer } from "../../base/clock.ts";
import { second } from "../../base/duration.ts";
import { Failure, Interrupted } from "../../base/errors.ts";
import { kibibyte } from "../../base/text-file.ts";
import { networkError, RequestTimeout } from "./network-errors.ts";
import type { Transport } from "./transport.ts";

/** Milliseconds; an absent limit does not apply. */
export interface Limits {
  connect?: number;
  /** For the response to begin, and then between its pieces. */
  idle?: number;
  total?: number;
}

/** A server gives up on a write, and its slowest webhook, after 34 s. We stay to hear why. */
export const defaultLimits: Limits = { connect: 10 * second, idle: 35 * second };

export interface HttpRequest {
  method: string;
  path: string;
  headers: OutgoingHttpHeaders;
  body?: string;
  limits: Limits;
  signal: AbortSignal;
}

export interface Response {
  status: number;
  headers: IncomingHttpHeaders;
  /** Decompressed. Read it once, to its end or until you break off; either frees the connection. */
  body: AsyncIterable<Buffer>;
}

export async function roundTrip(
  transport: Transport,
  { body, limits, signal, ...options }: HttpRequest,
): Promise<Response> {
  if (signal.aborted) throw new Interrupted();
  const request = transport.request(options);
  let sent = false;
  let content: Readable | undefined;
  let failure: Failure | undefined;
  const head = new Promise<IncomingMessage>((resolve, reject) => {
    request.on("response", resolve).on(gaveUp, reject);
  });

  function fail(error: unknown): Failure {
    failure ??= error instanceof Failure ? error : networkError(transport.label, error, sent);
    release();
    request.emit(gaveUp, failure);
    request.destroy();
    content?.destroy();
    return failure;
  }
  const interrupt = (): unknown => fail(new Interrupted());
  const giveUpAfter = (limit: number | undefined): NodeJS.Timeout | undefined =>
    limit && limit <= longestTimer
      ? setTimeout(() => fail(new RequestTimeout(transport.label, limit, sent)), limit)
      : undefined;
  const deadline = giveUpAfter(limits.total);
  let idleTimer = giveUpAfter(limits.connect);
  function release(): void {
    clearTimeout(deadline);
    clearTimeout(idleTimer);
    signal.removeEventListener("abort", interrupt);
  }

  signal.addEventListener("abort", interrupt);
  request.on("error", fail);
  function connected(): void {
    sent = true;
    clearTimeout(idleTimer);
    if (!failure) idleTimer = giveUpAfter(limits.idle);
  }
  request.once("socket", (socket) => {
    const secure = "encrypted" in socket;
    if (request.reusedSocket || (!secure && !socket.connecting)) connected();
    else socket.once(secure ? "secureConnect" : "connect", connected);
  });
  // Given a string, Node would write the headers in its encoding too.
  request.end(body && Buffer.from(body));

  const response = await head;
  clearTimeout(idleTimer);
  response.on("error", fail);
  const gunzip =
    response.headers["content-encoding"] === "gzip" && createGunzip({ chunkSize: 128 * kibibyte });
  content = gunzip ? response.pipe(gunzip).on("error", fail) : response;

  async function* pieces(stream: Readable): AsyncGenerator<Buffer> {
    try {
      if (failure) throw failure;
      idleTimer = giveUpAfter(limits.idle);
      for await (const piece of stream) {
        // Time that the reader takes is not the server's silence.
        clearTimeout(idleTimer);
        yield piece;
        idleTimer = giveUpAfter(limits.idle);
      }
    } catch (error) {
      throw fail(error);
    } finally {
      release();
      if (!response.readableEnded) request.destroy();
    }
  }
  return { status: response.statusCode ?? 0, headers: response.headers, body: pieces(content) };
}

/** A request that waits for a proxy emits no error when it is destroyed, so we raise an event of our own. */
const gaveUp = Symbol("gave up");
