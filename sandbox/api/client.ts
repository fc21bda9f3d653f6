import { Agent } from "node:https";
import { type Json, open, type Request, send } from "../http.ts";
import { defineKind, type KindName, kindOf } from "./kinds.ts";

export interface Access {
  server: string;
  certificate: string;
  token: string;
}

/** Without either, a call uses the client's own namespace. */
export interface Where {
  namespace?: string;
  allNamespaces?: boolean;
}

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof ApiError && statuses.includes(error.status);
}

/** For `.catch(ignore(404))`. */
export function ignore(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasStatus(error, ...statuses)) throw error;
  };
}

/** A small Kubernetes client. It shares no code with the CLI, so that it can witness what the CLI did. */
export class Api {
  constructor(
    readonly access: Access,
    readonly namespace = "default",
    private readonly agent = new Agent({ ca: access.certificate, keepAlive: true }),
  ) {}

  in(namespace: string | undefined): Api {
    return new Api(this.access, namespace, this.agent);
  }

  path(name: KindName, object = "", where: Where = {}): string {
    const { apiVersion, plural, namespaced } = kindOf(name);
    const scope =
      namespaced && !where.allNamespaces ? `/namespaces/${where.namespace ?? this.namespace}` : "";
    return `/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}${scope}/${plural}${object && `/${object}`}`;
  }

  /** A PATCH with an array is a JSON Patch, and with an object a merge patch. */
  async request(method: string, path: string, body?: unknown): Promise<Json> {
    const patchType = `application/${Array.isArray(body) ? "json" : "merge"}-patch+json`;
    const headers = method === "PATCH" ? { "content-type": patchType } : {};
    const answer = await send(this.access.server + path, { ...this.credentials(headers), method, body });
    if (answer.status >= 400) throw new ApiError(answer.status, answer.body.message);
    return answer.body;
  }

  /** Undefined when there is no such object. */
  get(kind: KindName, name: string, where?: Where): Promise<Json | undefined> {
    return this.request("GET", this.path(kind, name, where)).catch(ignore(404));
  }

  async list(kind: KindName, where?: Where): Promise<Json[]> {
    return (await this.request("GET", this.path(kind, "", where))).items;
  }

  create(
    name: KindName,
    object: Json,
    where: Where = { namespace: object.metadata?.namespace },
  ): Promise<Json> {
    const { apiVersion, kind } = kindOf(name);
    return this.request("POST", this.path(name, "", where), { apiVersion, kind, ...object });
  }

  /** Fails with 409 if the object has changed since it was read. */
  replace(object: Json, subresource: "" | "/status" = ""): Promise<Json> {
    const { name, namespace } = object.metadata;
    const kind = defineKind(object.apiVersion, object.kind, Boolean(namespace));
    return this.request("PUT", this.path(kind, name, { namespace }) + subresource, object);
  }

  patch(kind: KindName, name: string, patch: unknown, where?: Where): Promise<Json> {
    return this.request("PATCH", this.path(kind, name, where), patch);
  }

  patchStatus(kind: KindName, name: string, patch: Json, where?: Where): Promise<Json> {
    const body = Array.isArray(patch) || "status" in patch ? patch : { status: patch };
    return this.request("PATCH", `${this.path(kind, name, where)}/status`, body);
  }

  delete(kind: KindName, name: string, where?: Where): Promise<Json> {
    return this.request("DELETE", this.path(kind, name, where));
  }

  /** Whether RBAC lets a user do something. */
  async allows(user: { user: string; groups?: string[] }, resourceAttributes: Json): Promise<boolean> {
    return (await this.create("subjectAccessReview", { spec: { ...user, resourceAttributes } })).status
      .allowed;
  }

  /** Reports every object of a kind, then every change, until the stream ends or the signal aborts. */
  async follow(
    kind: KindName,
    signal: AbortSignal,
    handlers: { listed(objects: Json[]): void; changed(type: string, object: Json): void },
  ): Promise<void> {
    const path = this.path(kind, "", { allNamespaces: true });
    const list = await this.request("GET", path);
    handlers.listed(list.items);
    const url = `${this.access.server}${path}?watch=1&resourceVersion=${list.metadata.resourceVersion}`;
    const stream = await open(url, { ...this.credentials(), signal });
    stream.socket.unref();
    let unfinished = "";
    for await (const chunk of stream.setEncoding("utf8")) {
      const lines = (unfinished + chunk).split("\n");
      unfinished = lines.pop() ?? "";
      for (const { type, object } of lines.map((line) => JSON.parse(line))) {
        if (!object || type === "ERROR") return;
        handlers.changed(type, object);
      }
    }
  }

  private credentials(headers = {}): Request {
    return { agent: this.agent, headers: { ...headers, authorization: `Bearer ${this.access.token}` } };
  }
}
