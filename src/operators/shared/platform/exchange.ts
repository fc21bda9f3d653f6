// One request to a server other than the API server. It follows no redirect, and logs no body.

import { second } from "../../../base/duration.ts";
import { Failure } from "../../../base/errors.ts";
import { type JsonExtent, limitPassedBy, measureJson } from "../../../base/json-limits.ts";
import { formatSize, mebibyte } from "../../../base/text-file.ts";
import { type Json, tryParseJson } from "../../../base/values.ts";
import type { Credential } from "../../../k8s/auth/token.ts";
import { ConnectionError, StatusError } from "../../../k8s/errors.ts";
import type { NetworkOptions } from "../../../k8s/options.ts";
import { logged } from "../../../k8s/transport/request-log.ts";
import { retryPolicy } from "../../../k8s/transport/retry.ts";
import { defaultLimits, type Response, roundTrip } from "../../../k8s/transport/round-trip.ts";
import { openTransport, type Transport } from "../../../k8s/transport/transport.ts";

export interface Call {
  method: "GET" | "POST" | "PATCH" | "DELETE";
  url: URL;
  headers?: Record<string, string>;
  body?: string;
}

export interface Answer {
  status: number;
  headers: Response["headers"];
  /** Undefined when it is not JSON. */
  body: Json | undefined;
  extent: JsonExtent;
}

export type Exchange = (call: Call) => Promise<Answer>;

const largestAnswer = 16 * mebibyte;
/** For one call, with its retries. */
const longestCall = 60 * second;

/** `role` names the server in errors. Every call carries the credential, so all must go to this origin. */
export async function openExchange(
  role: string,
  url: URL,
  credential: Credential,
  network: NetworkOptions,
): Promise<Exchange> {
  const { clock, signal, requestTimeout, timeout } = network;
  const cluster = { name: role, server: url.origin, skipTLSVerify: false };
  const transport = await openTransport(role, { url, cluster }, credential, network);
  signal.addEventListener("abort", transport.close, { once: true });
  const limit = requestTimeout || Math.min(Math.max(timeout || Infinity, 2 * second), longestCall);
  let hasAnswered = false;

  return async (call) => {
    const deadline = clock.now() + limit;
    const safe = call.method === "GET";
    const nextDelay = retryPolicy({ safe, waits: false, repeatsTimeouts: false }, network);
    for (let left = limit; ; left = Math.max(deadline - clock.now(), 1)) {
      const outcome = await sendOnce(transport, call, left, network).catch(connectionError);
      const isLost = outcome instanceof ConnectionError;
      const retryAfter = isLost ? 0 : pauseAskedIn(outcome, clock.now());
      hasAnswered ||= !isLost;
      const delay = nextDelay(isLost ? outcome : asStatusError(outcome), retryAfter, hasAnswered);
      if (delay !== undefined && clock.now() + delay < deadline) await clock.sleep(delay, signal);
      else if (isLost) throw unreachable(outcome);
      else return outcome;
    }
  };
}

async function sendOnce(
  transport: Transport,
  { method, url, headers, body }: Call,
  total: number,
  network: NetworkOptions,
): Promise<Answer> {
  const request = {
    method,
    path: url.pathname + url.search,
    headers: { ...transport.headers, ...headers, ...(body && { "Content-Length": Buffer.byteLength(body) }) },
    body,
    limits: { connect: defaultLimits.connect, total },
    signal: network.signal,
  };
  const log = { ...network, level: network.verbosity, origin: url.origin };
  const response = await logged(log, request, true, () => roundTrip(transport, request));
  const pieces: Buffer[] = [];
  let size = 0;
  for await (const piece of response.body) {
    size += piece.length;
    pieces.push(piece);
    if (size > largestAnswer)
      throw pastLimit(`${transport.label} sent more than the limit of ${formatSize(largestAnswer)}`);
  }
  const bytes = Buffer.concat(pieces);
  const extent = measureJson(bytes);
  const passed = limitPassedBy(extent);
  if (passed) throw pastLimit(`an answer of ${transport.label} ${passed}`);
  return { ...response, body: tryParseJson(bytes.toString()), extent };
}

export function pastLimit(message: string): Failure {
  const say = "Check that the stored address is that of its API. If it is, tell those who run it.";
  return new Failure(message, { advice: [{ say }] });
}

/** Cloud Foundry gives seconds, and Service Manager a time. */
function pauseAskedIn({ headers }: Answer, now: number): number {
  const asked = headers["retry-after"] ?? "";
  return Math.max(/^\d+$/.test(asked) ? Number(asked) * second : Date.parse(asked) - now, 0) || 0;
}

function connectionError(error: unknown): ConnectionError {
  if (error instanceof ConnectionError) return error;
  throw error;
}

function asStatusError({ status }: Answer): StatusError {
  const reason = status === 429 ? "throttled" : status >= 500 ? "server-error" : "other";
  return new StatusError(`HTTP ${status}`, { status, reason });
}

/** A ConnectionError advises on the kubeconfig, and would pass for a write to the cluster that may have landed. */
function unreachable({ message, cause }: ConnectionError): Failure {
  const isUntrusted = /CERT|^UNABLE_TO_/.test(String((cause as NodeJS.ErrnoException | undefined)?.code));
  const say = isUntrusted
    ? "If a private authority signed it, name that authority's file in NODE_EXTRA_CA_CERTS."
    : "Check that it is up, and that this machine can reach it. HTTPS_PROXY and NO_PROXY apply.";
  return new Failure(message, { advice: [{ say }] });
}
