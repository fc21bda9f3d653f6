import { isDeepStrictEqual } from "node:util";
import type { Json } from "../../http.ts";
import { ADMIN, type Answer, type Call, DEFINITIONS, type Login } from "./management.ts";

const OK: Answer = { status: 204, body: {} };
const NOT_FOUND: Answer = { status: 404, body: { error: "Object Not Found", reason: "Not Found" } };
const refusal = (status: number, reason: string): Answer => ({ status, body: { error: "refused", reason } });

/** The list of the definitions that a path belongs to, and what the path says of its entry. */
function locate([collection = "", ...rest]: string[]): [string, Json] {
  const [vhost, name] = rest;
  switch (collection) {
    case "vhosts":
    case "users":
    case "global-parameters":
      return [collection.replace("-", "_"), { name: rest[0] }];
    case "permissions":
    case "topic-permissions":
      return [collection.replace("-", "_"), { vhost, user: name }];
    case "operator-policies":
      return ["parameters", { component: "operator_policy", vhost, name }];
    case "parameters":
      return [collection, { component: rest[0], vhost: rest[1], name: rest[2] }];
    case "bindings": {
      const destination_type = rest[3] === "q" ? "queue" : "exchange";
      return [collection, { vhost, source: rest[2], destination_type, destination: rest[4] }];
    }
    default:
      return [collection, { vhost, name }];
  }
}

interface Entry {
  list: string;
  fields: Json;
  messages: Json[];
}

/** As much of RabbitMQ's management API as the stand-in and the tests use, in memory. */
export class MemoryBroker {
  private readonly entries = new Set<Entry>([
    { list: "vhosts", fields: { name: "/" }, messages: [] },
    { list: "users", fields: { name: ADMIN.username, password: ADMIN.password }, messages: [] },
  ]);

  answer({ method, path, query = "", body = {}, login }: Call): Answer {
    if (!this.knows(login)) return refusal(401, "Not_Authorized");
    if (path[0] === "whoami") return { status: 200, body: { name: login.username } };
    if (path[0] === "definitions") return { status: 200, body: this.definitions() };
    if (!this.allows(login, path)) return refusal(400, "ACCESS_REFUSED");
    if (path[3] === "publish") return this.publish(path, body);

    const [list, identity] = locate(path);
    const entry = this.find(list, identity);
    if (method === "PUT" || (method === "POST" && list === "bindings"))
      return this.declare(list, identity, body, entry);
    if (!entry) return NOT_FOUND;
    if (method !== "DELETE") return { status: 200, body: path[3] === "get" ? entry.messages : entry.fields };
    if (path[3] === "contents") {
      entry.messages = [];
      return OK;
    }
    if (query.includes("if-empty") && entry.messages.length > 0) return refusal(400, "not empty");
    this.remove(entry);
    return OK;
  }

  private knows({ username, password }: Login): boolean {
    return Boolean(this.find("users", { name: username, password }));
  }

  /** Others than the administrator may only publish and fetch, as far as their permissions go. */
  private allows({ username: user }: Login, [, vhost, name = "", action]: string[]): boolean {
    if (user === ADMIN.username) return true;
    const rights = this.find("permissions", { vhost, user })?.fields;
    const pattern = action === "publish" ? rights?.write : action === "get" ? rights?.read : undefined;
    return Boolean(pattern) && new RegExp(pattern).test(name);
  }

  /** Every exchange but the default one is taken for a fanout. */
  private publish([, vhost, source]: string[], { routing_key, payload }: Json): Answer {
    const name =
      source === "amq.default" ? routing_key : this.find("bindings", { vhost, source })?.fields.destination;
    const queue = this.find("queues", { vhost, name });
    queue?.messages.push({ payload });
    return { status: 200, body: { routed: Boolean(queue) } };
  }

  private find(list: string, identity: Json): Entry | undefined {
    const matches = ({ fields }: Entry): boolean =>
      Object.entries(identity).every(([key, value]) => fields[key] === value);
    return [...this.entries].find((entry) => entry.list === list && matches(entry));
  }

  private definitions(): Json {
    const of = (list: string): Json[] =>
      [...this.entries].filter((entry) => entry.list === list).map(({ fields }) => fields);
    return Object.fromEntries(Object.keys(DEFINITIONS).map((list) => [list, of(list)]));
  }

  private declare(list: string, identity: Json, body: Json, present?: Entry): Answer {
    const { vhost, user, source, destination, destination_type } = identity;
    if (vhost && !this.find("vhosts", { name: vhost })) return user ? refusal(400, "no vhost") : NOT_FOUND;
    if (user && !this.find("users", { name: user })) return refusal(400, "vhost_or_user_not_found");
    const lacks = (list: string, name?: string): boolean =>
      name !== undefined && !name.startsWith("amq.") && !this.find(list, { vhost, name });
    if (lacks("exchanges", source) || lacks(`${destination_type}s`, destination)) return NOT_FOUND;

    const fields = { ...body, ...identity };
    if (list === "queues") fields.arguments = { "x-queue-type": "classic", ...body.arguments };
    if (!present) this.entries.add({ list, fields, messages: [] });
    else if (list !== "queues" && list !== "exchanges") present.fields = fields;
    else if (!isDeepStrictEqual(present.fields, fields)) return refusal(400, "inequivalent arg");
    return OK;
  }

  /** A vhost takes all that is in it, a user its permissions, and a queue or exchange its bindings. */
  private remove(entry: Entry): void {
    const { list, fields } = entry;
    const goesWithIt = ({ fields: other }: Entry): boolean => {
      if (list === "vhosts") return other.vhost === fields.name;
      if (list === "users") return other.user === fields.name;
      if (other.vhost !== fields.vhost) return false;
      const isDestination = `${other.destination_type}s` === list && other.destination === fields.name;
      return isDestination || (list === "exchanges" && other.source === fields.name);
    };
    for (const other of this.entries) if (other === entry || goesWithIt(other)) this.entries.delete(other);
  }
}
