import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { type Api, hasStatus, ignore } from "../api/client.ts";
import type { Kind } from "../api/kinds.ts";
import { startReflector } from "../api/reflector.ts";
import { Queue } from "../controller/queue.ts";
import type { Json } from "../http.ts";
import { eventually } from "../waiting.ts";
import { Denied } from "../webhook/review.ts";
import type { Reviewer } from "../webhook/server.ts";
import type { OperatorProcess } from "./harness/definition.ts";

/** Stands for every delay of the real operators, which range from a second to hours. */
const DELAY = 150;

/** Whether the pass asks for another. */
export type Again = boolean | undefined;

/** One write, as the API server shows it to a webhook. On a DELETE, `object` is what is to be deleted. */
export interface Admission {
  operation: "CREATE" | "UPDATE" | "DELETE";
  object: Json;
  old?: Json;
  user: Json;
}

export const isDeleted = (object: Json): boolean => Boolean(object.metadata.deletionTimestamp);
export const finalizersOf = (object: Json): string[] => object.metadata.finalizers ?? [];
export const timestamp = (): string => new Date().toISOString().replace(/\.\d+/, "");

/**
 * An operator as controller-runtime runs it: a pass starts from a watch cache, which may be behind, and its
 * writes conflict if it was.
 */
export abstract class OperatorStandIn implements OperatorProcess {
  /** What would have crashed the real operator, and faults of the stand-in. */
  readonly crashes: string[] = [];
  private readonly cache = new Map<string, Json>();
  private readonly restorations = new Map<string, number>();
  private readonly queue = new Queue((key) => this.work(key));
  private readonly stopping = new AbortController();

  constructor(
    protected readonly api: Api,
    private readonly kinds: Kind[],
  ) {}

  protected abstract pass(object: Json): Promise<Again>;

  protected noticesChange(_before: Json, _after: Json): boolean {
    return true;
  }

  /** Sees every change and deletion, and may schedule other objects. */
  protected onEvent(_object: Json): void {}

  /** Its mutating webhook, which changes `object` in place. Either webhook may throw `Denied`. */
  protected mutate(_admission: Admission): void | Promise<void> {}

  protected validate(_admission: Admission): void | Promise<void> {}

  readonly reviewer: Reviewer = async (path, { apiVersion, kind, request }) => {
    const { uid, operation, object, oldObject, userInfo } = request;
    const admission = { operation, object: object ?? oldObject, old: oldObject ?? undefined, user: userInfo };
    const answer = (response: Json): Json => ({ apiVersion, kind, response: { uid, ...response } });
    try {
      if (path.startsWith("/validate")) {
        await this.validate(admission);
        return answer({ allowed: true });
      }
      await this.mutate(admission);
      const changes = ["metadata", "spec"].map((field) => ({
        op: "add",
        path: `/${field}`,
        value: object[field],
      }));
      const patch = Buffer.from(JSON.stringify(changes)).toString("base64");
      return answer({ allowed: true, patchType: "JSONPatch", patch });
    } catch (error) {
      if (error instanceof Denied)
        return answer({ allowed: false, status: { code: 403, message: error.message } });
      this.crashes.push(`${path}: ${(error as Error).stack}`);
      throw error;
    }
  };

  async start(): Promise<this> {
    setMaxListeners(0, this.stopping.signal);
    // No pass begins before every cache is filled.
    this.queue.setPaused(true);
    await Promise.all(this.kinds.map((kind) => this.watch(kind)));
    this.resume();
    return this;
  }

  async pause(): Promise<void> {
    this.queue.setPaused(true);
    await eventually("the operator's passes to end", () => this.queue.active === 0);
  }

  resume(): void {
    this.queue.setPaused(false);
  }

  async stop(): Promise<void> {
    await this.pause();
    this.stopping.abort();
  }

  protected cached(kind: Kind, namespace: string | undefined, name: string): Json | undefined {
    return structuredClone(this.cache.get(keyOf({ ...kind, metadata: { namespace, name } })));
  }

