import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Json } from "../http.ts";
import { demoCredentials } from "./catalog.ts";

export type Change = "provision" | "update" | "deprovision" | "bind" | "unbind";

export interface Call {
  operation: Change | "catalog" | "poll";
  instanceId: string;
  bindingId?: string;
  method: string;
  url: string;
  body: Json;
  apiVersion?: string;
  /** Absent while the call is unanswered. */
  status?: number;
}

export interface Service {
  serviceId: string;
  planId: string;
  parameters?: Json;
  bindings: Set<string>;
}

export type Reply = [status: number, body: Json];

/** What a broker has really made, and so would be charging for. */
export class Services {
  readonly byId = new Map<string, Service>();
  credentials = demoCredentials();
  /** Otherwise every binding gets the same one, and none can be rotated. */
  issuesOwnPasswords = false;

  /** The IDs of the bindings that have not been revoked. */
  get bindings(): string[] {
    return [...this.byId.values()].flatMap(({ bindings }) => [...bindings]);
  }

  /** Whether this password would log in. */
  accepts(password: string): boolean {
    return this.bindings.some((id) => this.credentialsOf(id).password === password);
  }

  private credentialsOf(bindingId: string): Json {
    const password = createHash("sha256").update(bindingId).digest("hex").slice(0, 20);
    return this.issuesOwnPasswords ? { ...this.credentials, password } : this.credentials;
  }

  apply({ operation, instanceId, bindingId = "", body }: Call): Reply {
    const service = this.byId.get(instanceId);
    if (operation === "provision") return this.provision(instanceId, body);
    if (operation === "deprovision") return [this.byId.delete(instanceId) ? 200 : 410, {}];
    if (operation === "unbind") return [service?.bindings.delete(bindingId) ? 200 : 410, {}];
    if (!service) return [400, { description: `there is no instance ${instanceId}` }];
    if (operation === "update") {
      service.planId = body.plan_id ?? service.planId;
      service.parameters = body.parameters ?? service.parameters;
      return [200, {}];
    }
    const status = service.bindings.has(bindingId) ? 200 : 201;
    service.bindings.add(bindingId);
    return [status, { credentials: this.credentialsOf(bindingId) }];
  }

  private provision(id: string, body: Json): Reply {
    const wanted = { serviceId: body.service_id, planId: body.plan_id, parameters: body.parameters };
    const made = { dashboard_url: `https://dashboard.example.test/${encodeURIComponent(id)}` };
    const held = this.byId.get(id);
    if (!held) {
      this.byId.set(id, { ...wanted, bindings: new Set() });
      return [201, made];
    }
    const { serviceId, planId, parameters } = held;
    return isDeepStrictEqual({ serviceId, planId, parameters }, wanted)
      ? [200, made]
      : [409, { description: `instance ${id} exists with other settings` }];
  }
}
