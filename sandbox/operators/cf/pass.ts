import type { Api } from "../../api/client.ts";
import type { Json } from "../../http.ts";
import { type Again, finalizersOf, timestamp } from "../stand-in.ts";
import type { CfClient } from "./client.ts";
import {
  annotation,
  CF_FINALIZER,
  CF_PREFIX,
  hashOf,
  PassError,
  prefixed,
  report,
  stateOf,
} from "./conventions.ts";

/** One pass over one object: the steps that spaces, instances and bindings have in common. */
export class Pass {
  private hasChanged = false;

  constructor(
    readonly object: Json,
    /** In the object's namespace. */
    readonly api: Api,
    readonly client: CfClient,
    private readonly collection: string,
    readonly setFinalizer: (isWanted: boolean) => Promise<void>,
  ) {}

  get hasForeignFinalizer(): boolean {
    return finalizersOf(this.object).some((finalizer) => finalizer !== CF_FINALIZER);
  }

  /** The object's own resource. The operator reads both annotations without looking whether they are there. */
  async find(): Promise<Json | undefined> {
    const label_selector = `${CF_PREFIX}/owner=${this.object.metadata.uid}`;
    const found = await this.client.find(this.collection, { label_selector });
    const needed = this.collection === "spaces" ? ["generation"] : ["generation", "parameter-hash"];
    if (found && needed.some((name) => annotation(found, name) === undefined)) throw new Error(PANIC);
    return found;
  }

  /** The operator reads its resource a second time only if this pass has changed it. */
  async findAgain(found: Json | undefined): Promise<Json | undefined> {
    return this.hasChanged ? this.find() : found;
  }

  isBehind(resource: Json): boolean {
    return Number(annotation(resource, "generation")) < this.object.metadata.generation;
  }

  async change(method: string, resource: Json | undefined, body?: Json): Promise<void> {
    await this.client.call(method, resource ? `${this.collection}/${resource.guid}` : this.collection, body);
    this.hasChanged = true;
    this.object.status.lastModifiedAt = timestamp();
  }

  create(relationships: Record<string, string>, fields: Json = {}): Promise<void> {
    const related = Object.entries(relationships).map(([to, guid]) => [to, { data: { guid } }]);
    return this.change("POST", undefined, {
      ...fields,
      name: this.object.spec.name,
      relationships: Object.fromEntries(related),
      metadata: this.metadata(hashOf(fields.parameters), this.object.metadata.uid),
    });
  }

  metadata(hash?: string, owner?: string): Json {
    const generation = String(this.object.metadata.generation);
    return { labels: prefixed({ owner }), annotations: prefixed({ generation, "parameter-hash": hash }) };
  }

  /** Takes whatever has the object's name, in any space, and sends an instance's broker two parameters. */
  async adoptByName(): Promise<Again> {
    const { name, uid } = this.object.metadata;
    const found = await this.client.find(this.collection, { names: name });
    if (!found) throw new Error(PANIC);
    const parameters = { owner: uid, "parameter-hash": "0" };
    const fields = found.type === "managed" ? { name: this.object.spec.name, parameters } : {};
    await this.change("PATCH", found, { ...fields, metadata: this.metadata(hashOf(parameters), uid) });
    return report(this.object, "Unknown", stateOf(found), found.last_operation.description);
  }

  async parameters(): Promise<Json | undefined> {
    const { parameters, parametersFrom = [] } = this.object.spec;
    let merged = parameters;
    for (const { secretKeyRef } of parametersFrom) {
      const { name, key } = secretKeyRef;
      const secret = await this.api.get("secret", name);
      if (!secret) {
        const noun = this.object.kind === "ServiceBinding" ? "binding" : "instance";
        const what = `Secret containing service ${noun} parameters, secret name: ${this.api.namespace}/${name}`;
        throw new PassError(`failed to get ${what}: Secret "${name}" not found`);
      }
      if (!secret.data?.[key]) throw new PassError(`secret key not found, secret name: ${name}, key: ${key}`);
      merged = { ...merged, ...JSON.parse(Buffer.from(secret.data[key], "base64").toString()) };
    }
    return merged;
  }

  blocked(message: string): Again {
    return report(this.object, "Unknown", "DeletionBlocked", message);
  }

  /** A deletion that has failed is asked for again, and its message is never shown. */
  async delete(resource: Json | undefined): Promise<Again> {
    if (!resource) {
      await this.setFinalizer(false);
      return false;
    }
    if (stateOf(resource) === "Deleting") return report(this.object, "Unknown", "Deleting");
    await this.change("DELETE", resource);
    return report(this.object, "Unknown", "Unknown", "Deletion triggered.");
  }
}

export const FOREIGN_FINALIZERS = "Deletion blocked due to foreign finalizers";

const PANIC = "panic: runtime error: invalid memory address or nil pointer dereference";