  protected allCached(kind: Kind): Json[] {
    return [...this.cache.values()].filter((object) => isOfKind(object, kind));
  }

  protected schedule(object: Json): void {
    this.queue.add(keyOf(object));
  }

  protected async save(object: Json, subresource: "" | "/status" = ""): Promise<void> {
    const { name, namespace } = object.metadata;
    const kind = this.kinds.find((each) => isOfKind(object, each)) as Kind;
    const path = this.api.path(kind, name, { namespace }) + subresource;
    object.metadata = (await this.api.request("PUT", path, object)).metadata;
  }

  protected async setFinalizer(object: Json, finalizer: string, isWanted: boolean): Promise<void> {
    const others = finalizersOf(object).filter((name) => name !== finalizer);
    if (finalizersOf(object).includes(finalizer) === isWanted) return;
    // A client may lose the race against this write any number of times. So that a test ends, it is late now and then.
    if (isWanted && this.countRestoration(object) % 4 === 0) await sleep(2 * DELAY);
    object.metadata.finalizers = isWanted ? [...others, finalizer] : others;
    await this.save(object);
  }

  private countRestoration({ metadata: { uid } }: Json): number {
    const count = (this.restorations.get(uid) ?? 0) + 1;
    this.restorations.set(uid, count);
    return count;
  }

  protected async writeSecret(owner: Json, name: string, stringData: Json): Promise<void> {
    const metadata = { name, namespace: owner.metadata.namespace, ownerReferences: [controlledBy(owner)] };
    await this.api.create("secret", { metadata, stringData }).catch(ignore(409));
  }

  private watch(kind: Kind): Promise<void> {
    const changed = (type: string, object: Json): void => {
      const key = keyOf(object);
      const before = this.cache.get(key);
      if (type === "DELETED") this.cache.delete(key);
      else this.cache.set(key, object);
      this.onEvent(object);
      if (type === "DELETED") return;
      if (!before || this.noticesChange(before, object)) this.queue.add(key);
    };
    const listed = (items: Json[]): void => {
      // The items of a built-in kind do not name it.
      const objects = items.map((item) => ({ apiVersion: kind.apiVersion, kind: kind.kind, ...item }));
      const present = new Set(objects.map(keyOf));
      for (const known of this.allCached(kind)) if (!present.has(keyOf(known))) changed("DELETED", known);
      for (const object of objects) changed("ADDED", object);
    };
    return startReflector(this.api, kind, this.stopping.signal, { listed, changed });
  }

  private async work(key: string): Promise<void> {
    const object = structuredClone(this.cache.get(key));
    if (!object) return;
    const again = await this.pass(object).catch((error) => {
      // A lost race, a namespace that is being deleted, or its own webhook going down.
      if (!hasStatus(error, 403, 404, 409) && !/failed calling webhook/.test(error.message))
        this.crashes.push(`${key}: ${error.stack}`);
      return true;
    });
    if (again) this.queue.addAfter(key, DELAY);
  }
}

function isOfKind(object: Json, { apiVersion, kind }: Kind): boolean {
  return object.kind === kind && object.apiVersion === apiVersion;
}

function keyOf({ apiVersion, kind, metadata }: Json): string {
  return [apiVersion, kind, metadata.namespace, metadata.name].join("/");
}

export function controlledBy({ apiVersion, kind, metadata: { name, uid } }: Json): Json {
  return { apiVersion, kind, name, uid, controller: true };
}

/** The time moves only when the status does, so that a pass which changes nothing writes nothing. */
export function setCondition(object: Json, condition: Json): void {
  object.status ??= {};
  const conditions: Json[] = object.status.conditions ?? [];
  const before = conditions.find(({ type }) => type === condition.type);
  const lastTransitionTime = before?.status === condition.status ? before?.lastTransitionTime : timestamp();
  const others = conditions.filter((other) => other !== before);
  object.status.conditions = [...others, { ...condition, lastTransitionTime }].sort((a, b) =>
    a.type.localeCompare(b.type),
  );
}
