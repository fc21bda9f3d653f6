import { randomUUID } from "node:crypto";
import type { Json } from "../http.ts";
import { plansIn } from "../platform-catalog.ts";
import { defaultCatalog } from "./catalog.ts";
import { badRequest, SmError } from "./errors.ts";

export type Noun = "instance" | "binding";
export type OperationType = "create" | "update" | "delete";

export interface Operation {
  id: string;
  type: OperationType;
  state: "succeeded" | "in progress" | "failed";
  error?: string;
}

export interface Service {
  id: string;
  noun: Noun;
  /** For tests: `instance/db`. */
  readonly name: string;
  subaccount: string;
  /** As the API shows them, and the parameters that the broker last got. */
  fields: Json;
  last?: Operation;
  /** A deletion failed in a way that makes Service Manager repeat it by itself. */
  isDeletionScheduled?: boolean;
}

/**
 * The broker rejects the call with `status` (400 unless given), or accepts it and then fails or never ends.
 * `throttled` is Service Manager's own 429.
 */
export interface Fault {
  how: "rejected" | "fails" | "hangs" | "throttled";
  message?: string;
  status?: number;
  /** How many calls meet it. All, unless given. */
  times?: number;
}

/** The instances and bindings of every subaccount, and the operations on them. */
export class Services {
  /** What every subaccount is offered. */
  catalog = defaultCatalog();
  readonly services = new Set<Service>();
  readonly operations = new Map<string, Operation>();
  /** The service of each such request, even a refused one. */
  readonly calls: Record<OperationType, string[]> = { create: [], update: [], delete: [] };
  readonly faults: Partial<Record<OperationType, Fault>> = {};
  /** If set, the broker works asynchronously, and takes this many milliseconds. */
  operationTime?: number;
  private readonly hanging: (() => void)[] = [];

  find(isWanted: (service: Service) => boolean): Service | undefined {
    return [...this.services].find(isWanted);
  }

  named(name: string): Service | undefined {
    return this.find((service) => service.name === name);
  }

  /** The name of the instance that a password opens, if it still does. */
  logIn(password: string): string | undefined {
    const binding = this.find(({ fields }) => fields.credentials?.password === password);
    return this.find(({ id }) => id === binding?.fields.service_instance_id)?.name;
  }

  /** Lets the operations that hang succeed. */
  finishOperations(): void {
    for (const finish of this.hanging.splice(0)) finish();
  }

  /** What Service Manager does for up to seven days, once the broker works again. */
  repeatDeletions(): void {
    for (const service of this.services) if (service.isDeletionScheduled) this.services.delete(service);
  }

  create(noun: Noun, subaccount: string, { labels = {}, ...given }: Json): Service {
    const context = { clusterid: labels._clusterid?.[0], namespace: labels._namespace?.[0] };
    const fields: Json = {
      ...given,
      labels: { ...labels, subaccount_id: [subaccount] },
      context,
      ready: false,
    };
    const service: Service = {
      id: randomUUID(),
      noun,
      subaccount,
      fields,
      get name() {
        return `${noun}/${fields.name}`;
      },
    };
    this.count("create", service);
    if (noun === "instance") this.checkNewInstance(service);
    else this.checkNewBinding(service);
    this.callBroker("create", service, () => {
      fields.ready = true;
      if (noun === "binding") fields.credentials = { password: randomUUID() };
    });
    this.services.add(service);
    return service;
  }

  update(service: Service, changes: Json): void {
    this.count("update", service);
    this.requireIdle(service, "update");
    this.callBroker("update", service, () => Object.assign(service.fields, changes, { ready: true }));
  }

  share({ fields }: Service, shared: boolean): void {
    const plan = plansIn(this.catalog).find(({ id }) => id === fields.service_plan_id);
    if (shared && !plan?.metadata?.supportsInstanceSharing)
      throw badRequest(
        `Failed to share the instance. The plan ${plan?.name} does not support instance sharing.`,
      );
    fields.shared = shared;
  }

