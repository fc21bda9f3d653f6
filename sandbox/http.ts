import http from "node:http";
import https from "node:https";
import { type AddressInfo, createServer, type Server } from "node:net";
import { text } from "node:stream/consumers";

// biome-ignore lint/suspicious/noExplicitAny: the sandbox reads only JSON that it or an API server has checked
export type Json = Record<string, any>;

export const LOOPBACK = "127.0.0.1";

export interface Request extends https.RequestOptions {
  body?: unknown;
}

/** Sends a JSON request and resolves once the headers of the answer are in. */
export function open(url: string, { body, ...options }: Request = {}): Promise<http.IncomingMessage> {
  const payload = body === undefined ? undefined : JSON.stringify(body);
  const framing = payload && {
    "content-type": "application/json",
    "content-length": Buffer.byteLength(payload),
  };
  return new Promise((resolve, reject) => {
    (url.startsWith("https:") ? https : http)
      .request(url, { ...options, headers: { ...framing, ...options.headers } }, resolve)
      .on("error", reject)
      .end(payload);
  });
}

export async function send(url: string, request?: Request): Promise<{ status: number; body: Json }> {
  const response = await open(url, request);
  return { status: response.statusCode ?? 0, body: await readJson(response) };
}

/** Text that is not JSON comes back as `message`. */
export async function readJson(message: http.IncomingMessage): Promise<Json> {
  const content = await text(message);
  try {
    return content ? JSON.parse(content) : {};
  } catch {
    return { message: content };
  }
}

export function sendJson(response: http.ServerResponse, status: number, body: unknown): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}

export function listen(server: Server, port = 0): Promise<number> {
  return new Promise((resolve, reject) => {
    server.once("error", reject).listen(port, LOOPBACK, () => {
      server.off("error", reject).unref();
      resolve((server.address() as AddressInfo).port);
    });
  });
}

export function close(server: http.Server): Promise<void> {
  return new Promise((resolve) => {
    server.close(() => resolve());
    server.closeAllConnections();
  });
}

const portsTried = new Set<number>();

/** A port below the range given to outgoing connections, so that it stays free until it is used. */
export async function freePort(): Promise<number> {
  for (;;) {
    const candidate = 10_300 + Math.floor(Math.random() * 22_000);
    if (portsTried.has(candidate)) continue;
    portsTried.add(candidate);
    const probe = createServer();
    const port = await listen(probe, candidate).catch((error) => {
      if (error.code !== "EADDRINUSE") throw error;
    });
    if (!port) continue;
    await new Promise((resolve) => probe.close(resolve));
    return port;
  }
}
