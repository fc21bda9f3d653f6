import type { Agent, RequestOptions } from "node:https";
import { connect, isIP, type Socket } from "node:net";
import { type ConnectionOptions, connect as startTls } from "node:tls";
import { hostOf } from "../../base/url.ts";
import { loginOf } from "./proxy.ts";

/**
 * client-node's agent for an https server behind a proxy. As in kubectl, an https proxy is held to the server's
 * authorities. The agent would send an IP address as a TLS name, and look up an IPv6 one with its brackets.
 */
export function correctTunnel(agent: Agent, proxy: URL, options: RequestOptions): void {
  const { protocol, port, username, password } = proxy;
  const hostname = hostOf(proxy);
  Object.assign(agent, {
    proxy: { protocol, port, username, password, hostname: isIP(hostname) ? "" : hostname },
    proxyRequestOptions: { ...options, hostname },
  });
}

/** A request for an http server, as its proxy takes it. */
export function forwarded(
  { path, headers, ...options }: RequestOptions,
  url: URL,
  proxy: URL,
): RequestOptions {
  const login = proxy.username && `Basic ${Buffer.from(loginOf(proxy).join(":")).toString("base64")}`;
  const added = { Host: url.host, ...(login && { "Proxy-Authorization": login }) };
  return { ...options, path: url.origin + path, headers: { ...headers, ...added } };
}

/** client-node's SOCKS agent resolves the server's name itself, where Go's proxy does, and cannot be stopped. */
export async function useSocks(
  agent: Agent,
  proxy: URL,
  secure: boolean,
  signal: AbortSignal,
): Promise<void> {
  const { SocksClient } = await import("socks");
  const address = { host: hostOf(proxy), port: Number(proxy.port || 1080) };
  const [userId, password] = loginOf(proxy);
  function createConnection(
    target: ConnectionOptions,
    done: (error: unknown, socket?: Socket) => void,
  ): void {
    SocksClient.createConnection({
      command: "connect",
      proxy: { ...address, userId, password, type: 5 },
      destination: { host: target.host ?? "", port: Number(target.port) },
      existing_socket: connect({ ...address, noDelay: true, signal }),
    }).then(({ socket }) => done(null, secure ? startTls({ ...target, socket }) : socket), done);
  }
  Object.assign(agent, { createConnection });
}
