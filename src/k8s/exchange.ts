// One HTTP request and its reply, with every way of hanging bounded.

import type { ClientRequest, IncomingHttpHeaders, IncomingMessage } from "node:http";
import type { Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { longestTimer } from "../base/clock.ts";
import { second } from "../base/duration.ts";
import { Failure, Interrupted } from "../base/errors.ts";
import { formatSize, kibibyte, mebibyte } from "../base/text-file.ts";
import { type Json, tryParseJson } from "../base/values.ts";
import { networkFailure, proxyRefusal, Silence } from "./network-errors.ts";
import type { Route } from "./route.ts";

/** Milliseconds; an absent limit does not apply. */
export interface Limits {
  connect?: number;
  /** For the reply to begin, and then between its pieces. */
  silence?: number;
  total?: number;
}

/** A server gives up on a write, and its slowest webhook, after 34 s. We stay to hear why. */
export const defaultLimits: Limits = { connect: 10 * second, silence: 35 * second };

/** Far above the 1.5 MiB that etcd stores by default. */
export const largestObject = 32 * mebibyte;

export interface Outgoing {
  method: string;
  path: string;
  headers: Record<string, string | string[]>;
  body?: string;
  limits: Limits;
  signal: AbortSignal;
}

export interface Reply {
  status: number;
  headers: IncomingHttpHeaders;
  /** Decompressed. Read it once, to its end or until you break off; either frees the connection. */
  body: AsyncIterable<Buffer>;
}

export async function exchange(route: Route, { body, limits, signal, ...options }: Outgoing): Promise<Reply> {
  if (signal.aborted) throw new Interrupted();
  const request = route.request(options);
  let sent = false;
  let stream: Readable | undefined;
  let failure: Failure | undefined;
  const head = new Promise<IncomingMessage>((resolve, reject) => {
    request.on("response", resolve).on(gaveUp, reject);
  });

  function fail(error: unknown): Failure {
    failure ??= error instanceof Failure ? error : networkFailure(route.label, error, sent);
    release();
    request.emit(gaveUp, failure);
    request.destroy();
    stream?.destroy();
    return failure;
  }
  const interrupt = (): unknown => fail(new Interrupted());
  const giveUpAfter = (limit: number | undefined): NodeJS.Timeout | undefined =>
    limit
      ? setTimeout(() => fail(new Silence(route.label, limit, sent)), Math.min(limit, longestTimer))
      : undefined;
  const deadline = giveUpAfter(limits.total);
  let patience = giveUpAfter(limits.connect);
  function release(): void {
    clearTimeout(deadline);
    clearTimeout(patience);
    signal.removeEventListener("abort", interrupt);
  }

  signal.addEventListener("abort", interrupt);
  request.on("error", fail);
  request.on("proxyConnect", ({ statusCode }: { statusCode: number }) => {
    if (statusCode !== 200) fail(proxyRefusal(route.label, statusCode));
  });
  whenConnected(request, route.secure, () => {
    sent = true;
    clearTimeout(patience);
    if (!failure) patience = giveUpAfter(limits.silence);
  });
  // Given a string, Node would write the headers in its encoding too.
  request.end(body && Buffer.from(body));

  const response = await head;
  clearTimeout(patience);
  response.on("error", fail);
  const content =
    response.headers["content-encoding"] === "gzip"
      ? response.pipe(createGunzip({ chunkSize: 128 * kibibyte })).on("error", fail)
      : response;
  stream = content;

  async function* pieces(): AsyncGenerator<Buffer> {
    try {
      if (failure) throw failure;
      patience = giveUpAfter(limits.silence);
      for await (const piece of content) {
        // Time that the reader takes is not the server's silence.
        clearTimeout(patience);
        yield piece;
        patience = giveUpAfter(limits.silence);
      }
    } catch (error) {
      throw fail(error);
    } finally {
      release();
      if (!response.readableEnded) request.destroy();
    }
  }
  return { status: response.statusCode ?? 0, headers: response.headers, body: pieces() };
}

/** A request that waits for a proxy emits no error when it is destroyed, so we raise an event of our own. */
const gaveUp = Symbol("gave up");

function whenConnected(request: ClientRequest, secure: boolean, connected: () => void): void {
  request.once("socket", (socket) => {
    if (request.reusedSocket || (!secure && !socket.connecting)) connected();
    else socket.once(secure ? "secureConnect" : "connect", connected);
  });
}

export async function readText({ body }: Reply): Promise<string> {
  const pieces: Buffer[] = [];
  let size = 0;
  for await (const piece of body) {
    size += piece.length;
    if (size > largestObject) throw oversized();
    pieces.push(piece);
  }
  return Buffer.concat(pieces).toString();
}

export async function readJson(reply: Reply): Promise<Json | undefined> {
  return tryParseJson(await readText(reply));
}

export function oversized(): Failure {
  return new Failure(`the server sent an object larger than the limit of ${formatSize(largestObject)}`, {
    advice: [{ say: "Check that the kubeconfig points at a Kubernetes API server." }],
  });
}
