import { randomUUID } from "node:crypto";
import type { Json } from "../../http.ts";
import { plansIn } from "../../platform-catalog.ts";
import { CfError, unprocessable } from "./errors.ts";
import { defaultCatalog } from "./marketplace.ts";

export type Noun = "space" | "instance" | "binding";
export type Operation = "create" | "update" | "delete";

export interface Service {
  id: string;
  noun: Noun;
  /** With its noun: `instance/db`. */
  name: string;
  /** The GUID of a binding's instance, an instance's space, or a space's organization. */
  parent: string;
  plan?: string;
  tags: string[];
  /** As the broker has them. */
  parameters?: Json;
  credentials?: Json;
  metadata: { labels: Json; annotations: Json };
  last: { type: Operation; state: "in progress" | "succeeded" | "failed"; description?: string };
}

/** With `rejected` the API answers with an error. With the others it accepts, and the broker fails or never ends. */
export interface Fault {
  how: "rejected" | "fails" | "hangs";
  message?: string;
}

const TICK = 20;

export const nameOf = ({ name }: Service): string => name.slice(name.indexOf("/") + 1);
const isBusy = ({ last }: Service): boolean => last.state === "in progress";
const hasFailed = ({ last }: Service, type: Operation): boolean =>
  last.type === type && last.state === "failed";

/** What a Cloud Foundry holds, and what its Cloud Controller does with it, with one broker behind it. */
export class Foundation {
  /** What every space is offered. */
  catalog = defaultCatalog();
  /** Everything that was created through the API. */
  readonly services = new Set<Service>();
  /** What each operation for the broker was about, even a rejected one. A change of metadata or tags is none. */
  readonly calls: Record<Operation, string[]> = { create: [], update: [], delete: [] };
  /** By GUID. A job stands as the last operation on its service does. */
  readonly jobs = new Map<string, Service>();
  /** An operation that hangs ends once its fault is gone. */
  readonly faults: Partial<Record<Operation, Fault>> = {};
  /** How many milliseconds the broker takes over an operation. */
  duration = 0;
  /** Added to the credentials of each new binding. */
  extraCredentials: Json = {};
  /** Whether the broker fails on any parameter that it is sent in an update. */
  isStrict = false;
  protected isClosed = false;
  private readonly sharedSpaces = ["space-guid", "other"].map((id) => ({
    ...blank("space", id, "org"),
    id,
  }));

  all(noun: Noun): Service[] {
    return [...this.sharedSpaces, ...this.services].filter((service) => service.noun === noun);
  }

  named(name: string): Service | undefined {
    return [...this.services].find((service) => service.name === name);
  }

  byId(noun: Noun, id: string): Service | undefined {
    return this.all(noun).find((service) => service.id === id);
  }

  /** Whether these credentials would log in. */
  accepts(password: string): boolean {
    return this.all("binding").some(({ credentials }) => credentials?.password === password);
  }

  /** Puts a service there as another client would have, without a call. */
  given(noun: Noun, name: string, parent: string, fields: Partial<Service> = {}): Service {
    const own = {
      instance: { plan: plansIn(this.catalog)[0]?.id },
      binding: { credentials: this.issue() },
      space: {},
    };
    const service = { ...blank(noun, name, parent), ...own[noun], ...fields };
    this.services.add(service);
    return service;
  }

  create(noun: Noun, { name, relationships, parameters, tags = [], metadata }: Json): Service {
    const { organization, space, service_instance, service_plan } = relationships;
    const parent = (organization ?? space ?? service_instance).data.guid;
    const plan = service_plan?.data.guid;
    this.accept("create", `${noun}/${name}`);
    if (noun === "instance") this.checkPlacement(parent, plan);
    if (noun === "binding") this.checkBindable(parent);
    const twin = this.all(noun).find((other) => nameOf(other) === name && other.parent === parent);
    if (twin && !hasFailed(twin, "create")) throw unprocessable(NAME_TAKEN[noun](name));
    if (twin) this.services.delete(twin);

    const service = this.given(noun, name, parent, { plan, parameters, tags, credentials: undefined });
    applyMetadata(service, metadata);
    this.operate(service, "create", () => {
      if (noun === "binding") service.credentials = this.issue();
    });
    return service;
  }

