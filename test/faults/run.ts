// One run of a command, with all its requests passing through proxies that strike some of them.

import { randomUUID } from "node:crypto";
import { renameSync, writeFileSync } from "node:fs";
import { type Server, request as sendRequest } from "node:http";
import type { AddressInfo } from "node:net";
import { LOOPBACK } from "../../sandbox/http.ts";
import { kubeconfig } from "../k8s/support.ts";
import type { Result } from "../support/cli.ts";
import { createRecorder, type Hook, type RecordingProxy } from "../support/proxy.ts";
import type { World } from "../support/world.ts";
import { type Injection, identityOf } from "./aim.ts";
import { EXPIRED_CONTINUE, isLogin, type Request, type Target } from "./faults.ts";
import { startInProcess } from "./in-process.ts";

export interface Run {
  result: Result;
  requests: Request[];
  struck: Request[];
}

/** A stall costs this long. A machine too busy to answer within it also ends a run, in a true error. */
export const requestTimeout = "1s";
const stall = 1000;
const longestRun = 60_000;
const proxies = new WeakMap<World, RecordingProxy>();

/** `spawn`: only a process of its own shows that nothing is left to keep it alive. */
export async function runThroughProxies(
  world: World,
  command: string,
  { servers = [], injection, spawn }: { servers?: Server[]; injection?: Injection; spawn?: boolean },
): Promise<Run> {
  if (!proxies.has(world)) proxies.set(world, await world.proxy());
  const proxy = proxies.get(world);
  const ownToken = randomUUID();
  const { token, certificate } = world.api.access;
  const tokenFile = world.file("token", ownToken);
  const cluster = { server: proxy.url, "certificate-authority-data": btoa(certificate) };
  const config = world.file(
    "faulty",
    JSON.stringify(kubeconfig(cluster, { tokenFile }, { namespace: world.namespace })),
  );
  const requests: Request[] = [];
  const struck: Request[] = [];
  const expiredTokens = new Set<string>();
  let lockedOutOf: Target | undefined;

  const hookFor =
    (target: Target, origin?: string): Hook =>
    async (proxied, forward, response) => {
      // An earlier run may have sent it as it ended.
      if (target === "API server" && !proxied.headers.authorization?.includes(ownToken)) return "reset";
      const request = Object.assign(proxied, { target, origin });
      // The copy keeps the headers as the program sent them.
      const seen = Object.create(request, { headers: { value: { ...request.headers } } });
      requests.push(seen);
      const use = `${identityOf(request)} ${request.headers.authorization}`;
      // Only the proxy has the API server's real token. So each 401 for a token is its server's own.
      const signIn = () => {
        if (lockedOutOf === target || expiredTokens.has(use))
          request.headers.authorization = "Bearer expired";
        else if (target === "API server") request.headers.authorization = `Bearer ${token}`;
      };
      const pass = () =>
        lockedOutOf === target && isLogin(request)
          ? { status: 401, body: { error: "unauthorized" } }
          : void signIn();
      if (request.query.get("continue") === EXPIRED_CONTINUE) return { status: 410 };
      if (!injection?.isTarget(request)) return pass();
      struck.push(seen);
      const verdict = await injection.fault.strike({
        request,
        response,
        kill: running.kill,
        forward() {
          signIn();
          return forward();
        },
        expireToken() {
          expiredTokens.add(use);
          writeFileSync(`${tokenFile}.new`, `${ownToken}-${struck.length}`);
          renameSync(`${tokenFile}.new`, tokenFile);
        },
        expireForGood() {
          lockedOutOf = target;
        },
      });
      return verdict ?? pass();
    };
  proxy.intercept(hookFor("API server"));
  const taps = servers.map((server) => tap(server, (origin) => hookFor("platform", origin)));

  const line = injection?.fault.hangs ? `${command} --request-timeout ${requestTimeout}` : command;
  const running = spawn ? world.start(line, { kubeconfig: config }) : startInProcess(world, line, config);
  let isOverdue = false;
  const startedAt = Date.now();
  const watchdog = setInterval(() => {
    // The stalls are our doing, and a long command takes dozens of them.
    const stalled = injection?.fault.hangs ? struck.length * stall : 0;
    isOverdue ||= Date.now() - startedAt - stalled > longestRun;
    if (isOverdue) running.kill("SIGKILL");
  }, stall);
  const result = await running.result;
  clearInterval(watchdog);
  for (const remove of taps) remove();
  if (isOverdue) result.code = Number.NaN;
  return { result, requests, struck };
}

/**
 * The CLI and the operator have a platform's address from the same Secret. So the proxy stands inside the server,
 * and knows the CLI by its User-Agent. Returns a function that takes it out again.
 */
function tap(server: Server, hookFor: (origin: string) => Hook): () => void {
  const origin = `http://${LOOPBACK}:${(server.address() as AddressInfo).port}`;
  const recorder = createRecorder(({ method, url, headers }) =>
    sendRequest(origin + url, { method, headers: { ...headers, "user-agent": "proxy" } }),
  );
  recorder.intercept(hookFor(origin));
  const [serve] = server.listeners("request");
  server.removeAllListeners("request").on("request", (request, response) => {
    const isOurs = request.headers["user-agent"]?.startsWith("kubectl-svcat/");
    (isOurs ? recorder.handle : serve)(request, response);
  });
  return () => {
    server.removeAllListeners("request").on("request", serve);
    recorder.throwFailure();
  };
}
