// A remote platform's JSON API, used with the credentials that an operator keeps for it.

import { Failure } from "../../../base/errors.ts";
import { limitPassedBy } from "../../../base/json-limits.ts";
import { withoutTrailingSlashes } from "../../../base/url.ts";
import { isObject, type Json, type JsonObject, textAt, valueAt } from "../../../base/values.ts";
import { type Credential, cleanToken, tokenClaims } from "../../../k8s/auth/token.ts";
import type { NetworkOptions } from "../../../k8s/options.ts";
import { type Answer, type Call, openExchange, pastLimit } from "./exchange.ts";

export interface PlatformAccess {
  /** `Cloud Foundry`. */
  name: string;
  url: string;
  /** Where the address and the credentials are stored: `the Secret shop/dev-auth`. */
  source: string;
  /** Cut out of whatever the platform says. */
  secrets: string[];
  /** Presented to the API and to the login server. */
  certificate?: Pick<Credential, "certData" | "keyData">;
  /** `get` reads from the API without credentials. */
  tokenRequest(get: (path: string) => Promise<JsonObject>): Promise<TokenRequest>;
  /** The platform's own words in the body of an error. */
  errorOf(body: Json | undefined): string | undefined;
}

/** An OAuth 2.0 grant. */
export interface TokenRequest {
  url: string;
  client: Credential;
  form: Record<string, string>;
}

/** How a platform splits a list. */
export interface Paging {
  /** The field of a page that holds its items. */
  items: string;
  /** The target of the page after this one. */
  next(page: JsonObject): string | undefined;
}

/** A target is a path under the API's address, or a link that the API gave. */
export interface PlatformClient {
  get(target: string): Promise<JsonObject>;
  /** Undefined when the platform itself says that there is no such thing. */
  find(target: string): Promise<JsonObject | undefined>;
  /** Every item of every page, or an error: never a part of the list. */
  list(target: string, paging: Paging): Promise<JsonObject[]>;
  /** What the token says of whom it was given to. */
  claims(): Promise<JsonObject>;
  /** Undefined likewise. */
  delete(target: string): Promise<Answer | undefined>;
  /** Repeated only when it cannot have landed. */
  send(method: Call["method"], target: string, body?: JsonObject): Promise<Answer>;
}

/** The platform answered, and the answer was no. */
export class PlatformError extends Failure {
  readonly answer: Answer;

  constructor(message: string, answer: Answer, say: string) {
    super(message, { advice: [{ say }] });
    this.answer = answer;
  }
}

const mostPages = 1000;
const mostItems = 50_000;

