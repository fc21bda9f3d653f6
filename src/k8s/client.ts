// Requests to one API server as one user: credentials, warnings, the log, and what is worth asking again.

import { second } from "../base/duration.ts";
import { Interrupted } from "../base/errors.ts";
import { isObject, type JsonObject } from "../base/values.ts";
import type { ConnectionFlags } from "./cluster.ts";
import type { Credential, Credentials } from "./credential.ts";
import { ConnectionError, isRefusal } from "./errors.ts";
import { defaultLimits, exchange, type Limits, type Reply, readJson, readText } from "./exchange.ts";
import { Garbled, Silence } from "./network-errors.ts";
import { coreKinds } from "./objects.ts";
import type { Profile } from "./profile.ts";
import { type Purpose, refusalOf } from "./refusals.ts";
import { logged } from "./request-log.ts";
import { openRoute, type Route } from "./route.ts";
import { impersonationHeaders } from "./sign-in.ts";
import type { Surroundings } from "./surroundings.ts";

export interface Call {
  method: "GET" | "POST" | "PATCH" | "DELETE";
  path: string;
  purpose?: Purpose;
  accept?: string;
  contentType?: string;
  body?: unknown;
  /** It stores nothing, though it is no GET, so it may be repeated. */
  harmless?: boolean;
  limits?: Limits;
  /** Ends this call alone, with `Interrupted`. */
  stop?: AbortSignal;
}

export interface Client {
  readonly surroundings: Surroundings;
  readonly limits: Limits;
  /** `read` gets a successful reply, and runs afresh on each attempt. */
  send<T>(call: Call, read: (reply: Reply) => Promise<T>): Promise<T>;
  close(): void;
}

const retriesAfterFailure = 3;
const retriesWhenThrottled = 8;
const longestRetryAfter = 30 * second;

export function openClient(
  profile: Profile,
  credentials: Credentials,
  flags: ConnectionFlags,
  surroundings: Surroundings,
): Client {
  const { server } = profile;
  const { clock, reporter } = surroundings;
  const limits = flags.requestTimeout === undefined ? defaultLimits : { total: flags.requestTimeout };
  const logSettings = { level: flags.v ?? 0, origin: server.url.origin, clock, log: surroundings.log };
  const prefix = server.url.pathname.replace(/\/+$/, "");
  const commonHeaders = {
    "User-Agent": surroundings.userAgent,
    ...(!server.disableCompression && { "Accept-Encoding": "gzip" }),
    ...impersonationHeaders(profile.impersonation),
  };
  /** A connection keeps the certificate that it was made with, so each certificate has its own. */
  const routes = new Map<string | undefined, Promise<Route>>();
  let hasAnswered = false;

  function routeFor({ keyPair }: Credential): Promise<Route> {
    const route =
      routes.get(keyPair?.cert) ?? openRoute({ ...server, role: "API server", keyPair }, surroundings.env);
    routes.set(keyPair?.cert, route);
    return route;
  }

  async function ask(call: Call, credential: Credential, signal: AbortSignal): Promise<Reply> {
    const route = await routeFor(credential);
    const body = call.body === undefined ? undefined : JSON.stringify(call.body);
    const headers = {
      ...commonHeaders,
      Accept: call.accept ?? "application/json",
      ...(credential.authorization && { Authorization: credential.authorization }),
      ...(body && {
        "Content-Type": call.contentType ?? "application/json",
        "Content-Length": String(Buffer.byteLength(body)),
      }),
    };
    const outgoing = {
      method: call.method,
      path: prefix + call.path,
      headers,
      body,
      limits: call.limits ?? limits,
      signal,
    };
    const holdsSecrets = call.purpose?.kind.plural === coreKinds.secret.plural;
    const reply = await logged(logSettings, outgoing, holdsSecrets, () => exchange(route, outgoing));
    hasAnswered = true;
    for (const warning of warningsIn(reply)) reporter.warn(warning);
    return reply;
  }

  function isWorthRepeating(call: Call, error: unknown): boolean {
    const harmless = call.method === "GET" || call.harmless === true;
    if (!(error instanceof ConnectionError)) return harmless && isRefusal(error, "server-error");
    if (error instanceof Silence) return false;
    // A server that was never reached is more likely a wrong address than a restart.
    return error.sent ? harmless : hasAnswered;
  }

  async function send<T>(call: Call, read: (reply: Reply) => Promise<T>): Promise<T> {
    const signal = call.stop ?? surroundings.signal;
    const count = { failures: 0, throttles: 0, renewals: 0 };
    for (;;) {
      const credential = await unlessAborted(credentials.current(), signal);
      let retryAfter = 0;
      try {
        const reply = await ask(call, credential, signal);
        if (reply.status >= 200 && reply.status < 300) return await read(reply);
        retryAfter = Number(reply.headers["retry-after"]) * second || 0;
        throw refusalOf(reply.status, await readText(reply), call.purpose);
      } catch (error) {
        if (isRefusal(error, "unauthorized") && count.renewals++ === 0 && credentials.refuse(credential))
          continue;
        const again = isRefusal(error, "throttled")
          ? count.throttles++ < retriesWhenThrottled
          : isWorthRepeating(call, error) && count.failures++ < retriesAfterFailure;
        if (!again || retryAfter > longestRetryAfter) throw error;
        await clock.sleep(
          Math.max(retryAfter, backoff(count.failures + count.throttles, clock.random())),
          signal,
        );
      }
    }
  }

  function close(): void {
    for (const route of routes.values()) route.then(({ close }) => close(), ignore);
  }
  return { surroundings, limits, send, close };
}

/** From 100 ms, doubling up to 5 s, with up to half taken off so that clients spread out. */
export function backoff(failures: number, random: number): number {
  return Math.min(100 * 2 ** (failures - 1), 5 * second) * (1 - random / 2);
}

export async function readObject(reply: Reply): Promise<JsonObject> {
  const content = await readJson(reply);
  if (!isObject(content)) throw new Garbled();
  return content;
}

/** Anything that stands in front of the server can answer 200 with JSON; an object has metadata. */
export async function readResource(reply: Reply): Promise<JsonObject> {
  const content = await readObject(reply);
  if (!isObject(content.metadata)) throw new Garbled();
  return content;
}

function warningsIn({ headers }: Reply): string[] {
  const text = Buffer.from(headers.warning ?? "", "latin1").toString();
  return [...text.matchAll(/(?:^|, *)299 \S+ "((?:[^"\\]|\\.)*)"/g)].map(([, quoted = ""]) =>
    quoted.replace(/\\(.)/g, "$1"),
  );
}

/** Several calls share one sign-in, so one that is stopped leaves it running. */
function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const interrupt = (): void => reject(new Interrupted());
    if (signal.aborted) interrupt();
    signal.addEventListener("abort", interrupt);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", interrupt));
  });
}

function ignore(): void {}
