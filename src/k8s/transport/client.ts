// Requests to one API server as one user: credentials, warnings, the log, retries and the timeout.

import { unlessAborted } from "../../base/clock.ts";
import { formatDuration, second } from "../../base/duration.ts";
import { messageOf, TimedOut } from "../../base/errors.ts";
import type { CredentialSource } from "../auth/credentials.ts";
import { impersonationHeaders } from "../auth/impersonation.ts";
import type { Credential } from "../auth/token.ts";
import type { ConnectionFlags } from "../cluster.ts";
import type { RestConfig } from "../config/rest-config.ts";
import { isStatusError, mayHaveLanded } from "../errors.ts";
import type { ClientOptions } from "../options.ts";
import { readText } from "./decode.ts";
import { RequestTimeout } from "./network-errors.ts";
import { logged } from "./request-log.ts";
import { retryPolicy } from "./retry.ts";
import { defaultLimits, type Limits, type Response, roundTrip } from "./round-trip.ts";
import { type RequestInfo, statusError } from "./status-errors.ts";
import { openTransport, type Transport } from "./transport.ts";

export interface Request {
  method: "GET" | "POST" | "PATCH" | "DELETE";
  path: string;
  info?: RequestInfo;
  headers?: Record<string, string>;
  body?: unknown;
  /** It stores nothing, though it is no GET, so it may be repeated. */
  safe?: boolean;
  /** A wait begins with this read, so it is retried through an outage until the command's timeout. */
  waits?: boolean;
  /** A watch has limits of its own, and the command's timeout does not apply. */
  limits?: Limits;
  /** Ends this request alone, with `Interrupted`. */
  stop?: AbortSignal;
}

export interface RestClient {
  readonly options: ClientOptions;
  readonly limits: Limits;
  /** `read` gets a successful response, and runs afresh on each attempt. */
  send<T>(request: Request, read: (response: Response) => Promise<T>): Promise<T>;
  close(): void;
}

type Bounds = { limits: Limits; signal: AbortSignal };

/** Under a shorter --timeout, a healthy server still gets this long to answer. */
const shortestTimeout = 2 * second;

export function openClient(
  config: RestConfig,
  credentials: CredentialSource,
  flags: ConnectionFlags,
  options: ClientOptions,
): RestClient {
  const { clock, reporter } = options;
  const limits = flags.requestTimeout === undefined ? defaultLimits : { total: flags.requestTimeout };
  const timeout = Math.max(options.timeout || Infinity, shortestTimeout);
  const logSettings = { ...options, level: flags.v ?? 0, origin: config.url.origin };
  const prefix = config.url.pathname.replace(/\/+$/, "");
  const commonHeaders = {
    ...(!config.cluster.disableCompression && { "Accept-Encoding": "gzip" }),
    ...impersonationHeaders(flags, config.user.source),
  };
  /** A connection keeps the certificate that it was made with, so each credential has its own. */
  const transports = new Map<string, Promise<Transport>>();
  let hasAnswered = false;
  /** Once one request has used up the timeout, no other starts. */
  let timedOut: TimedOut | undefined;

  async function attempt(request: Request, user: Credential, bounds: Bounds): Promise<Response> {
    const key = `${user.token} ${user.certData}`;
    const opening = transports.get(key) ?? openTransport("API server", config, user, options);
    transports.set(key, opening);
    const transport = await opening;
    const { method, path, info } = request;
    const body = request.body === undefined ? undefined : JSON.stringify(request.body);
    const framing = body && { "Content-Type": "application/json", "Content-Length": Buffer.byteLength(body) };
    const headers = { ...transport.headers, ...commonHeaders, ...framing, ...request.headers };
    const outgoing = { method, path: prefix + path, headers, body, ...bounds };
    const holdsSecrets = info?.kind.plural === "secrets";
    const response = await logged(logSettings, outgoing, holdsSecrets, () => roundTrip(transport, outgoing));
    hasAnswered = true;
    for (const warning of warningsIn(response)) reporter.warn(warning);
    return response;
  }

  async function send<T>(request: Request, read: (response: Response) => Promise<T>): Promise<T> {
    const signal = request.stop ?? options.signal;
    const safe = request.method === "GET" || request.safe === true;
    const waits = !request.limits && !!options.timeout && !!(request.waits || options.waits);
    const nextDelay = retryPolicy({ safe, waits, repeatsTimeouts: limits === defaultLimits }, options);
    let deadline = request.limits && Infinity;
    let renewals = 0;
    let lastError: unknown;
    while (timedOut === undefined) {
      // Several requests share one sign-in, so one that is stopped leaves it running.
      const credential = await unlessAborted(credentials.current(), signal);
      deadline ??= clock.now() + timeout;
      const left = Math.max(deadline - clock.now(), 1);
      const total = Math.min(limits.total || Infinity, left);
      const bounds = { limits: request.limits ?? { ...limits, total }, signal };
      let retryAfter = 0;
      try {
        const response = await attempt(request, credential, bounds);
        if (response.status >= 200 && response.status < 300) return await read(response);
        retryAfter = Number(response.headers["retry-after"]) * second || 0;
        throw statusError(response.status, await readText(response), request.info);
      } catch (error) {
        if (isStatusError(error, "unauthorized") && renewals++ === 0 && credentials.invalidate(credential))
          continue;
        const isLate = error instanceof RequestTimeout && error.limit === left;
        const delay = isLate ? Infinity : nextDelay(error, retryAfter, hasAnswered);
        if (delay === undefined) throw error;
        // An attempt that the deadline cut short says less than the one before it.
        if (!(isLate && safe && lastError)) lastError = error;
        const remaining = Math.max(deadline - clock.now(), 0);
        await clock.sleep(Math.min(delay, remaining), signal);
        if (delay >= remaining) timedOut ??= timeoutError(timeout, lastError, safe);
      }
    }
    throw timedOut;
  }

  function close(): void {
    for (const opening of transports.values()) opening.then(({ close }) => close()).catch(() => {});
  }
  return { options, limits, send, close };
}

function timeoutError(timeout: number, cause: unknown, safe: boolean): TimedOut {
  const unsure = !safe && mayHaveLanded(cause);
  const problem = cause instanceof RequestTimeout ? cause.problem : messageOf(cause);
  return new TimedOut(`timed out after ${formatDuration(timeout)}: ${problem}`, {
    details: unsure ? ["The last change may have been made all the same."] : [],
    advice: [{ say: "Check that the cluster is up, then try again or allow a longer --timeout." }],
    cause,
  });
}

function warningsIn({ headers }: Response): string[] {
  const text = Buffer.from(headers.warning ?? "", "latin1").toString();
  const warnings = [...text.matchAll(/(?:^|, *)299 \S+ "((?:[^"\\]|\\.)*)"/g)];
  return warnings.map(([, quoted = ""]) => quoted.replace(/\\(.)/g, "$1"));
}
