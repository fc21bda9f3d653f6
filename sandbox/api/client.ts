import { Agent } from "node:https";
import {
  type HttpMethod,
  KubeConfig,
  KubernetesObjectApi,
  type RequestContext,
  type ResponseContext,
  Watch,
} from "@kubernetes/client-node";
import type { Json } from "../http.ts";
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

/** client-node would open a connection for each request. */
class KeepAliveConfig extends KubeConfig {
  private readonly agent: Agent;

  constructor({ server, certificate, token }: Access) {
    super();
    const cluster = { name: "sandbox", server, caData: btoa(certificate), skipTLSVerify: false };
    this.loadFromClusterAndUser(cluster, { name: "witness", token });
    this.agent = new Agent({ ca: certificate, keepAlive: true });
  }

  override async applySecurityAuthentication(context: RequestContext): Promise<void> {
    await super.applySecurityAuthentication(context);
    context.setAgent(this.agent);
  }
}

function patchType(path: string, body: unknown): string {
  if (path.includes("force=true")) return "apply-patch+yaml";
  return Array.isArray(body) ? "json-patch+json" : "merge-patch+json";
}

/** client-node's object client, for any path. Its typed models would drop fields and turn times into dates. */
class JsonApi extends KubernetesObjectApi {
  send(method: string, path: string, body: unknown): Promise<Json> {
    const request = this.configuration.baseServer.makeRequestContext(path, method as HttpMethod);
    request.setHeaderParam(
      "Content-Type",
      `application/${method === "PATCH" ? patchType(path, body) : "json"}`,
    );
    request.setHeaderParam("Accept-Encoding", "identity");
    if (body !== undefined) request.setBody(JSON.stringify(body));
    return this.requestPromise(request);
  }

  protected override async processResponse<T>({
    httpStatusCode,
    headers,
    body,
  }: ResponseContext): Promise<T> {
    const text = await body.text();
    const content = headers["content-type"]?.includes("json") ? JSON.parse(text) : { message: text };
    if (httpStatusCode >= 400) throw new ApiError(httpStatusCode, content.message);
    return content;
  }
}

/** client-node's API client and watch, which the CLI does not use, so that this can witness what the CLI did. */
export class Api {
  constructor(
    readonly access: Access,
    readonly namespace = "default",
    private readonly config: KubeConfig = new KeepAliveConfig(access),
  ) {}

  in(namespace: string | undefined): Api {
    return new Api(this.access, namespace, this.config);
  }

  path(name: KindName, object = "", where: Where = {}): string {
    const { apiVersion, plural, namespaced } = kindOf(name);
    const scope =
      namespaced && !where.allNamespaces ? `/namespaces/${where.namespace ?? this.namespace}` : "";
    return `/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}${scope}/${plural}${object && `/${object}`}`;
  }

  /** A PATCH with an array is a JSON Patch, with an object a merge patch, and with `force=true` an apply. */
  request(method: string, path: string, body?: unknown): Promise<Json> {
    return this.config.makeApiClient(JsonApi).send(method, path, body);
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
    if (signal.aborted) return;
    let watch: Promise<AbortController>;
    let stop = (): void => {};
    await new Promise<void>((resolve, reject) => {
      const onEvent = (type: string, object: Json): void => {
        // client-node would swallow the handler's error.
        try {
          if (!object || type === "ERROR") resolve();
          else if (!signal.aborted) handlers.changed(type, object);
        } catch (error) {
          reject(error);
        }
      };
      const onEnd = (error: unknown): void => (error ? reject(error) : resolve());
      watch = new Watch(this.config).watch(
        path,
        { resourceVersion: list.metadata.resourceVersion },
        onEvent,
        onEnd,
      );
      stop = () => resolve();
      signal.addEventListener("abort", stop);
    }).finally(() => {
      signal.removeEventListener("abort", stop);
      watch.then((request) => request.abort());
    });
  }
}
