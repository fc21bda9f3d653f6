import { createServer, type IncomingMessage } from "node:http";
import { close, type Json, LOOPBACK, listen, readJson, sendJson } from "../../http.ts";
import { sleep } from "../../waiting.ts";
import {
  ADMIN,
  type Answer,
  type Call,
  DEFINITIONS,
  type Login,
  labelOf,
  type Management,
} from "./management.ts";

/** RabbitMQ has one call to create and to update, and it counts as `create`. */
type Operation = "create" | "delete";

/** What a broker has from the start, or gives its administrator. */
const isBuiltIn = ([collection, first, second]: string[]): boolean =>
  (collection === "vhosts" && first === "/") ||
  (collection === "global-parameters" && /cluster/.test(first ?? "")) ||
  [first, second].includes(ADMIN.username);

/** The binding through which `adopt` asks whether something exists. One that is left behind shows in `contents`. */
const isProbe = ({ path, body }: Call): boolean =>
  path[0] === "bindings" && (body?.routing_key ?? path[6] ?? "").startsWith("svcat-probe-");

/**
 * The RabbitMQ of one test, real or in memory. The operator reaches it through `url`, where its calls are
 * recorded, slowed down or failed. Tests ask it directly.
 */
export class RabbitmqBroker {
  url = "";
  /** What the operator has asked to change, even in vain: `queue/orders`. */
  readonly calls: Record<Operation, string[]> = { create: [], delete: [] };
  readonly faults: Partial<Record<Operation, { how: "rejected" }>> = {};
  /** Milliseconds that each change takes to arrive. */
  delay = 0;
  private readonly deleted = new Set<string>();
  private readonly answers: Promise<Answer>[] = [];
  private readonly server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    const answer = this.serve(request);
    this.answers.push(answer);
    answer.then(
      ({ status, body }) => sendJson(response, status, body),
      () => response.destroy(),
    );
  });

  constructor(private readonly management: Management) {}

  async start(): Promise<this> {
    this.url = `http://${LOOPBACK}:${await listen(this.server)}`;
    return this;
  }

  /** Leaves the broker empty, for the next test. */
  async stop(): Promise<void> {
    await close(this.server);
    await Promise.allSettled(this.answers);
    // A shovel declares its queues again for as long as it exists.
    for (let left = await this.entries(); left.length > 0; left = await this.entries())
      for (const [path] of left) await this.ask("DELETE", path);
  }

  /** A request of the management API, by default as its administrator. */
  ask(method: string, path: string[], body?: Json, login = ADMIN): Promise<Answer> {
    return this.management({ method, path, body, login });
  }

  /** All that has been declared in it, sorted: `exchange/events`, `queue/orders`. */
  async contents(): Promise<string[]> {
    return (await this.entries()).map(([path]) => labelOf(path)).sort();
  }

  async definitionOf(label: string): Promise<Json | undefined> {
    return (await this.entries()).find(([path]) => labelOf(path) === label)?.[1];
  }

  async publish(queue: string, vhost = "/"): Promise<void> {
    const message = { routing_key: queue, payload: "precious", payload_encoding: "string", properties: {} };
    const { body } = await this.ask("POST", ["exchanges", vhost, "amq.default", "publish"], message);
    if (!body.routed) throw new Error(`No queue ${queue} took the message: ${JSON.stringify(body)}`);
  }

  /** Undefined when there is no such queue. It looks at them, because RabbitMQ's statistics lag. */
  async countMessages(queue: string, vhost = "/"): Promise<number | undefined> {
    const peek = { count: 100, ackmode: "ack_requeue_true", encoding: "auto" };
    const { status, body } = await this.ask("POST", ["queues", vhost, queue, "get"], peek);
    if (status !== 200 && status !== 404) throw new Error(`Cannot read ${queue}: ${JSON.stringify(body)}`);
    return status === 200 ? body.length : undefined;
  }

  /** A user without tags may not manage RabbitMQ, but is told so only if the password is right. */
  async logsIn(login: Login): Promise<boolean> {
    const { status, body } = await this.management({ method: "GET", path: ["whoami"], login });
    return status === 200 || body.reason === "Not management user";
  }

  private async entries(): Promise<[string[], Json][]> {
    const { body } = await this.ask("GET", ["definitions"]);
    return Object.entries(DEFINITIONS)
      .flatMap(([list, pathOf]) => body[list].map((entry: Json) => [pathOf(entry), entry]))
      .filter(([path]) => !isBuiltIn(path));
  }

  private async serve(request: IncomingMessage): Promise<Answer> {
    const call = await readCall(request);
    if (call.method === "GET" || call.path[0]?.endsWith("-limits")) return this.management(call);
    const operation = call.method === "DELETE" ? "delete" : "create";
    const [key, label] = [JSON.stringify(call.path), labelOf(call.path)];
    // A pass that starts from a stale cache deletes again, which is news only if the name has come back.
    const isRepeat = operation === "delete" && this.deleted.has(key) && !(await this.definitionOf(label));
    if (!isProbe(call) && !isRepeat) this.calls[operation].push(label);
    if (this.faults[operation])
      return { status: 400, body: { error: "refused", reason: "the test has broken the broker" } };
    if (this.delay > 0) await sleep(this.delay);
    const answer = await this.management(call);
    if (operation === "delete" && answer.status < 300) this.deleted.add(key);
    return answer;
  }
}

async function readCall(request: IncomingMessage): Promise<Call> {
  const { method = "GET", url = "", headers } = request;
  const { pathname, search: query } = new URL(url, `http://${LOOPBACK}`);
  const [username = "", password = ""] = atob(headers.authorization?.replace("Basic ", "") ?? "").split(":");
  const body = method === "PUT" || method === "POST" ? await readJson(request) : undefined;
  const path = pathname.split("/").slice(2).map(decodeURIComponent);
  return { method, path, query, body, login: { username, password } };
}
