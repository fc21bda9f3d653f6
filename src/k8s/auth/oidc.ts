// The `oidc` auth provider: an ID token kept in the kubeconfig, and a refresh token that renews it.

import { second } from "../../base/duration.ts";
import { Failure, messageOf } from "../../base/errors.ts";
import { numberAt, textAt, tryParseJson } from "../../base/values.ts";
import { saveProviderConfig } from "../config/persist.ts";
import type { Section } from "../config/section.ts";
import { ConnectionError } from "../errors.ts";
import type { ClientOptions } from "../options.ts";
import { readText } from "../transport/decode.ts";
import { defaultLimits, roundTrip } from "../transport/round-trip.ts";
import { openTransport } from "../transport/transport.ts";
import { type Credential, cleanToken, tokenClaims } from "./token.ts";

type Tokens = Record<"id-token" | "refresh-token", string>;

const advice = [{ say: "Sign in again, the way you first got this kubeconfig." }];
/** A token this close to its end might expire on the way. */
const margin = 10 * second;

export function oidcProvider(
  provider: Section,
  user: string,
  options: ClientOptions,
): (refused: boolean) => Promise<Credential> {
  const name = provider.text("name") ?? "";
  if (name !== "oidc") {
    const say = "Switch to your provider's credential plugin, such as gke-gcloud-auth-plugin or kubelogin.";
    throw new Failure(`the auth provider "${name}" is not supported, here or in kubectl`, {
      advice: [{ say }],
    });
  }
  const config = provider.section("config");
  let tokens = {
    "id-token": config.text("id-token") ?? "",
    "refresh-token": config.text("refresh-token") ?? "",
  };
  const expiry = (): number => (numberAt(tokenClaims(tokens["id-token"]), "exp") ?? 0) * second - margin;

  return async (refused) => {
    const refreshToken = tokens["refresh-token"];
    if (expiry() <= options.clock.now() || (refused && refreshToken)) {
      if (!refreshToken)
        throw new Failure("the OIDC token has expired, and the kubeconfig has no refresh token", { advice });
      tokens = await refresh(config, refreshToken, options);
      // Many providers accept a refresh token only once, so losing the new one would sign kubectl out too.
      await saveProviderConfig(config.file, user, tokens).catch((error) =>
        options.reporter.warn(`the renewed OIDC token was not saved in ${config.file}: ${messageOf(error)}`),
      );
    }
    return { token: cleanToken(tokens["id-token"], "the OIDC token"), expires: expiry() };
  };
}

async function refresh(config: Section, refreshToken: string, options: ClientOptions): Promise<Tokens> {
  const [issuer, id, secret = ""] = ["idp-issuer-url", "client-id", "client-secret"].map((key) =>
    config.text(key),
  );
  if (!issuer || !id) throw config.error("the oidc provider needs idp-issuer-url and client-id");
  const caData = config.base64("idp-certificate-authority-data");
  const caFile = caData ? undefined : config.text("idp-certificate-authority");

  async function ask(server: string, form?: Record<string, string>, client: Credential = {}) {
    const url = URL.parse(server);
    if (url === null || !/^https?:$/.test(url.protocol))
      throw config.error(`${server} is not an HTTP address`);
    const cluster = { name: "issuer", server, caData, caFile, skipTLSVerify: false };
    const transport = await openTransport("OIDC provider", { url, cluster }, client, options);
    try {
      const response = await roundTrip(transport, {
        method: form ? "POST" : "GET",
        path: url.pathname + url.search,
        headers: {
          ...transport.headers,
          ...(form && { "Content-Type": "application/x-www-form-urlencoded" }),
        },
        body: form && new URLSearchParams(form).toString(),
        limits: defaultLimits,
        signal: options.signal,
      });
      return { status: response.status, content: tryParseJson(await readText(response)) };
    } catch (cause) {
      // As a ConnectionError, this would pass for a write to the cluster that may have landed.
      throw cause instanceof ConnectionError ? new Failure(cause.message, { advice: cause.advice }) : cause;
    } finally {
      transport.close();
    }
  }

  const discovery = await ask(`${issuer.replace(/\/$/, "")}/.well-known/openid-configuration`);
  const endpoint = textAt(discovery.content, "token_endpoint");
  if (endpoint === undefined) {
    throw new Failure(`the OIDC provider ${issuer} names no token endpoint (HTTP ${discovery.status})`, {
      advice: [{ say: "Check idp-issuer-url in the kubeconfig." }],
    });
  }
  // Providers differ on where the client's secret goes, and do not always say.
  const grant = { grant_type: "refresh_token", refresh_token: refreshToken };
  const basic = await ask(endpoint, grant, {
    username: encodeURIComponent(id),
    password: encodeURIComponent(secret),
  });
  const inForm = { ...grant, client_id: id, ...(secret && { client_secret: secret }) };
  const { status, content } = basic.status === 200 ? basic : await ask(endpoint, inForm);
  const idToken = textAt(content, "id_token");
  if (status !== 200 || idToken === undefined) {
    const reason = textAt(content, "error") ?? (status === 200 ? "it sent no ID token" : `HTTP ${status}`);
    throw new Failure(`the OIDC provider ${issuer} did not renew the token: ${reason}`, { advice });
  }
  return { "id-token": idToken, "refresh-token": textAt(content, "refresh_token") ?? refreshToken };
}
