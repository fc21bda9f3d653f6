import http from "node:http";
import https from "node:https";
import type { Tls } from "../cluster/control-plane.ts";
import { close, freePort, type Json, LOOPBACK, listen, readJson, sendJson } from "../http.ts";
import { sleep } from "../waiting.ts";
import { demoCatalog, MYSQL_BASIC_ID, MYSQL_ID } from "./catalog.ts";
import { type Call, type Reply, type Service, Services } from "./services.ts";

/**
 * A number refuses with that status. "hang" keeps the call unanswered, and "async-hang" keeps the
 * operation in progress, until another answer is set.
 */
export type Answer =
  number | { status: number; description: string } | "ok" | "hang" | "async" | "async-fail" | "async-hang";

/** A function answers each call as it sees fit. */
export type Answers = Partial<Record<Call["operation"], Answer | ((call: Call) => Answer)>>;

export interface BrokerOptions {
  catalog?: Json;
  credentials?: Json;
  auth?: { username: string; password: string } | { token: string };
  tls?: Tls;
}

const ROUTE = /^\/v2\/service_instances\/(.+?)(?:\/service_bindings\/(.+?))?(\/last_operation)?$/;
const ON_INSTANCE: Json = { PUT: "provision", PATCH: "update", DELETE: "deprovision" };
const ON_BINDING: Json = { PUT: "bind", DELETE: "unbind" };

/** An Open Service Broker that can be told to be slow, to fail or to vanish. */
export class DemoBroker {
  readonly calls: Call[] = [];
  readonly services = new Services();
  catalog: Json;
  private port = 0;
  private answers: Answers = {};
  private delay = 0;
  private readonly unfinished = new Map<string, Call>();
  private readonly server: http.Server;

  constructor(private readonly options: BrokerOptions = {}) {
    this.catalog = options.catalog ?? demoCatalog();
    if (options.credentials) this.services.credentials = options.credentials;
    const serve: http.RequestListener = (request, response) => {
      this.serve(request).then(
        (reply) => sendJson(response, ...reply),
        () => response.destroy(),
      );
    };
    this.server = options.tls ? https.createServer(options.tls, serve) : http.createServer(serve);
  }

  get url(): string {
    return `${this.options.tls ? "https" : "http"}://${LOOPBACK}:${this.port}`;
  }

  /** Starts listening; after `vanish`, at the same address and with the same services. */
  async return(): Promise<void> {
    this.port ||= await freePort();
    if (!this.server.listening) await listen(this.server, this.port);
  }

  vanish(): Promise<void> {
    return close(this.server);
  }

  /** Changes the answers that are named. With none named, every operation succeeds again. */
  answer(answers: Answers): void {
    this.answers = Object.keys(answers).length > 0 ? { ...this.answers, ...answers } : {};
  }

  slow(milliseconds: number): void {
    this.delay = milliseconds;
  }

  /** Takes a new catalog, or a function that edits the present one. */
  setCatalog(catalog: Json | ((catalog: Json) => unknown)): void {
    if (typeof catalog === "function") catalog(this.catalog);
    else this.catalog = catalog;
  }

  holds(instanceId: string): boolean {
    return this.services.byId.has(instanceId);
  }

  /** Makes a service that no cluster knows of; a basic MySQL unless told otherwise. */
  seed(instanceId: string, service: Partial<Service> = {}): void {
    const usual = { serviceId: MYSQL_ID, planId: MYSQL_BASIC_ID, bindings: new Set<string>() };
    this.services.byId.set(instanceId, { ...usual, ...service });
  }

  private async serve(request: http.IncomingMessage): Promise<Reply> {
    const call = await readCall(request);
    if (!call) return [404, { description: "no such route" }];
    if (!this.accepts(request.headers.authorization)) return [401, { description: "wrong credentials" }];
    this.calls.push(call);
    if (this.delay) await sleep(this.delay);
    let answer = this.answerTo(call);
    for (; answer === "hang"; answer = this.answerTo(call)) {
      await sleep(20);
      if (request.socket.destroyed) throw new Error("the caller left");
    }
    const reply = this.reply(call, answer);
    call.status = reply[0];
    return reply;
  }

  private accepts(authorization: string | undefined): boolean {
    const { auth } = this.options;
    if (!auth) return true;
    if ("token" in auth) return authorization === `Bearer ${auth.token}`;
    return authorization === `Basic ${Buffer.from(`${auth.username}:${auth.password}`).toString("base64")}`;
  }

  private answerTo(call: Call): Answer {
    const answer = this.answers[call.operation] ?? "ok";
    return typeof answer === "function" ? answer(call) : answer;
  }

  private reply(call: Call, answer: Answer): Reply {
    if (typeof answer === "number") return [answer, { description: `the broker answered ${answer}` }];
    if (typeof answer === "object") return [answer.status, { description: answer.description }];
    if (call.operation === "catalog") return [200, this.catalog];
    if (call.operation === "poll") return this.progress(call.instanceId);
    if (answer === "ok") return this.services.apply(call);
    if (!call.url.includes("accepts_incomplete=true")) return [422, { error: "AsyncRequired" }];
    this.unfinished.set(call.instanceId, call);
    return [202, { operation: call.operation }];
  }

  private progress(instanceId: string): Reply {
    const call = this.unfinished.get(instanceId);
    if (!call) return [410, {}];
    const answer = this.answerTo(call);
    if (answer === "async-hang") return [200, { state: "in progress", description: "working" }];
    if (answer !== "async" && answer !== "ok")
      return [200, { state: "failed", description: "quota exceeded" }];
    const [status, { description = "done" }] = this.services.apply(call);
    return [200, { state: status < 300 || status === 410 ? "succeeded" : "failed", description }];
  }
}

async function readCall(request: http.IncomingMessage): Promise<Call | undefined> {
  const { method = "", url = "" } = request;
  const [path = ""] = url.split("?");
  const apiVersion = request.headers["x-broker-api-version"]?.toString();
  const seen = { method, url, apiVersion, body: await readJson(request) };
  if (path === "/v2/catalog") return { ...seen, operation: "catalog", instanceId: "" };
  const [, instance, binding, poll] = ROUTE.exec(path) ?? [];
  const operation = poll ? "poll" : (binding ? ON_BINDING : ON_INSTANCE)[method];
  if (!instance || !operation) return undefined;
  const ids = { instanceId: decodeURIComponent(instance), bindingId: binding && decodeURIComponent(binding) };
  return { ...seen, operation, ...ids };
}
