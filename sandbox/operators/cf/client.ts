import { type Json, send } from "../../http.ts";
import { PassError } from "./conventions.ts";

const unreachable = (error: Error): never => {
  throw new PassError(`error executing request: dial tcp: ${error.message}`);
};

/** The stand-in's way to Cloud Foundry. Its errors read like those of the real operator's library. */
export class CfClient {
  private token?: string;

  constructor(private readonly login: Json) {}

  async call(method: string, path: string, body?: Json, mayLogInAgain = true): Promise<Json> {
    this.token ??= await this.logIn();
    const headers = { authorization: `Bearer ${this.token}` };
    const answer = await send(`${this.login.url}/v3/${path}`, { method, body, headers }).catch(unreachable);
    if (answer.status === 401 && mayLogInAgain) {
      this.token = undefined;
      return this.call(method, path, body, false);
    }
    if (answer.status < 400) return answer.body;
    const { title, code, detail } = answer.body.errors?.[0] ?? {};
    throw new PassError(`cfclient error (${title}|${code}): ${detail}`);
  }

  /** The one resource that the filter finds, if any. */
  async find(collection: string, filter: Record<string, string>): Promise<Json | undefined> {
    const { pagination, resources } = await this.call("GET", `${collection}?${new URLSearchParams(filter)}`);
    if (pagination.total_results > 1)
      throw new PassError(`found multiple ${collection.replaceAll("_", " ")}`);
    return resources[0];
  }

  private async logIn(): Promise<string> {
    const { url, username, password } = this.login;
    if (!url) throw new PassError("failed to build the client from secret: missing or empty URL");
    const { links } = (await send(url).catch(unreachable)).body;
    const answer = await fetch(`${links.uaa.href}/oauth/token`, {
      method: "POST",
      headers: { authorization: `Basic ${btoa("cf:")}` },
      body: new URLSearchParams({ grant_type: "password", username, password }),
    }).catch(unreachable);
    const body = (await answer.json()) as Json;
    if (!answer.ok) throw new PassError(`error getting token for user auth: oauth2: "${body.error}"`);
    return body.access_token;
  }
}
