import { type Json, send } from "../../http.ts";

export interface Login {
  username: string;
  password: string;
}

export interface Call {
  method: string;
  /** What follows `/api/`, unescaped: `["queues", "/", "orders"]`. */
  path: string[];
  query?: string;
  body?: Json;
  login: Login;
}

export interface Answer {
  status: number;
  body: Json;
}

/** RabbitMQ's management API, wherever it runs. */
export type Management = (call: Call) => Promise<Answer>;

export const ADMIN: Login = { username: "sandbox-admin", password: "sandbox-admin-password" };

export function managementAt(url: string): Management {
  return ({ method, path, query = "", body, login }) =>
    send(`${url}/api/${path.map(encodeURIComponent).join("/")}${query}`, {
      method,
      body,
      auth: `${login.username}:${login.password}`,
    });
}

/** For each list of `GET /api/definitions`, the path of one of its entries. */
export const DEFINITIONS: Record<string, (entry: Json) => string[]> = {
  vhosts: ({ name }) => ["vhosts", name],
  users: ({ name }) => ["users", name],
  queues: ({ vhost, name }) => ["queues", vhost, name],
  exchanges: ({ vhost, name }) => ["exchanges", vhost, name],
  bindings: ({ vhost, source, destination, destination_type }) => [
    ...["bindings", vhost, "e", source],
    ...[destination_type[0], destination],
  ],
  permissions: ({ vhost, user }) => ["permissions", vhost, user],
  topic_permissions: ({ vhost, user }) => ["topic-permissions", vhost, user],
  policies: ({ vhost, name }) => ["policies", vhost, name],
  parameters: ({ component, vhost, name }) =>
    component === "operator_policy"
      ? ["operator-policies", vhost, name]
      : ["parameters", component, vhost, name],
  global_parameters: ({ name }) => ["global-parameters", name],
};

const NOUNS: Record<string, string> = {
  "topic-permissions": "topicpermission",
  "operator-policies": "operatorpolicy",
  "global-parameters": "parameter",
  "federation-upstream": "federation",
  policies: "policy",
};

/** What tests call the thing at a path: `queue/orders`, `permission/USER`, `binding/DESTINATION`. */
export function labelOf(path: string[]): string {
  const [collection = "", ...rest] = path[0] === "parameters" ? path.slice(1) : path;
  const name = collection === "bindings" ? rest[4] : (rest[1] ?? rest[0]);
  return `${NOUNS[collection] ?? collection.replace(/s$/, "")}/${name}`;
}
