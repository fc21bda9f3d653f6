import type { Api } from "../../api/client.ts";
import { type Kind, kindOf } from "../../api/kinds.ts";
import type { Json } from "../../http.ts";
import { SmError } from "../../service-manager/errors.ts";
import { type Again, finalizersOf, isDeleted } from "../stand-in.ts";
import { hasSmStatus, OperationError, pathOf, type Reply, type SmClient } from "./client.ts";
import { observedGenerationOf, reasonFor, report } from "./conditions.ts";
import { BTP_PREFIX } from "./webhooks.ts";

const FINALIZER = `${BTP_PREFIX}/sap-btp-finalizer`;
export const SECRET = kindOf("secret");

/** What a pass gets from the operator that runs it. */
export interface Runtime {
  api: Api;
  cached(kind: Kind, namespace: string, name: string): Json | undefined;
  allCached(kind: Kind): Json[];
  save(object: Json, subresource?: "/status"): Promise<void>;
  setFinalizer(object: Json, finalizer: string, isWanted: boolean): Promise<void>;
  /** With the access Secret that applies to an instance. */
  clientFor(instance: Json): Promise<SmClient>;
  /** Skips the passes of this name for a while. */
  backOff(object: Json): void;
}

export const isReportable = (error: unknown): error is Error =>
  error instanceof SmError || error instanceof OperationError;

/** What the passes over an instance and over a binding have in common. */
export abstract class Pass {
  protected sm!: SmClient;
  protected readonly status: Json;
  protected abstract readonly idField: string;

  constructor(
    protected readonly runtime: Runtime,
    protected readonly object: Json,
  ) {
    object.status ??= {};
    this.status = object.status;
  }

  /** Of an object that is not being deleted, and has no operation running. */
  protected abstract keep(): Promise<Again>;

  /** After an asynchronous creation. */
  protected abstract created(service: Json): Promise<void>;

  protected get id(): string | undefined {
    return this.status[this.idField] || undefined;
  }

  protected get path(): string {
    return `${pathOf(this.object)}/${this.id}`;
  }

  protected async runWithAccessOf(instance: Json): Promise<Again> {
    const { object, status } = this;
    const hasNoAccess = await this.attempt(undefined, async () => {
      this.sm = await this.runtime.clientFor(instance);
      return false;
    });
    if (hasNoAccess) return true;
    if (status.operationURL && (status.operationType === "delete" || !isDeleted(object)))
      return this.attempt(status.operationType, () => this.poll());
    return isDeleted(object) ? this.attempt("delete", () => this.remove()) : this.keep();
  }

  /** A failure goes into the status, where a 429 looks like progress. */
  protected async attempt(type: string | undefined, work: () => Promise<Again>): Promise<Again> {
    try {
      return await work();
    } catch (error) {
      if (!isReportable(error)) throw error;
      if (hasSmStatus(error, 429)) await this.conclude(reasonFor(type, "in progress"));
      else await this.conclude(reasonFor(type, "failed"), error.message);
      return true;
    }
  }

  protected async saveStatus(): Promise<Again> {
    this.status.observedGeneration = observedGenerationOf(this.object) || undefined;
    await this.runtime.save(this.object, "/status");
    return Boolean(this.status.operationURL);
  }

  protected conclude(reason: string, message?: string): Promise<Again> {
    report(this.object, reason, message);
    return this.saveStatus();
  }

  protected async initConditions(): Promise<void> {
    if (this.status.conditions?.length > 0) return;
    this.status.ready = "False";
    await this.conclude("CreateInProgress", "Pending");
  }

  protected addFinalizer(): Promise<void> {
    return this.runtime.setFinalizer(this.object, FINALIZER, true);
  }

  protected release(): Promise<void> {
    return this.runtime.setFinalizer(this.object, FINALIZER, false);
  }

  protected accepted(type: string, { body, location }: Reply): Promise<Again> {
    if (type === "create") this.status[this.idField] = location?.split("/")[3] ?? body.id;
    this.setOperation(type, location);
    return this.conclude(reasonFor(type, location ? "in progress" : "succeeded"));
  }

  /** Takes a service that was found by name, and with it the outcome of its last operation. */
  protected recover({ id, last_operation: last }: Json): Promise<Again> {
    this.status[this.idField] = id;
    this.setOperation(
      last.type,
      last.state === "in progress" ? `${this.path}/operations/${last.id}` : undefined,
    );
    return this.conclude(reasonFor(last.type, last.state));
  }

  protected async parameters(): Promise<Json | undefined> {
    const { metadata, spec } = this.object;
    const all = { ...spec.parameters };
    for (const { secretKeyRef } of spec.parametersFrom ?? []) {
      const secret = await this.runtime.api.get(SECRET, secretKeyRef.name, { namespace: metadata.namespace });
      const content = secret?.data?.[secretKeyRef.key];
      if (!content) throw new OperationError(`Secret "${secretKeyRef.name}" not found`);
      for (const [key, value] of Object.entries(JSON.parse(Buffer.from(content, "base64").toString()))) {
        if (key in all) throw new OperationError(`conflict: duplicate entry for parameter "${key}"`);
        all[key] = value;
      }
    }
    return Object.keys(all).length > 0 ? all : undefined;
  }

  private setOperation(type?: string, url?: string): void {
    Object.assign(this.status, { operationURL: url, operationType: url && type });
  }

  private async remove(): Promise<Again> {
    if (!finalizersOf(this.object).includes(FINALIZER)) return false;
    if (this.id) {
      const reply = await this.sm.unlessMissing("DELETE", this.path);
      if (reply?.location) return this.accepted("delete", reply);
      this.status[this.idField] = undefined;
      await this.saveStatus();
    } else {
      const [namesake] = await this.sm.namesakesOf(this.object);
      this.status[this.idField] = namesake?.id;
      if (namesake) return this.conclude("DeleteInProgress", "delete after recovery");
    }
    return void (await this.release());
  }

  private async poll(): Promise<Again> {
    const { object, status, sm } = this;
    const type = status.operationType;
    const reply = await (type === "delete"
      ? sm.unlessMissing("GET", status.operationURL)
      : sm.call("GET", status.operationURL));
    const { state = "succeeded", errors } = reply?.body ?? {};
    if (state === "in progress") return true;
    if (state === "failed") {
      // Of a binding's operation it reads a field that Service Manager leaves empty.
      const cause = this.idField === "instanceID" ? errors.description : "";
      report(object, reasonFor(type, state), `${object.kind} ${type} failed: ${cause}`, { isPolled: true });
      if (type === "create" || (type === "delete" && !isDeleted(object))) return this.cleanUp();
    } else if (type === "delete") {
      await this.release();
      status[this.idField] = undefined;
    } else {
      if (type === "create") await this.created((await sm.call("GET", this.path)).body);
      report(object, reasonFor(type, state), "", { isPolled: true });
    }
    this.setOperation();
    await this.saveStatus();
    return state === "failed";
  }

  /** Deletes a failed creation, to begin again later. */
  private async cleanUp(): Promise<Again> {
    this.runtime.backOff(this.object);
    const reply = await this.sm.unlessMissing("DELETE", this.path).catch(() => "failed" as const);
    if (reply === "failed") return true;
    this.setOperation("delete", reply?.location);
    if (!reply?.location) this.status[this.idField] = undefined;
    await this.saveStatus();
    return true;
  }
}
