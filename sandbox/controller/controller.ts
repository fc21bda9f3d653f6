import { type Api, ApiError } from "../api/client.ts";
import type { Json } from "../http.ts";
import { eventually } from "../waiting.ts";
import type { Reviewer } from "../webhook/server.ts";
import { standInReviewer } from "../webhook/stand-in.ts";
import { reconcileBinding } from "./binding.ts";
import { reconcileBroker, reconcileEntry } from "./catalog.ts";
import { backOff, type Memory, type Pace, QUICK, type Reconciler, Retry } from "./context.ts";
import { reconcileInstance } from "./instance.ts";
import { Queue } from "./queue.ts";
import { keyOf, Store } from "./store.ts";

const RECONCILERS: Record<string, Reconciler> = {
  ServiceInstance: reconcileInstance,
  ServiceBinding: reconcileBinding,
  ServiceBroker: reconcileBroker,
  ClusterServiceBroker: reconcileBroker,
};

/** A broker that takes longer than this is not waited for. */
const PROMPT_ANSWER = 200;

export interface Controller {
  /** The stand-in's delays. `reset` restores them. */
  pace: Pace;
  /** Each time that the controller or webhook has panicked, or the real one would have. */
  readonly crashes: string[];
  readonly reviewer: Reviewer;
  start(): Promise<void>;
  /** Resolves once nothing more will be written, except for calls that a broker has yet to answer. */
  pause(): Promise<void>;
  resume(): void;
  /** Resolves once every write made so far has been acted on. Retries may still be pending. */
  settled(): Promise<void>;
  /** Pauses, runs `wipe`, and carries on with no memory of what it removed. */
  reset(wipe: () => Promise<void>): Promise<void>;
  stop(): void;
}

/** Behaves as Service Catalog's controller does, wherever a client can tell. */
export class StandIn implements Controller {
  pace = { ...QUICK };
  readonly crashes: string[] = [];
  readonly reviewer: Reviewer;
  private readonly store: Store;
  private readonly queue = new Queue((key) => this.step(key));
  private readonly memories = new Map<string, Memory>();
  private readonly callsOut = new Set<AbortController>();

  constructor(private readonly api: Api) {
    this.store = new Store(api, (key, { kind, metadata, spec }) => {
      this.queue.add(key);
      if (kind === "ServiceBinding" && !this.store.objects.has(key)) {
        this.queue.add(keyOf("ServiceInstance", metadata.namespace, spec.instanceRef.name));
      }
    });
    this.reviewer = standInReviewer(api, this.store, this.crashes);
  }

  start(): Promise<void> {
    return this.store.start();
  }

  async pause(): Promise<void> {
    this.queue.setPaused(true);
    await this.idle();
  }

  resume(): void {
    this.queue.setPaused(false);
  }

  async settled(): Promise<void> {
    await this.store.catchUp(["ServiceInstance", "ServiceBinding"]);
    await this.idle();
  }

  async reset(wipe: () => Promise<void>): Promise<void> {
    this.queue.setPaused(true);
    await eventually("the controller to stop", () => {
      for (const call of this.callsOut) call.abort("reset");
      return this.queue.active === 0;
    });
    await wipe();
    await eventually("the controller to see an empty cluster", () => this.store.objects.size === 0);
    this.memories.clear();
    this.pace = { ...QUICK };
    this.resume();
  }

  stop(): void {
    this.queue.setPaused(true);
    this.store.stop();
  }

  private async idle(): Promise<void> {
    const deadline = Date.now() + PROMPT_ANSWER;
    const stalled = (): number => (Date.now() > deadline ? this.callsOut.size : 0);
    await eventually("the controller to be idle", () => this.queue.active <= stalled());
  }

  private async step(key: string): Promise<void> {
    const object = this.store.objects.get(key);
    if (!object) return;
    const { api, store, pace, callsOut } = this;
    const memory = this.memoryOf(object);
    const revisit = (delay: number): void => this.queue.addAfter(key, delay);
    try {
      const reconcile = RECONCILERS[object.kind] ?? reconcileEntry;
      await reconcile(
        { api, store, pace, memory, callsOut, revisit, knownStatus: object.status },
        structuredClone(object),
      );
      memory.failures = 0;
    } catch (error) {
      const isTransient = error instanceof Retry || error instanceof ApiError || "code" in (error as Error);
      if (isTransient) revisit(backOff(pace, pace.error, memory.failures++));
      else this.crashes.push(`The controller crashed on ${key}: ${(error as Error).stack}`);
    }
  }

  private memoryOf({ metadata: { uid } }: Json): Memory {
    const memory = this.memories.get(uid) ?? {
      failures: 0,
      calls: { generation: 0, count: 0, notBefore: 0 },
      polls: { count: 0, notBefore: 0 },
    };
    this.memories.set(uid, memory);
    return memory;
  }
}
