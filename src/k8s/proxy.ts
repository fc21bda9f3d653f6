import type { Agent, AgentOptions } from "node:http";
import { BlockList, isIP } from "node:net";
import { Failure } from "../base/errors.ts";
import type { Environment } from "./surroundings.ts";

/** The kubeconfig's proxy if it has one, else the environment's, by the rules of Go and so of kubectl. */
export function chooseProxy(target: URL, configured: string | undefined, env: Environment): URL | undefined {
  if (configured) return parseProxy(configured, "proxy-url in the kubeconfig");
  const variable = target.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const address = env[variable] || env[variable.toLowerCase()];
  if (!address || isExempt(target, env.NO_PROXY || env.no_proxy || "")) return undefined;
  return parseProxy(address.includes("://") ? address : `http://${address}`, variable);
}

function parseProxy(address: string, source: string): URL {
  const url = URL.parse(address);
  if (url?.hostname && /^(https?|socks5h?):$/.test(url.protocol) && isDecodable(url)) return url;
  throw new Failure(`${source} is not an http, https or socks5 address`, {
    advice: [{ say: "Write it like http://proxy.example:3128, and a % in its password as %25." }],
  });
}

function isDecodable({ username, password }: URL): boolean {
  try {
    decodeURIComponent(`${username}:${password}`);
    return true;
  } catch {
    return false;
  }
}

/** Without the brackets of an IPv6 address. */
export function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, "");
}

function isExempt(target: URL, noProxy: string): boolean {
  const host = hostOf(target);
  const port = target.port || (target.protocol === "https:" ? "443" : "80");
  if (host === "localhost") return true;
  return ["127.0.0.0/8", "::1", ...noProxy.toLowerCase().split(",")].some((entry) =>
    covers(entry.trim(), host, port),
  );
}

function covers(entry: string, host: string, port: string): boolean {
  if (entry === "*") return true;
  const [, network, bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (network) return inNetwork(host, network, Number(bits));
  const [, name = entry, wantedPort = port] = (!isIP(entry) && /^\[?(.+?)\]?:(\d+)$/.exec(entry)) || [];
  if (name === "" || wantedPort !== port) return false;
  if (isIP(name)) return inNetwork(host, name, isIP(name) === 4 ? 32 : 128);
  if (isIP(host)) return false;
  const domain = name.replace(/^\*\./, ".");
  return domain.startsWith(".") ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
}

function inNetwork(host: string, network: string, bits: number): boolean {
  const version = isIP(network);
  if (version === 0 || version !== isIP(host) || bits > (version === 4 ? 32 : 128)) return false;
  const family = version === 4 ? "ipv4" : "ipv6";
  const list = new BlockList();
  list.addSubnet(network, bits, family);
  return list.check(host, family);
}

/** `closed` ends a connection that is still waiting for the proxy, which the agent does not yet count as its own. */
export async function proxyAgent(
  proxy: URL,
  target: URL,
  options: AgentOptions,
  closed: AbortSignal,
): Promise<Agent> {
  if (proxy.protocol.startsWith("socks")) {
    const { socksAgent } = await import("./socks.ts");
    const [userId, password] = [decodeURIComponent(proxy.username), decodeURIComponent(proxy.password)];
    const address = { host: hostOf(proxy), port: Number(proxy.port || 1080), userId, password };
    return socksAgent(address, target.protocol === "https:", options, closed);
  }
  if (target.protocol === "http:") {
    const { HttpProxyAgent } = await import("http-proxy-agent");
    return new HttpProxyAgent(proxy, { ...options, signal: closed });
  }
  const { HttpsProxyAgent } = await import("https-proxy-agent");
  return new HttpsProxyAgent(proxy, { ...options, signal: closed });
}
