import { randomUUID } from "node:crypto";
import type { Json } from "../http.ts";

export type Operation = "create" | "update" | "delete";

export interface Service {
  id: string;
  /** What its operator looks it up by. */
  name: string;
  owner?: string;
  spec: Json;
  last: { type: Operation; state: "succeeded" | "in progress" | "failed"; description?: string };
}

/** `rejected` answers the call with an error; the others accept it, and then fail or never end. */
export interface Fault {
  how: "rejected" | "fails" | "hangs";
  message?: string;
}

export class Rejection extends Error {}

/** What an operator manages: Cloud Foundry, Service Manager or a RabbitMQ broker. */
export class Platform {
  readonly services = new Set<Service>();
  /** The name of the service in each such call, even a rejected one: `instance/db`. */
  readonly calls: Record<Operation, string[]> = { create: [], update: [], delete: [] };
  readonly faults: Partial<Record<Operation, Fault>> = {};

  find(isWanted: (service: Service) => boolean): Service | undefined {
    return [...this.services].find(isWanted);
  }

  named(name: string): Service | undefined {
    return this.find((service) => service.name === name);
  }

  create(name: string, spec: Json, owner?: string): Service {
    const service = { id: randomUUID(), name, owner, spec, last: this.call("create", name) };
    this.services.add(service);
    return service;
  }

  update(service: Service, spec: Json): void {
    Object.assign(service, { last: this.call("update", service.name), spec });
  }

  delete(service: Service): void {
    service.last = this.call("delete", service.name);
    if (service.last.state === "succeeded") this.services.delete(service);
  }

  private call(type: Operation, name: string): Service["last"] {
    this.calls[type].push(name);
    const fault = this.faults[type];
    if (!fault) return { type, state: "succeeded" };
    if (fault.how === "rejected") throw new Rejection(fault.message ?? "rejected");
    return { type, state: fault.how === "fails" ? "failed" : "in progress", description: fault.message };
  }
}
