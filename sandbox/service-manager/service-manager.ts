import { randomUUID } from "node:crypto";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { text } from "node:stream/consumers";
import { TLSSocket } from "node:tls";
import type { Tls } from "../cluster/control-plane.ts";
import { close, type Json, LOOPBACK, listen, sendJson } from "../http.ts";
import { sleep } from "../waiting.ts";
import { listOfferings, listPlans } from "./catalog.ts";
import { notFound, SmError } from "./errors.ts";
import { pageOf } from "./listing.ts";
import { type Noun, type Operation, type Service, Services } from "./services.ts";

interface Answer {
  status: number;
  body: Json;
  headers?: Record<string, string>;
}

const ROUTE = /^\/v1\/service_(instance|binding)s(?:\/([^/]+)(?:\/operations\/([^/]+))?)?$/;

/** SAP Service Manager's API and its login server. Each set of credentials sees one subaccount. */
export class ServiceManager extends Services {
  url = "";
  /** Milliseconds before each request is acted on. */
  delay = 0;
  /** Every request then gets a 503. */
  isDown = false;
  pageSize = 50;
  /** It may wait. With no answer of its own, the request goes on. */
  intercept?: (method: string, path: string) => Answer | undefined | Promise<Answer | undefined>;
  /** Every token that was issued, in order. */
  readonly issued: string[] = [];
  private readonly clientSecret = randomUUID();
  private readonly subaccountOfToken = new Map<string, string>();
  readonly server: Server;

  /** With a certificate it serves HTTPS, and takes that same one from a client in place of a secret. */
  constructor(private readonly tls?: Tls) {
    super();
    const options = { ...tls, ca: tls?.cert, requestCert: true, rejectUnauthorized: false };
    this.server = tls ? createSecureServer(options) : createServer();
    this.server.on("request", (request, response) => void this.serve(request, response));
  }

  async start(): Promise<this> {
    this.url = `${this.tls ? "https" : "http"}://${LOOPBACK}:${await listen(this.server)}`;
    return this;
  }

  expireTokens(): void {
    this.subaccountOfToken.clear();
  }

  stop(): Promise<void> {
    return close(this.server);
  }

  /** The content of an access Secret. */
  accessTo(subaccount: string): Record<string, string> {
    const { url, clientSecret } = this;
    return {
      clientid: subaccount,
      clientsecret: clientSecret,
      sm_url: url,
      tokenurl: url,
      tokenurlsuffix: "/oauth/token",
    };
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    try {
      const { status, body, headers = {} } = await this.answer(request, await text(request));
      response.setHeaders(new Map(Object.entries(headers)));
      sendJson(response, status, body);
    } catch (error) {
      const { status = 500, type = "InternalError", message } = error as SmError;
      sendJson(response, status, { error: type, description: message });
    }
  }

  private async answer(
    { method = "", url = "", headers, socket }: IncomingMessage,
    content: string,
  ): Promise<Answer> {
    const { pathname, searchParams: query } = new URL(url, this.url);
    const intercepted = await this.intercept?.(method, pathname);
    if (intercepted) return intercepted;
    if (pathname === "/oauth/token")
      return this.issueToken(new URLSearchParams(content), socket instanceof TLSSocket && socket.authorized);
    if (this.delay) await sleep(this.delay);
    if (this.isDown) throw new SmError(503, "ServiceUnavailable", "Service Manager is unavailable");
    const subaccount = this.subaccountOfToken.get(headers.authorization?.replace(/^bearer /i, "") ?? "");
    if (!subaccount) throw new SmError(401, "Unauthorized", "authentication failed");

    const page = (items: Json[]): Answer => ({ status: 200, body: pageOf(items, query, this.pageSize) });
    if (pathname === "/v1/service_offerings") return page(listOfferings(this.catalog));
    if (pathname === "/v1/service_plans") return page(listPlans(this.catalog));
    const [, noun, id, operationId] = ROUTE.exec(pathname) ?? [];
    if (!noun) throw notFound("path");
    if (operationId) {
      const operation = this.operations.get(operationId);
      if (!operation) throw notFound("operation");
      return { status: 200, body: showOperation(operation) };
    }

    const own = [...this.services].filter(
      (service) => service.noun === noun && service.subaccount === subaccount,
    );
    const body = content ? JSON.parse(content) : {};
    if (!id)
      return method === "GET"
        ? page(own.map(query.has("attach_last_operations") ? show : showBriefly))
        : outcomeOf(this.create(noun as Noun, subaccount, body), 201);
    const service = own.find((each) => each.id === id);
    if (!service) throw notFound(`service_${noun}`);
    return this.answerFor(service, method, body);
  }

  private answerFor(service: Service, method: string, body: Json): Answer {
    if (method === "DELETE") {
      this.delete(service);
      return outcomeOf(service, 200);
    }
    if (method === "PATCH") {
      if (service.noun === "binding") this.rename(service, body);
      else if ("shared" in body) this.share(service, body.shared);
      else {
        const { name, service_plan_id, parameters } = body;
        this.update(service, { name, service_plan_id, parameters });
        return outcomeOf(service, 200);
      }
    }
    return { status: 200, body: show(service) };
  }

  private issueToken(form: URLSearchParams, hasCertificate: boolean): Answer {
    const isKnown = hasCertificate || form.get("client_secret") === this.clientSecret;
    if (form.get("grant_type") !== "client_credentials" || !isKnown)
      throw new SmError(401, "invalid_client", "Bad credentials");
    const subaccountid = form.get("client_id") ?? "";
    const claims = Buffer.from(JSON.stringify({ jti: randomUUID(), ext_attr: { subaccountid } }));
    const token = `e30.${claims.toString("base64url")}.unsigned`;
    this.issued.push(token);
    this.subaccountOfToken.set(token, subaccountid);
    return { status: 200, body: { access_token: token, token_type: "bearer", expires_in: 3600 } };
  }
}

function outcomeOf(service: Service, status: number): Answer {
  const { noun, id, last } = service;
  if (last?.state !== "in progress") return { status, body: last?.type === "delete" ? {} : show(service) };
  return { status: 202, body: {}, headers: { location: `/v1/service_${noun}s/${id}/operations/${last.id}` } };
}

function show({ id, fields, last }: Service): Json {
  return { ...fields, id, parameters: undefined, last_operation: last && showOperation(last) };
}

function showBriefly(service: Service): Json {
  return { ...show(service), last_operation: undefined };
}

function showOperation({ error, ...operation }: Operation): Json {
  return { ...operation, errors: error && { error: "BrokerError", description: error } };
}
