import { setMaxListeners } from "node:events";
import { existsSync } from "node:fs";
import { type AgentOptions, type ClientRequest, Agent as HttpAgent, request as httpRequest } from "node:http";
import { Agent as HttpsAgent, request as httpsRequest, type RequestOptions } from "node:https";
import { isIP } from "node:net";
import { type ConnectionOptions, checkServerIdentity, createSecureContext, rootCertificates } from "node:tls";
import { second } from "../base/duration.ts";
import { Failure, messageOf } from "../base/errors.ts";
import type { KeyPair } from "./credential.ts";
import { type PemSource, readPem } from "./pem.ts";
import { chooseProxy, hostOf, proxyAgent } from "./proxy.ts";
import type { Environment } from "./surroundings.ts";

export interface Destination {
  /** What messages call it. */
  role: string;
  url: URL;
  authority?: PemSource;
  insecure: boolean;
  serverName?: string;
  proxyUrl?: string;
  keyPair?: KeyPair;
}

/** The way to one server: its TLS settings, its proxy and the connections kept open to it. */
export interface Route {
  /** Such as "the API server at https://host:6443". Holds no password. */
  label: string;
  secure: boolean;
  request(options: RequestOptions): ClientRequest;
  close(): void;
}

/** An idle connection is dropped early, before a load balancer can forget it without telling us. */
const pooling: AgentOptions = { keepAlive: true, timeout: 15 * second, noDelay: true };

const systemBundles = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];

export async function openRoute(destination: Destination, env: Environment): Promise<Route> {
  const { url, role } = destination;
  const secure = url.protocol === "https:";
  const proxy = chooseProxy(url, destination.proxyUrl, env);
  // As in kubectl, an https proxy is held to the same authorities as the server.
  const trust = secure || proxy?.protocol === "https:" ? await trustFor(destination, env) : {};
  const tls = secure ? { ...trust, ...expecting(destination.serverName ?? hostOf(url)) } : {};
  const closed = new AbortController();
  setMaxListeners(0, closed.signal);
  const agent = proxy
    ? await proxyAgent(proxy, url, { ...pooling, ...trust }, closed.signal)
    : new (secure ? HttpsAgent : HttpAgent)(pooling);
  const target = { ...tls, agent, host: hostOf(url), port: url.port || (secure ? 443 : 80) };
  return {
    label: `the ${role} at ${url.origin}${proxy ? ` (through the proxy ${proxy.host})` : ""}`,
    secure,
    request: (options) => (secure ? httpsRequest : httpRequest)({ ...options, ...target }),
    close() {
      agent.destroy();
      closed.abort();
    },
  };
}

function expecting(name: string): ConnectionOptions {
  return {
    servername: isIP(name) ? "" : name,
    checkServerIdentity: (_, certificate) => checkServerIdentity(name, certificate),
  };
}

async function trustFor(destination: Destination, env: Environment): Promise<ConnectionOptions> {
  const ca = await trustedAuthorities(destination, env);
  try {
    return {
      // Go trusts any certificate that it is given, not only a root.
      secureContext: createSecureContext({ ca, ...destination.keyPair, allowPartialTrustChain: true }),
      rejectUnauthorized: !destination.insecure,
    };
  } catch (cause) {
    throw new Failure(
      `the client certificate and key cannot be used: ${messageOf(cause).split(":").at(-1)}`,
      {
        advice: [{ say: "Check that they belong together, and that the key has no passphrase." }],
        cause,
      },
    );
  }
}

/** With no authority named, kubectl trusts the system's. Node's own list serves where there is none. */
async function trustedAuthorities({ authority, insecure }: Destination, env: Environment): Promise<string[]> {
  if (insecure) return [];
  if (authority) return [await readPem(authority, "certificate authority")];
  const existing = (path: string | undefined): path is string => path !== undefined && existsSync(path);
  const bundle = [env.SSL_CERT_FILE, ...systemBundles].find(existing);

  const paths = new Set([bundle, env.NODE_EXTRA_CA_CERTS].filter(existing));
  const bundles = await Promise.all([...paths].map((path) => readPem({ path }, "certificate bundle")));
  return bundle === undefined ? [...rootCertificates, ...bundles] : bundles;
}
