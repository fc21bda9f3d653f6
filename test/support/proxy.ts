import type { ClientRequest, IncomingHttpHeaders, IncomingMessage, ServerResponse } from "node:http";
import { Agent, createServer, request as sendRequest } from "node:https";
import { pipeline } from "node:stream";
import { buffer } from "node:stream/consumers";
import type { Tls } from "../../sandbox/cluster/control-plane.ts";
import { close, type Json, LOOPBACK, listen } from "../../sandbox/http.ts";

export interface ProxiedRequest {
  /** Counts from 1, as `requests` holds them. */
  number: number;
  method: string;
  /** The path with its query. */
  url: string;
  path: string;
  query: URLSearchParams;
  headers: IncomingHttpHeaders;
  body?: Json;
  /** The body as it was sent, JSON or not. */
  content: string;
  isWatch: boolean;
  isWrite: boolean;
  /** The API server's answer, if the request reached it. */
  status?: number;
}

/**
 * Nothing lets the request through. "reset" drops the connection, and "hang" leaves it as it is, for
 * a hook that says nothing or writes to `response` itself. A status with no body gets a Status object.
 */
export type Verdict = undefined | "reset" | "hang" | { status: number; body?: unknown; headers?: Json };

/** `forward` lands the request, once however often it is called. A hook holds a request by not returning yet. */
export type Hook = (
  request: ProxiedRequest,
  forward: () => Promise<IncomingMessage>,
  response: ServerResponse,
) => Verdict | Promise<Verdict>;

export interface RecordingProxy {
  url: string;
  requests: ProxiedRequest[];
  /** Replaces the hook; with none, everything passes. */
  intercept(hook?: Hook): void;
  /** Rethrows the first error of a hook. */
  stop(): Promise<void>;
}

export async function startProxy(target: string, tls: Tls): Promise<RecordingProxy> {
  const agent = new Agent({ ca: tls.cert, keepAlive: true });
  const { handle, throwFailure, ...recorder } = createRecorder(({ method, url, headers }) =>
    sendRequest(target + url, { method, headers, agent }),
  );
  const server = createServer({ ...tls, keepAliveTimeout: 0 }, handle);
  return {
    ...recorder,
    url: `https://${LOOPBACK}:${await listen(server)}`,
    stop: async () => {
      await close(server);
      agent.destroy();
      throwFailure();
    },
  };
}

/** A proxy less its two ends: `handle` takes a server's requests, and `send` passes one on. */
export function createRecorder(send: (request: ProxiedRequest) => ClientRequest) {
  const requests: ProxiedRequest[] = [];
  const failures: unknown[] = [];
  let hook: Hook | undefined;

  const serve = async (incoming: IncomingMessage, response: ServerResponse): Promise<void> => {
    const content = await buffer(incoming);
    const request = describe(incoming, content, requests.length + 1);
    requests.push(request);
    let landing: Promise<IncomingMessage> | undefined;
    const forward = (): Promise<IncomingMessage> => {
      landing ??= new Promise((resolve, reject) => {
        const answered = (answer: IncomingMessage): void => {
          request.status = answer.statusCode;
          response.once("close", () => answer.destroy());
          resolve(answer);
        };
        send(request).on("response", answered).on("error", reject).end(content);
      });
      return landing;
    };
    const verdict = await hook?.(request, forward, response);
    if (verdict === "reset") response.destroy();
    else if (typeof verdict === "object") answerWith(response, verdict);
    else if (verdict !== "hang") {
      const answer = await forward();
      response.writeHead(answer.statusCode ?? 502, answer.headers).flushHeaders();
      pipeline(answer, response, () => {});
    }
  };
  return {
    requests,
    handle(incoming: IncomingMessage, response: ServerResponse): void {
      serve(incoming, response).catch((error) => {
        if (error.code !== "ECONNRESET") failures.push(error);
        response.destroy();
      });
    },
    intercept(next?: Hook): void {
      hook = next;
    },
    throwFailure(): void {
      if (failures.length > 0) throw failures[0];
    },
  };
}

function describe(
  { method = "", url = "", headers }: IncomingMessage,
  content: Buffer,
  number: number,
): ProxiedRequest {
  const { pathname: path, searchParams: query } = new URL(url, "https://proxy.invalid");
  const body =
    content.length > 0 && headers["content-type"]?.includes("json") ? JSON.parse(`${content}`) : undefined;
  const isWrite = method !== "GET" && !path.endsWith("reviews");
  const isWatch = query.has("watch");
  return { number, method, url, path, query, headers, body, content: `${content}`, isWatch, isWrite };
}

function answerWith(response: ServerResponse, { status, body, headers }: Extract<Verdict, object>): void {
  const failure = {
    apiVersion: "v1",
    kind: "Status",
    status: "Failure",
    code: status,
    message: `the proxy answered ${status}`,
  };
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(typeof body === "string" ? body : JSON.stringify(body ?? failure));
}
