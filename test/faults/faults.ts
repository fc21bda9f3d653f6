import { writeFileSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { buffer, json } from "node:stream/consumers";
import type { ProxiedRequest, Verdict } from "../support/proxy.ts";

export interface FaultContext {
  request: ProxiedRequest;
  /** Lands the request on the API server. */
  forward(): Promise<IncomingMessage>;
  response: ServerResponse;
  /** The token that the program holds stops working. Returns its file, and a token that works. */
  expireToken(): { tokenFile: string; fresh: string };
  kill(signal: NodeJS.Signals): void;
}

export interface Fault {
  name: string;
  suits(request: ProxiedRequest): boolean;
  strike(moment: FaultContext): Verdict | Promise<Verdict>;
  /** Whether the command must succeed all the same. */
  isHarmless?(request: ProxiedRequest): boolean;
  /** Where it is harmless, the very same request is sent again, so one run can take it at every such request. */
  isResent?: boolean;
  /** A true error names the fault. */
  error?: RegExp;
  /** For a signal, which only a real process can be sent. */
  exitCode?: number;
  /** Only --request-timeout ends it. */
  hangs?: boolean;
}

/** The proxy answers 410 to any request that carries it. */
export const EXPIRED_CONTINUE = "expired";

const always = () => true;
const isWrite = (request: ProxiedRequest) => request.isWrite;
const isRead = (request: ProxiedRequest) => !request.isWrite;
const isWatch = (request: ProxiedRequest) => request.isWatch;
const lost = /lost the connection/;

function refusal(code: number, reason: string) {
  return { kind: "Status", apiVersion: "v1", status: "Failure", code, reason, message: `injected ${reason}` };
}

async function land({ forward }: FaultContext): Promise<void> {
  (await forward()).resume();
}

async function sendHalf({ request, forward, response }: FaultContext): Promise<void> {
  const answer = await forward();
  const content = request.isWatch ? Buffer.from('{"type":"MODIFIED","object":{') : await buffer(answer);
  response.writeHead(answer.statusCode ?? 200, answer.headers);
  await new Promise((resolve) => response.write(content.subarray(0, content.length / 2), resolve));
}

function signalling(name: string, signal: NodeJS.Signals, exitCode: number, lands: boolean): Fault {
  return {
    name,
    exitCode,
    suits: lands ? always : isWrite,
    async strike(moment) {
      if (lands) await land(moment);
      moment.kill(signal);
      return "hang";
    },
  };
}

export const faults: Fault[] = [
  {
    name: "reset before landing",
    isResent: true,
    suits: always,
    strike: () => "reset",
    isHarmless: isRead,
    error: lost,
  },
  {
    name: "reset after landing",
    suits: isWrite,
    strike: (moment) => land(moment).then(() => "reset"),
    error: lost,
  },
  {
    name: "429",
    isResent: true,
    suits: always,
    strike: () => ({ status: 429, body: refusal(429, "TooManyRequests"), headers: { "retry-after": "1" } }),
    isHarmless: always,
  },
  {
    name: "500 before landing",
    isResent: true,
    suits: always,
    strike: () => ({ status: 500 }),
    isHarmless: isRead,
    error: /HTTP 500/,
  },
  {
    name: "500 after landing",
    suits: isWrite,
    strike: (moment) => land(moment).then(() => ({ status: 500 })),
    error: /HTTP 500/,
  },
  {
    name: "409",
    suits: isWrite,
    strike: () => ({ status: 409, body: refusal(409, "Conflict") }),
    error: /changed since it was read|injected Conflict/,
  },
  {
    name: "cut body",
    isResent: true,
    suits: always,
    strike: (moment) => sendHalf(moment).then(() => "reset"),
    isHarmless: isRead,
    error: lost,
  },
  {
    name: "stalled body",
    hangs: true,
    suits: (request) => !request.isWatch,
    strike: (moment) => sendHalf(moment).then(() => "hang"),
    error: /did not answer within/,
  },
  {
    name: "expired continue token",
    suits: (request) => request.query.has("limit"),
    async strike({ request, forward }) {
      delete request.headers["accept-encoding"];
      const answer = await forward();
      const list = await json(answer);
      return {
        status: answer.statusCode,
        body: { ...list, metadata: { ...list.metadata, continue: EXPIRED_CONTINUE } },
      };
    },
    isHarmless: always,
  },
  {
    name: "410 on a watch",
    suits: isWatch,
    strike: () => ({
      status: 200,
      body: `${JSON.stringify({ type: "ERROR", object: refusal(410, "Expired") })}\n`,
    }),
    isHarmless: always,
  },
  {
    name: "silence on a watch",
    hangs: true,
    suits: isWatch,
    strike({ response }) {
      response.writeHead(200).flushHeaders();
      return "hang";
    },
    isHarmless: always,
  },
  {
    name: "credential expires, renewed",
    suits: always,
    strike({ expireToken }) {
      const { tokenFile, fresh } = expireToken();
      writeFileSync(tokenFile, fresh);
    },
    isHarmless: always,
  },
  {
    name: "credential expires for good",
    suits: always,
    strike: ({ expireToken }) => void expireToken(),
    error: /did not accept your credentials/,
  },
  signalling("SIGINT", "SIGINT", 130, true),
  signalling("SIGKILL before landing", "SIGKILL", 137, false),
  signalling("SIGKILL after landing", "SIGKILL", 137, true),
];