  /** Changes a binding's name and labels, which does not involve the broker. */
  rename({ fields }: Service, { name = fields.name, labels = [] }: Json): void {
    fields.name = name;
    for (const { op, key, values } of labels) fields.labels[key] = op === "add" ? values : undefined;
  }

  delete(service: Service): void {
    this.count("delete", service);
    this.requireIdle(service, "delete");
    const { length } = [...this.services].filter(({ fields }) => fields.service_instance_id === service.id);
    if (length > 0) {
      const error = `could not delete instance due to ${length} existing bindings`;
      this.begin(service, "delete", { state: "failed", error });
      throw badRequest(error);
    }
    this.callBroker("delete", service, () => this.services.delete(service));
  }

  private checkNewInstance({ name, subaccount, fields }: Service): void {
    if (!plansIn(this.catalog).some(({ id }) => id === fields.service_plan_id))
      throw badRequest("could not find such service plan");
    if (this.find((other) => other.name === name && other.subaccount === subaccount))
      throw new SmError(409, "Conflict", "instance with same name exists for the current tenant");
  }

  private checkNewBinding({ name, subaccount, fields: { service_instance_id: id } }: Service): void {
    const instance = this.find((other) => other.id === id && other.subaccount === subaccount);
    if (!instance) throw badRequest("could not find such service instance");
    if (!instance.fields.ready)
      throw new SmError(
        422,
        "OperationInProgress",
        `creation of instance ${instance.fields.name} is still in progress or failed`,
      );
    if (this.find((other) => other.name === name && other.fields.service_instance_id === id))
      throw new SmError(409, "Conflict", `binding with same name exists for instance with id ${id}`);
  }

  /** A deletion may overtake a creation or an update. Nothing else may overlap. */
  private requireIdle({ last, isDeletionScheduled }: Service, type: OperationType): void {
    const isRunning = last?.state === "in progress";
    const refusal = (text: string): SmError => new SmError(422, "ConcurrentOperationInProgress", text);
    if ((isRunning && last.type === "delete") || (isDeletionScheduled && type === "update"))
      throw refusal("Deletion is currently in progress for this resource");
    if (isRunning && type === "update")
      throw refusal("Another concurrent operation in progress for this resource");
  }

  private count(type: OperationType, { name }: Service): void {
    this.calls[type].push(name);
    if (this.faults[type]?.how !== "throttled") return;
    this.takeFault(type);
    throw new SmError(429, "BadRequest", "The allowed request limit has been reached please try again later");
  }

  private takeFault(type: OperationType): Fault | undefined {
    const fault = this.faults[type];
    if (fault?.times !== undefined && --fault.times === 0) this.faults[type] = undefined;
    return fault;
  }

  private begin(service: Service, type: OperationType, outcome?: Partial<Operation>): Operation {
    service.last = { id: randomUUID(), type, state: "in progress", ...outcome };
    this.operations.set(service.last.id, service.last);
    return service.last;
  }

  private callBroker(type: OperationType, service: Service, apply: () => void): void {
    const { how, message = "rejected", status = 400 } = this.takeFault(type) ?? {};
    const operation = this.begin(service, type);
    const succeed = (): void => {
      apply();
      operation.state = "succeeded";
    };
    const fail = (error: string, isOutcomeUnknown: boolean): void => {
      Object.assign(operation, { state: "failed", error });
      service.isDeletionScheduled ||= type === "delete" && isOutcomeUnknown;
    };
    if (how === "rejected") {
      const error = `Failed ${type} request: Status: ${status}; Description: ${message}`;
      fail(error, status >= 500 || status === 408);
      throw new SmError(502, "BrokerError", error);
    }
    const failLater = (): void =>
      fail(`failed polling operation for ${service.noun} with id ${service.id}: ${message}`, true);
    if (how === "hangs") this.hanging.push(succeed);
    else if (how === "fails") setTimeout(failLater, this.operationTime).unref();
    else if (this.operationTime === undefined) succeed();
    else setTimeout(succeed, this.operationTime).unref();
  }
}
