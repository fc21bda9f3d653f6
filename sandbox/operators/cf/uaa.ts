import { randomUUID } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { sendJson } from "../../http.ts";

const CF_CLIENT = `Basic ${btoa("cf:")}`;

/** The login server: password grants for the client `cf`, whose secret is empty. */
export class Uaa {
  url = "";
  readonly username = "space-developer";
  /** With characters that a form must encode. */
  readonly password = `p&ss=w+rd ${randomUUID()}`;
  /** Every token that was issued, in order. */
  readonly issued: string[] = [];
  private readonly valid = new Set<string>();

  accepts(authorization: string | undefined): boolean {
    return this.valid.has(authorization?.replace(/^bearer /i, "") ?? "");
  }

  expireTokens(): void {
    this.valid.clear();
  }

  async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const form = new URLSearchParams(await text(request));
    if (`${request.method} ${request.url}` !== "POST /oauth/token") return sendJson(response, 404, {});
    const isKnown =
      request.headers.authorization === CF_CLIENT &&
      form.get("grant_type") === "password" &&
      form.get("username") === this.username &&
      form.get("password") === this.password;
    if (!isKnown)
      return sendJson(response, 401, { error: "unauthorized", error_description: "Bad credentials" });
    const token = randomUUID();
    this.issued.push(token);
    this.valid.add(token);
    sendJson(response, 200, { access_token: token, token_type: "bearer", expires_in: 3600 });
  }
}
