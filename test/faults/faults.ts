import type { IncomingMessage, ServerResponse } from "node:http";
import { buffer, json } from "node:stream/consumers";
import type { ProxiedRequest, Verdict } from "../support/proxy.ts";

/** A platform is Service Manager or Cloud Foundry, with its login server. */
export type Target = "API server" | "platform";

export interface Request extends ProxiedRequest {
  target: Target;
  /** Which of a platform's servers it went to. */
  origin?: string;
}

export interface FaultContext {
  request: Request;
  /** Lands the request on its server. */
  forward(): Promise<IncomingMessage>;
  response: ServerResponse;
  /** The server refuses the token of this request, and there is a new one to be had. */
  expireToken(): void;
  /** The server refuses this request and every later one. */
  expireForGood(): void;
  kill(signal: NodeJS.Signals): void;
}

export interface Fault {
  name: string;
  target: Target;
  suits(request: Request): boolean;
  strike(moment: FaultContext): Verdict | Promise<Verdict>;
  /** Whether the command must succeed all the same. */
  isHarmless?(request: Request): boolean;
  /** Whether the command is not meant to get over it. Where it is, one run can take the fault at every request. */
  isFatal?(request: Request): boolean;
  /** A request can get over it only once. */
  isOnce?: boolean;
  /** A true error names the fault. */
  error?: RegExp;
  /** For a signal. */
  exitCode?: number;
  /** Only --request-timeout ends it. */
  hangs?: boolean;
}

/** Whether it stores something. A dry run, a review and a login do not. */
export function isChange({ isWrite, path, query, body }: Request): boolean {
  return isWrite && !query.has("dryRun") && !body?.dryRun && !isLogin({ path });
}

export const isLogin = ({ path }: Pick<Request, "path">): boolean => path === "/oauth/token";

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

function signalling(name: string, signal: NodeJS.Signals, exitCode: number, lands: boolean) {
  return {
    name,
    exitCode,
    // A process that is killed at a read leaves what it would leave at the change before or after it.
    suits: signal === "SIGKILL" ? isChange : always,
    isFatal: always,
    async strike(moment) {
      if (lands) await land(moment);
      moment.kill(signal);
      return "hang";
    },
  };
}

const onAnyServer: Omit<Fault, "target">[] = [
  {
    name: "reset before landing",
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
    suits: always,
    strike: () => ({ status: 429, body: refusal(429, "TooManyRequests"), headers: { "retry-after": "1" } }),
    isHarmless: always,
  },
  {
    name: "500 before landing",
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
    name: "cut body",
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
    isFatal: isRead,
    error: /did not answer within/,
  },
  {
    name: "credential expires, renewed",
    // A platform's login and its list of links take no token.
    suits: ({ headers }) => /^Bearer/.test(headers.authorization ?? ""),
    strike: ({ expireToken }) => void expireToken(),
    isHarmless: always,
    isOnce: true,
  },
  {
    name: "credential expires for good",
    suits: always,
    strike: ({ expireForGood }) => void expireForGood(),
    isFatal: always,
    error: /did not accept your credentials|with HTTP 401/,
  },
  signalling("SIGINT", "SIGINT", 130, true),
  signalling("SIGKILL before landing", "SIGKILL", 137, false),
  signalling("SIGKILL after landing", "SIGKILL", 137, true),
];

const onApiServer: Omit<Fault, "target">[] = [
  {
    name: "409",
    suits: isWrite,
    strike: () => ({ status: 409, body: refusal(409, "Conflict") }),
    error: /changed since it was read|injected Conflict/,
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
];

function against(target: Target, list: Omit<Fault, "target">[]): Fault[] {
  return list.map((fault) => ({
    ...fault,
    target,
    suits: (request) => request.target === target && fault.suits(request),
  }));
}

export const faults = against("API server", [...onAnyServer, ...onApiServer]);
export const platformFaults = against("platform", onAnyServer);
