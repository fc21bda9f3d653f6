import http from "node:http";
import https from "node:https";
import type { Tls } from "../../cluster/control-plane.ts";
import { close, LOOPBACK, listen, readJson } from "../../http.ts";
import { sleep } from "../../waiting.ts";
import { CfError } from "./errors.ts";
import { Foundation } from "./foundation.ts";
import { type Answer, type Call, route } from "./routes.ts";
import { Uaa } from "./uaa.ts";

export type Request = Call & { headers: http.IncomingHttpHeaders };

/** It may wait. With no answer of its own, the request goes on to the API. */
export type Interceptor = (request: Request) => Answer | undefined | Promise<Answer | undefined>;

/** A Cloud Foundry on loopback: the v3 API, and its UAA at another origin. */
export class CloudFoundry extends Foundation {
  url = "";
  readonly uaa = new Uaa();
  /** Every request to the API, in order. */
  readonly requests: Request[] = [];
  /** Milliseconds before each answer of the API. */
  latency = 0;
  /** The most resources on a page. */
  pageSize = 50;
  /** Drops every connection. */
  isDown = false;
  intercept?: Interceptor;
  /** The API's, then the UAA's. */
  readonly servers: http.Server[] = [];

  /** With a certificate, both serve HTTPS. */
  static async start(tls?: Tls): Promise<CloudFoundry> {
    const platform = new CloudFoundry();
    platform.url = await platform.listen((...exchange) => platform.serve(...exchange), tls);
    platform.uaa.url = await platform.listen((...exchange) => platform.uaa.serve(...exchange), tls);
    return platform;
  }

  /** What a Space's Secret holds. */
  get login(): Record<string, string> {
    return { url: this.url, username: this.uaa.username, password: this.uaa.password };
  }

  async stop(): Promise<void> {
    this.isClosed = true;
    await Promise.all(this.servers.map(close));
  }

  private async listen(serve: CloudFoundry["serve"], tls: Tls | undefined): Promise<string> {
    const server = tls ? https.createServer(tls) : http.createServer();
    server.keepAliveTimeout = 0;
    server.on("request", (request, response) => {
      if (this.isDown) response.destroy();
      else serve(request, response).catch(() => response.destroy());
    });
    this.servers.push(server);
    return `${tls ? "https" : "http"}://${LOOPBACK}:${await listen(server)}`;
  }

  private async serve(message: http.IncomingMessage, response: http.ServerResponse): Promise<void> {
    const { method = "GET", url = "/", headers } = message;
    const request = { method, url: new URL(url, this.url), headers, body: await readJson(message) };
    this.requests.push(request);
    if (this.latency > 0) await sleep(this.latency);
    const answer = (await this.intercept?.(request)) ?? this.answer(request);
    response
      .writeHead(answer.status, { "content-type": "application/json", ...answer.headers })
      .end(JSON.stringify(answer.body));
  }

  private answer(request: Request): Answer {
    if (request.url.pathname === "/") {
      const login = { href: this.uaa.url };
      return { status: 200, body: { links: { self: { href: this.url }, login, uaa: login } } };
    }
    try {
      if (this.uaa.accepts(request.headers.authorization)) return route(this, request, this.pageSize);
      throw new CfError(401, "CF-InvalidAuthToken", 1000, "Invalid Auth Token");
    } catch (error) {
      if (error instanceof CfError) return { status: error.status, body: error.body };
      throw error;
    }
  }
}
