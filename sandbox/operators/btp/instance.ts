import { createHash } from "node:crypto";
import type { Json } from "../../http.ts";
import { type Again, setCondition } from "../stand-in.ts";
import { hasSmStatus, labelsOf, pathOf } from "./client.ts";
import { conditionOf, observedGenerationOf, removeCondition, reportNotFound } from "./conditions.ts";
import { isReportable, Pass } from "./pass.ts";

export class InstancePass extends Pass {
  protected readonly idField = "instanceID";

  run(): Promise<Again> {
    return this.runWithAccessOf(this.object);
  }

  protected async keep(): Promise<Again> {
    const { object, status, id } = this;
    if (id && !(await this.sm.unlessMissing("GET", this.path))) {
      reportNotFound(object, id);
      return this.saveStatus();
    }
    await this.initConditions();
    // However its last operation went. So such an instance does not get its finalizer back.
    const isCurrent = observedGenerationOf(object) === object.metadata.generation;
    if (status.ready === "True" && isCurrent && !status.forceReconcile && !this.needsSharing()) {
      if (status.hashedSpec) return false;
      status.hashedSpec = this.specHash();
      return this.saveStatus();
    }
    await this.addFinalizer();
    if (!id) return this.attempt("create", () => this.create());
    if (this.needsUpdate()) return this.attempt("update", () => this.update());
    return this.needsSharing() ? this.share() : false;
  }

  protected async created({ labels }: Json): Promise<void> {
    this.status.subaccountID = labels.subaccount_id[0];
  }

  private async create(): Promise<Again> {
    const { object, status, sm } = this;
    const [namesake] = await sm.namesakesOf(object);
    status.hashedSpec = this.specHash();
    if (namesake) {
      if (namesake.ready) status.ready = "True";
      if (namesake.shared) this.reportSharing("True", "ShareSucceeded");
      status.tags = await sm.tagsOf(namesake.service_plan_id);
      return this.recover(namesake);
    }
    const request = await this.request(await this.parameters());
    const tags = await sm.tagsOf(request.service_plan_id);
    const reply = await sm.call("POST", pathOf(object), { ...request, labels: labelsOf(object) });
    Object.assign(status, { tags, subaccountID: reply.body.labels?.subaccount_id[0] });
    return this.accepted("create", reply);
  }

  private needsUpdate(): boolean {
    const { object, status } = this;
    if (status.forceReconcile || object.spec.watchParametersFromChanges) return true;
    const wasThrottled = conditionOf(object, "Succeeded")?.reason === "UpdateInProgress";
    return status.ready === "True" && (wasThrottled || status.hashedSpec !== this.specHash());
  }

  /** `forceReconcile` stays set until Service Manager accepts the update. */
  private async update(): Promise<Again> {
    const parameters = await this.parameters();
    this.status.hashedSpec = this.specHash();
    const reply = await this.sm.call("PATCH", this.path, await this.request(parameters));
    this.status.forceReconcile = undefined;
    return this.accepted("update", reply);
  }

  private async request(parameters?: Json): Promise<Json> {
    const { spec } = this.object;
    return { name: spec.externalName, service_plan_id: await this.sm.planIdOf(spec), parameters };
  }

  private specHash(): string {
    return createHash("sha256")
      .update(JSON.stringify({ ...this.object.spec, shared: undefined }))
      .digest("hex");
  }

  private needsSharing(): boolean {
    const sharing = conditionOf(this.object, "Shared");
    if (this.status.ready !== "True" || sharing?.reason === "ShareNotSupported") return false;
    return (sharing?.status === "True") !== Boolean(this.object.spec.shared);
  }

  private async share(): Promise<Again> {
    const { object } = this;
    const shared = Boolean(object.spec.shared);
    try {
      await this.sm.call("PATCH", this.path, { shared });
      this.reportSharing(shared ? "True" : "False", shared ? "ShareSucceeded" : "UnShareSucceeded");
      if (object.spec.shared === undefined) removeCondition(object, "Shared");
      return await this.saveStatus();
    } catch (error) {
      if (!isReportable(error)) throw error;
      const isForGood = hasSmStatus(error, 400) || hasSmStatus(error, 500);
      if (shared) this.reportSharing("False", isForGood ? "ShareNotSupported" : "ShareFailed", error.message);
      else this.reportSharing("True", "UnShareFailed", error.message);
      await this.saveStatus();
      return true;
    }
  }

  private reportSharing(status: string, reason: string, message = ""): void {
    const { object } = this;
    for (const condition of object.status.conditions)
      condition.observedGeneration = object.metadata.generation;
    setCondition(object, { type: "Shared", status, reason, message });
  }
}
