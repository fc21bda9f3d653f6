// The `oidc` auth provider: an ID token kept in the kubeconfig, and a refresh token that renews it.

import { second } from "../base/duration.ts";
import { Failure, messageOf } from "../base/errors.ts";
import { type Json, numberAt, textAt } from "../base/values.ts";
import { bearer, type Credential, tokenClaims } from "./credential.ts";
import { ConnectionError } from "./errors.ts";
import { defaultLimits, exchange, readJson } from "./exchange.ts";
import { Section } from "./kubeconfig-section.ts";
import { saveProviderConfig } from "./kubeconfig-update.ts";
import { openRoute } from "./route.ts";
import type { Surroundings } from "./surroundings.ts";

type Tokens = { "id-token"?: string; "refresh-token"?: string };

const signInAgain = { say: "Sign in again, the way you first got this kubeconfig." };
/** A token this close to its end might expire on the way. */
const margin = 10 * second;

export function oidcSignIn(
  provider: Section,
  userName: string,
  surroundings: Surroundings,
): (refused: boolean) => Promise<Credential> {
  if (provider.text("name") !== "oidc") {
    throw new Failure(
      `the auth provider "${provider.text("name") ?? ""}" is not supported, here or in kubectl`,
      {
        advice: [
          {
            say: "Switch to your provider's credential plugin, such as gke-gcloud-auth-plugin or kubelogin.",
          },
        ],
      },
    );
  }
  const config = provider.section("config") ?? new Section({}, provider.file);
  let tokens: Tokens = { "id-token": config.text("id-token"), "refresh-token": config.text("refresh-token") };
  const expiry = (): number => (numberAt(tokenClaims(tokens["id-token"]), "exp") ?? 0) * second - margin;

  return async (refused) => {
    const refreshToken = tokens["refresh-token"];
    if (expiry() <= surroundings.clock.now() || (refused && refreshToken)) {
      if (!refreshToken) {
        throw new Failure("the OIDC token has expired, and the kubeconfig has no refresh token", {
          advice: [signInAgain],
        });
      }
      tokens = await refresh(config, refreshToken, surroundings);
      // Many providers accept a refresh token only once, so losing the new one would sign kubectl out too.
      await saveProviderConfig(provider.file, userName, tokens).catch((error) =>
        surroundings.reporter.warn(
          `the renewed OIDC token was not saved in ${provider.file}: ${messageOf(error)}`,
        ),
      );
    }
    return { authorization: bearer(tokens["id-token"] ?? "", "the OIDC token"), expires: expiry() };
  };
}

async function refresh(config: Section, refreshToken: string, surroundings: Surroundings): Promise<Tokens> {
  const issuer = config.text("idp-issuer-url");
  const id = config.text("client-id");
  if (!issuer || !id) throw config.fault("the oidc provider needs idp-issuer-url and client-id");
  const secret = config.text("client-secret") ?? "";
  const ask = asker(config, surroundings);

  const discovery = await ask(`${issuer.replace(/\/$/, "")}/.well-known/openid-configuration`);
  const endpoint = textAt(discovery.content, "token_endpoint");
  if (endpoint === undefined) {
    throw new Failure(`the OIDC provider ${issuer} names no token endpoint (HTTP ${discovery.status})`, {
      advice: [{ say: "Check idp-issuer-url in the kubeconfig." }],
    });
  }
  // Providers differ on where the client's secret goes, and do not always say.
  const grant = { grant_type: "refresh_token", refresh_token: refreshToken };
  const basic = Buffer.from(`${encodeURIComponent(id)}:${encodeURIComponent(secret)}`).toString("base64");
  let reply = await ask(endpoint, grant, { Authorization: `Basic ${basic}` });
  if (reply.status !== 200) {
    reply = await ask(endpoint, { ...grant, client_id: id, ...(secret && { client_secret: secret }) });
  }
  const idToken = textAt(reply.content, "id_token");
  if (reply.status !== 200 || idToken === undefined) {
    const reason =
      textAt(reply.content, "error") ??
      (reply.status === 200 ? "it sent no ID token" : `HTTP ${reply.status}`);
    throw new Failure(`the OIDC provider ${issuer} did not renew the token: ${reason}`, {
      advice: [signInAgain],
    });
  }
  return { "id-token": idToken, "refresh-token": textAt(reply.content, "refresh_token") ?? refreshToken };
}

type Ask = (
  address: string,
  form?: Record<string, string>,
  headers?: Record<string, string>,
) => Promise<{ status: number; content: Json | undefined }>;

function asker(config: Section, { env, signal, userAgent }: Surroundings): Ask {
  const data = config.base64("idp-certificate-authority-data");
  const path = config.text("idp-certificate-authority");
  const authority = data ? { data } : path ? { path } : undefined;
  return async (address, form, headers) => {
    const url = URL.parse(address);
    if (url === null || !/^https?:$/.test(url.protocol))
      throw config.fault(`${address} is not an HTTP address`);
    const route = await openRoute({ role: "OIDC provider", url, authority, insecure: false }, env);
    try {
      const reply = await exchange(route, {
        method: form ? "POST" : "GET",
        path: url.pathname + url.search,
        headers: {
          Accept: "application/json",
          "User-Agent": userAgent,
          ...(form && { "Content-Type": "application/x-www-form-urlencoded" }),
          ...headers,
        },
        body: form && new URLSearchParams(form).toString(),
        limits: defaultLimits,
        signal,
      });
      return { status: reply.status, content: await readJson(reply) };
    } catch (cause) {
      // As a ConnectionError, this would pass for a write to the cluster that may have landed.
      throw cause instanceof ConnectionError
        ? new Failure(cause.message, { advice: cause.advice, cause })
        : cause;
    } finally {
      route.close();
    }
  };
}