/** It logs in at the first request, and once more when the token is refused. */
export async function openPlatform(access: PlatformAccess, network: NetworkOptions): Promise<PlatformClient> {
  const { name, source } = access;
  const base = parseAddress(access.url, `the address in ${source}`);
  const exchange = await openExchange(`${name} API`, base, { ...access.certificate }, network);
  const secrets = access.secrets.filter((secret) => secret !== "");
  let session: Promise<string> | undefined;

  function resolve(target: string): URL {
    const isPath = target.startsWith("/");
    const url = URL.parse(isPath ? base.origin + withoutTrailingSlashes(base.pathname) + target : target);
    if (url?.origin === base.origin) return url;
    throw new Failure(`${name} gave a link that leads away from ${base.origin}, and it was not followed`, {
      advice: [{ say: `Credentials go only to the address in ${source}. Put the API's own address there.` }],
    });
  }

  function check(answer: Answer, what: string, isLogin = false): Answer {
    const { status, body } = answer;
    if (status >= 200 && status < 300) return answer;
    const words = secrets.reduce(
      (text, secret) => text.replaceAll(secret, "<hidden>"),
      (isLogin ? textAt(body, "error") : access.errorOf(body)) ?? "",
    );
    const message = `${name} answered ${what} with HTTP ${status}${words && `: ${words.slice(0, 500)}`}`;
    throw new PlatformError(message, answer, remedyFor(status, source, isLogin));
  }

  function malformed(origin = base.origin, expected = name): Failure {
    return new Failure(`${origin} does not answer as ${expected} does`, {
      advice: [{ say: `Check the address in ${source}.` }],
    });
  }

  function objectOf({ body }: Answer): JsonObject {
    if (isObject(body)) return body;
    throw malformed();
  }

  async function logIn(): Promise<string> {
    const { url, client, form } = await access.tokenRequest(async (path) =>
      objectOf(check(await exchange({ method: "GET", url: resolve(path) }), `GET ${path}`)),
    );
    const server = parseAddress(url, `the address of the login server of ${name}`);
    if (base.protocol === "https:" && server.protocol !== "https:") {
      throw new Failure(`the login server of ${name} has no HTTPS, so the credentials were not sent to it`);
    }
    const post = await openExchange(
      `${name} login server`,
      server,
      { ...access.certificate, ...client },
      network,
    );
    const headers = { "Content-Type": "application/x-www-form-urlencoded" };
    const answer = await post({ method: "POST", url: server, headers, body: `${new URLSearchParams(form)}` });
    const given = textAt(check(answer, "the login", true).body, "access_token");
    if (given === undefined) throw malformed(server.origin, `the login server of ${name}`);
    const token = cleanToken(given, `the token that ${name} gave`);
    secrets.push(token);
    return token;
  }

  async function send(method: Call["method"], target: string, body?: JsonObject): Promise<Answer> {
    const url = resolve(target);
    for (let mayRenew = true; ; mayRenew = false) {
      session ??= logIn();
      const used = session;
      const headers = {
        Authorization: `Bearer ${await used}`,
        ...(body && { "Content-Type": "application/json" }),
      };
      const answer = await exchange({ method, url, headers, body: body && JSON.stringify(body) });
      if (answer.status !== 401 || !mayRenew) return check(answer, `${method} ${url.pathname}`);
      // Another request may have logged in again already.
      if (session === used) session = undefined;
    }
  }

  const get: PlatformClient["get"] = async (target) => objectOf(await send("GET", target));

  function ignoreMissing(error: unknown): undefined {
    // A router in front of the API answers 404 too, while the API is away.
    const answer = error instanceof PlatformError ? error.answer : undefined;
    if (answer?.status === 404 && access.errorOf(answer.body) !== undefined) return undefined;
    throw error;
  }

  const list: PlatformClient["list"] = async (first, paging) => {
    const read = new Map<string, JsonObject[]>();
    const total = { bytes: 0, values: 0, depth: 0, items: 0 };
    for (let target: string | undefined = first; target !== undefined; ) {
      if (read.has(target) || read.size === mostPages)
        throw pastLimit(`a list of ${name} repeats a page, or has more than ${mostPages} of them`);
      const answer = await send("GET", target);
      const page = objectOf(answer);
      const items = valueAt(page, paging.items);
      if (!Array.isArray(items) || !items.every(isObject)) throw malformed();
      total.bytes += answer.extent.bytes;
      total.values += answer.extent.values;
      total.items += items.length;
      const passed =
        total.items > mostItems ? `has more than the limit of ${mostItems} items` : limitPassedBy(total);
      if (passed) throw pastLimit(`a list of ${name} ${passed}`);
      read.set(target, items);
      target = paging.next(page);
    }
    return [...read.values()].flat();
  };

  const claims: PlatformClient["claims"] = async () => {
    session ??= logIn();
    return tokenClaims(await session);
  };

  return {
    get,
    find: (target) => get(target).catch(ignoreMissing),
    delete: (target) => send("DELETE", target).catch(ignoreMissing),
    list,
    claims,
    send,
  };
}

/** The error does not quote the address, which may hold a password. */
export function parseAddress(address: string, subject: string): URL {
  const url = URL.parse(address.trim());
  if (url !== null && /^https?:$/.test(url.protocol)) return url;
  throw new Failure(`${subject} is not an http or https URL`);
}

function remedyFor(status: number, source: string, isLogin: boolean): string {
  if (status < 400) return `Redirects are not followed. Put the API's own address in ${source}.`;
  if (status === 429 || status >= 500) return "Try again when it has recovered.";
  if (!isLogin && [400, 409, 422].includes(status))
    return "Mend what it names, and run the same command again.";
  return `Check the address and the credentials in ${source}, and what they are allowed to do.`;
}
