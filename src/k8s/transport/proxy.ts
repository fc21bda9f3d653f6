import { BlockList, isIP } from "node:net";
import { Failure } from "../../base/errors.ts";
import { hostOf } from "../../base/url.ts";
import type { Environment } from "../options.ts";

/** The kubeconfig's proxy if it has one, else the environment's, by Go's rules. client-node reads no variable. */
export function chooseProxy(target: URL, configured: string | undefined, env: Environment): URL | undefined {
  if (configured) return parseProxy(configured, "proxy-url in the kubeconfig");
  const variable = target.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const address = env[variable] || env[variable.toLowerCase()];
  if (!address || isExempt(target, env.NO_PROXY || env.no_proxy || "")) return undefined;
  return parseProxy(address.includes("://") ? address : `http://${address}`, variable);
}

function parseProxy(address: string, source: string): URL {
  try {
    const url = new URL(address);
    if (url.hostname && /^(https?|socks5h?):$/.test(url.protocol) && loginOf(url)) return url;
  } catch {
    // The error would quote the password.
  }
  throw new Failure(`${source} is not an http, https or socks5 address`, {
    advice: [{ say: "Write it like http://proxy.example:3128, and a % in its password as %25." }],
  });
}

export function loginOf({ username, password }: URL): [user: string, password: string] {
  return [decodeURIComponent(username), decodeURIComponent(password)];
}

function isExempt(target: URL, noProxy: string): boolean {
  const host = hostOf(target);
  const port = target.port || (target.protocol === "https:" ? "443" : "80");
  const entries = ["127.0.0.0/8", "::1", ...noProxy.toLowerCase().split(",")];
  return host === "localhost" || entries.some((entry) => covers(entry.trim(), host, port));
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
