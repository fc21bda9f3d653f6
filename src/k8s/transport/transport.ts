// client-node turns a cluster and a credential into TLS material, headers and an agent. The rest corrects them.

import { setMaxListeners } from "node:events";
import http from "node:http";
import https from "node:https";
import { isIP, setDefaultAutoSelectFamilyAttemptTimeout } from "node:net";
import { checkServerIdentity, createSecureContext, type SecureContext } from "node:tls";
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { second } from "../../base/duration.ts";
import { Failure, messageOf } from "../../base/errors.ts";
import { hostOf } from "../../base/url.ts";
import type { Credential } from "../auth/token.ts";
import { pemData } from "../config/pem.ts";
import type { RestConfig } from "../config/rest-config.ts";
import type { ClientOptions, Environment } from "../options.ts";
import { chooseProxy } from "./proxy.ts";
import { correctTunnel, forwarded, useSocks } from "./proxy-agents.ts";
import { systemRoots } from "./system-roots.ts";

/** The way to one server with one credential, and the connections kept open to it. */
export interface Transport {
  /** Such as "the API server at https://host:6443". Holds no password. */
  label: string;
  /** What every request carries, the credential included. */
  headers: http.OutgoingHttpHeaders;
  request(options: https.RequestOptions): http.ClientRequest;
  close(): void;
}

// Node drops each of a server's addresses after 250 ms. Go gives each at least 2 s.
setDefaultAutoSelectFamilyAttemptTimeout(2.5 * second);

export async function openTransport(
  role: string,
  { url, cluster }: Pick<RestConfig, "url" | "cluster">,
  credential: Credential,
  { env, userAgent }: ClientOptions,
): Promise<Transport> {
  const proxy = chooseProxy(url, cluster.proxyUrl, env);
  const socks = proxy?.protocol.startsWith("socks");
  const tunnel = !socks && url.protocol === "https:" ? proxy : undefined;
  // client-node would tunnel plain HTTP too, which proxies commonly refuse.
  const peer = proxy && !socks && !tunnel ? proxy : url;
  const secure = peer.protocol === "https:";

  const config = new KubeConfig();
  const caData = secure ? await pemData("certificate authority", cluster.caFile, cluster.caData) : undefined;
  // client-node refuses http:// unless verification is off, and drops the authority when there is no user.
  const skipTLSVerify = cluster.skipTLSVerify || !secure;
  config.loadFromClusterAndUser(
    { name: role, server: peer.origin, caData, skipTLSVerify, proxyUrl: tunnel?.href },
    { name: "user", ...credential },
  );
  const applied: https.RequestOptions = { headers: { Accept: "application/json", "User-Agent": userAgent } };
  await config.applyToHTTPSOptions(applied);

  const name = (peer === url && cluster.tlsServerName) || hostOf(peer);
  const trust = secure && {
    secureContext: await secureContext(applied, env),
    rejectUnauthorized: !skipTLSVerify,
  };
  const agent = Object.assign(applied.agent as https.Agent, { keepAlive: true });
  Object.assign(agent.options, trust, {
    // An idle connection is dropped early, before a load balancer can forget it without telling us.
    timeout: 15 * second,
    servername: isIP(name) ? "" : name,
    checkServerIdentity: (_, certificate) => checkServerIdentity(name, certificate),
  } satisfies https.AgentOptions);

  // An agent does not count a connection as its own while it waits for a proxy.
  const closed = new AbortController();
  setMaxListeners(0, closed.signal);
  if (tunnel) correctTunnel(agent, tunnel, { ...trust, signal: closed.signal });
  if (proxy && socks) await useSocks(agent, proxy, secure, closed.signal);
  const target = {
    agent,
    host: tunnel ? url.hostname : hostOf(peer),
    port: peer.port || (secure ? 443 : 80),
  };
  return {
    label: `the ${role} at ${url.origin}${proxy ? ` (through the proxy ${proxy.host})` : ""}`,
    headers: {
      ...(applied.headers as http.OutgoingHttpHeaders),
      ...(applied.auth && { Authorization: `Basic ${Buffer.from(applied.auth).toString("base64")}` }),
    },
    request: (options) =>
      (secure ? https : http).request({
        ...(peer === url ? options : forwarded(options, url, peer)),
        ...target,
      }),
    close() {
      agent.destroy();
      closed.abort();
    },
  };
}

/** Made once, for all connections. As in Go, any certificate given is trusted, and a damaged one is skipped. */
async function secureContext(
  { ca, cert, key, rejectUnauthorized }: https.RequestOptions,
  env: Environment,
): Promise<SecureContext> {
  const bundle = rejectUnauthorized === false ? "" : (ca?.toString() ?? (await systemRoots(env)));
  const authorities = new Set(bundle.match(/-----BEGIN ([A-Z0-9 ]*CERTIFICATE)-----[^-]*-----END \1-----/g));
  try {
    return createSecureContext({ ca: [...authorities], cert, key, allowPartialTrustChain: true });
  } catch (cause) {
    const reason = messageOf(cause).split(":").at(-1);
    throw new Failure(`the client certificate and key cannot be used: ${reason}`, {
      advice: [{ say: "Check that they belong together, and that the key has no passphrase." }],
    });
  }
}