  /** Returns whether the broker is asked. Then the whole change, metadata included, waits for its success. */
  update(service: Service, { name, parameters, tags, metadata }: Json): boolean {
    const isDeleting = isBusy(service) && service.last.type === "delete";
    const apply = (): void => {
      service.tags = tags ?? service.tags;
      if (parameters) service.parameters = { ...service.parameters, ...parameters };
      applyMetadata(service, metadata);
    };
    if (service.noun !== "instance") {
      if (isDeleting) throw unprocessable(`The service ${service.noun} is being deleted`);
      apply();
      return false;
    }
    if (hasFailed(service, "create")) {
      const detail = `The service instance could not be found: ${nameOf(service)}`;
      throw new CfError(404, "CF-ServiceInstanceNotFound", 60004, detail);
    }
    const isOnlyMetadata = !name && !parameters && !tags;
    if (isOnlyMetadata ? isDeleting : isBusy(service)) {
      const detail = `An operation for service instance ${nameOf(service)} is in progress.`;
      throw new CfError(409, "CF-AsyncServiceInstanceOperationInProgress", 60016, detail);
    }
    if (!name && !parameters) {
      apply();
      if (tags) service.last = { type: "update", state: "succeeded" };
      return false;
    }
    this.accept("update", service.name);
    const unknown = this.isStrict ? Object.keys(parameters ?? {}).join(", ") : "";
    this.operate(service, "update", apply, unknown ? `unknown parameters: ${unknown}` : undefined);
    return true;
  }

  /** What it contains goes with it. */
  delete(service: Service): void {
    const instance = service.noun === "binding" ? this.byId("instance", service.parent) : undefined;
    if ((isBusy(service) && service.last.type !== "create") || (instance && isBusy(instance))) {
      throw unprocessable(
        `There is an operation in progress for the service ${instance ? "binding" : "instance"}.`,
      );
    }
    this.accept("delete", service.name);
    this.operate(service, "delete", () => this.remove(service));
  }

  private remove(service: Service): void {
    for (const part of this.services) {
      if (part.parent !== service.id) continue;
      this.calls.delete.push(part.name);
      this.remove(part);
    }
    this.services.delete(service);
  }

  private checkPlacement(space: string, plan: string): void {
    if (!this.byId("space", space)) {
      throw unprocessable("Invalid space. Ensure that the space exists and you have access to it.");
    }
    if (!plansIn(this.catalog).some(({ id }) => id === plan)) throw unprocessable("Invalid service plan.");
  }

  private checkBindable(id: string): void {
    const instance = this.byId("instance", id);
    if (!instance || hasFailed(instance, "create")) {
      throw unprocessable(`The service instance could not be found: '${id}'`);
    }
    if (isBusy(instance)) throw unprocessable("There is an operation in progress for the service instance.");
  }

  private accept(type: Operation, name: string): void {
    this.calls[type].push(name);
    const fault = this.faults[type];
    if (fault?.how === "rejected") throw unprocessable(fault.message ?? "rejected");
  }

  private operate(service: Service, type: Operation, succeed: () => void, refusal?: string): void {
    const operation: Service["last"] = { type, state: "in progress" };
    service.last = operation;
    const due = Date.now() + this.duration;
    const advance = (): void => {
      if (this.isClosed || service.last !== operation) return;
      const fault = this.faults[type];
      if (fault?.how === "hangs" || Date.now() < due) return void setTimeout(advance, TICK).unref();
      const failure = fault?.how === "fails" ? (fault.message ?? "failed") : refusal;
      service.last = { type, state: failure ? "failed" : "succeeded", description: failure };
      if (!failure) succeed();
    };
    advance();
  }

  private issue(): Json {
    return { password: randomUUID(), ...this.extraCredentials };
  }
}

const NAME_TAKEN: Record<Noun, (name: string) => string> = {
  space: () => "Name must be unique per organization",
  instance: (name) => `The service instance name is taken: ${name}.`,
  binding: (name) =>
    `Key binding names must be unique. The service instance already has a key binding with name '${name}'.`,
};

function blank(noun: Noun, name: string, parent: string): Service {
  return {
    id: randomUUID(),
    noun,
    name: `${noun}/${name}`,
    parent,
    tags: [],
    metadata: { labels: {}, annotations: {} },
    last: { type: "create", state: "succeeded" },
  };
}

/** A null removes its key. */
function applyMetadata({ metadata }: Service, change: Json | undefined): void {
  for (const part of ["labels", "annotations"] as const) {
    const merged = Object.entries({ ...metadata[part], ...change?.[part] });
    metadata[part] = Object.fromEntries(merged.filter(([, value]) => value !== null));
  }
}
