// socks-proxy-agent has one timeout for the handshake and for a quiet stream, and cannot be told to stop.

import { type Agent, type AgentOptions, Agent as HttpAgent } from "node:http";
import { Agent as HttpsAgent } from "node:https";
import { connect, type Socket } from "node:net";
import { type ConnectionOptions, connect as startTls } from "node:tls";
import { SocksClient, type SocksRemoteHost } from "socks";

export interface SocksProxy extends SocksRemoteHost {
  userId: string;
  password: string;
}

/** As in Go, the proxy resolves the server's name. */
export function socksAgent(
  proxy: SocksProxy,
  secure: boolean,
  options: AgentOptions,
  closed: AbortSignal,
): Agent {
  async function tunnel(target: ConnectionOptions): Promise<Socket> {
    const { socket } = await SocksClient.createConnection({
      command: "connect",
      proxy: { ...proxy, type: 5 },
      destination: { host: target.host ?? "", port: Number(target.port) },
      existing_socket: connect({ host: proxy.host, port: proxy.port, noDelay: true, signal: closed }),
    });
    return secure ? startTls({ ...target, socket }) : socket;
  }
  return Object.assign(new (secure ? HttpsAgent : HttpAgent)(options), {
    createConnection(target: ConnectionOptions, done: (error: Error | null, socket?: Socket) => void): void {
      tunnel(target).then((socket) => done(null, socket), done);
    },
  });
}
