import { randomBytes } from "node:crypto";
import { ignore } from "../../api/client.ts";
import type { Json } from "../../http.ts";
import { BTP } from "../crds.ts";
import { type Again, controlledBy, isDeleted, setCondition, timestamp } from "../stand-in.ts";
import { labelsOf, pathOf } from "./client.ts";
import { conditionOf, observedGenerationOf, removeCondition, report, reportNotFound } from "./conditions.ts";
import { Pass, SECRET } from "./pass.ts";
import { BTP_PREFIX, STALE_LABEL } from "./webhooks.ts";

const ROTATION = "CredRotationInProgress";
const FORCE_ROTATE = `${BTP_PREFIX}/forceRotate`;
const ORIGINAL_NAME = `${BTP_PREFIX}/original-binding-name`;

const isReady = (binding: Json): boolean => conditionOf(binding, "Ready")?.status === "True";

/** It rotates only when told to, and keeps a rotated-out copy until that is deleted. */
export class BindingPass extends Pass {
  protected readonly idField = "bindingID";
  /** Has no namespace if the instance does not exist, so that the cluster's own access applies. */
  private instance: Json = { metadata: {}, spec: {}, status: {} };

  async run(): Promise<Again> {
    const { metadata, spec } = this.object;
    await this.initConditions();
    const namespace = spec.serviceInstanceNamespace ?? metadata.namespace;
    const instance = this.runtime.cached(BTP.instance, namespace, spec.serviceInstanceName);
    if (instance) this.instance = instance;
    else if (!isDeleted(this.object)) {
      await this.conclude("Blocked", `couldn't find the service instance '${spec.serviceInstanceName}'`);
      return true;
    } else if (!this.id) return void (await this.release());
    return this.runWithAccessOf(this.instance);
  }

  protected async keep(): Promise<Again> {
    const { object, instance } = this;
    const isInstanceGone = conditionOf(instance, "Ready")?.reason === "NotFound";
    if (this.id && (isInstanceGone || !(await this.sm.unlessMissing("GET", this.path)))) {
      reportNotFound(object, this.id);
      return this.saveStatus();
    }
    await this.addFinalizer();
    if (isDeleted(instance)) return this.conclude("Blocked", "instance is in deletion process");
    if (instance.status?.ready !== "True") {
      await this.conclude("Blocked", "service instance is not ready");
      return true;
    }
    if (conditionOf(object, ROTATION)) await this.rotate();
    if (isReady(object)) return this.maintain();
    return this.id ? false : this.attempt("create", () => this.create());
  }

  protected async created(service: Json): Promise<void> {
    await this.storeSecret(service);
    this.status.subaccountID = service.labels.subaccount_id[0];
  }

  /** It deletes the Secret of that name, whoever owns it. */
  protected override async release(): Promise<void> {
    const { metadata, spec } = this.object;
    await this.runtime.api
      .delete("secret", spec.secretName, { namespace: metadata.namespace })
      .catch(ignore(404));
    await super.release();
  }

  private get ownSecret(): Json | undefined {
    return this.runtime.cached(SECRET, this.object.metadata.namespace, this.object.spec.secretName);
  }

  private async create(): Promise<Again> {
    const { object, status, sm, ownSecret } = this;
    if (
      ownSecret &&
      !ownSecret.metadata.ownerReferences?.some(({ uid }: Json) => uid === object.metadata.uid)
    )
      return this.conclude(
        "Blocked",
        `the specified secret name '${object.spec.secretName}' is already taken`,
      );
    const [namesake, twin] = await sm.namesakesOf(object);
    if (namesake && !twin) {
      if (namesake.credentials) await this.storeSecret(namesake);
      status.instanceID = namesake.service_instance_id;
      return this.recover(namesake);
    }
    status.instanceID = this.instance.status.instanceID;
    const reply = await sm.call("POST", pathOf(object), {
      name: object.spec.externalName,
      service_instance_id: status.instanceID,
      parameters: await this.parameters(),
      labels: labelsOf(object),
    });
    if (!reply.location) await this.created(reply.body);
    return this.accepted("create", reply);
  }

  /** Only a new generation or a missing Secret makes it report success again. */
  private async maintain(): Promise<Again> {
    const { object } = this;
    const isAsked =
      object.spec.credentialsRotationPolicy?.enabled && FORCE_ROTATE in (object.metadata.annotations ?? {});
    if (isAsked && conditionOf(object, "Succeeded")?.status !== "False")
      return this.reportRotation("Preparing");
    if (observedGenerationOf(object) === object.metadata.generation && this.ownSecret) return false;
    return this.attempt("update", async () => {
      const { body } = await this.sm.call("GET", this.path);
      if (!body.credentials) return false;
      await this.storeSecret(body);
      return this.conclude("Updated");
    });
  }

  /** The old credentials get a new name and an object of their own, and the binding begins again. */
  private async rotate(): Promise<void> {
    const { object, status, runtime, id } = this;
    if (FORCE_ROTATE in (object.metadata.annotations ?? {})) {
      object.metadata.annotations[FORCE_ROTATE] = undefined;
      await runtime.save(object);
    }
    if (conditionOf(object, ROTATION)?.reason === "Rotating") {
      if (!id || status.ready !== "True") return;
      status.lastCredentialsRotationTime = timestamp();
      removeCondition(object, ROTATION);
      return void (await this.saveStatus());
    }
    if (!runtime.allCached(BTP.binding).some(({ metadata }) => metadata.labels?.[STALE_LABEL] === id))
      await this.copy();
    Object.assign(status, { bindingID: undefined, ready: "False" });
    report(object, "CreateInProgress", "rotating binding credentials");
    await this.reportRotation("Rotating");
  }

  private async copy(): Promise<void> {
    const { object } = this;
    const { metadata, spec } = object;
    const suffix = `-${randomBytes(3).toString("hex")}`;
    const [name, externalName] = [metadata.name + suffix, spec.externalName + suffix];
    await this.sm.call("PATCH", this.path, {
      name: externalName,
      labels: [{ op: "add", key: "_k8sname", values: [name] }],
    });
    await this.runtime.api.create(BTP.binding, {
      metadata: {
        name,
        namespace: metadata.namespace,
        labels: { [STALE_LABEL]: this.id, [`${BTP_PREFIX}/rotationOf`]: metadata.name },
        annotations: { [ORIGINAL_NAME]: metadata.name },
        ownerReferences: [controlledBy(object)],
      },
      spec: {
        ...spec,
        externalName,
        secretName: spec.secretName + suffix,
        credentialsRotationPolicy: { ...spec.credentialsRotationPolicy, enabled: false },
      },
    });
  }

  private reportRotation(reason: string): Promise<Again> {
    setCondition(this.object, { type: ROTATION, status: "True", reason, message: reason });
    return this.saveStatus();
  }

  /** It overwrites a Secret that exists, and leaves its owners as they are. */
  private async storeSecret({ credentials }: Json): Promise<void> {
    const { object, instance, ownSecret, runtime } = this;
    const { name, namespace } = object.metadata;
    const { instanceID, tags } = instance.status;
    const stringData = {
      ...credentials,
      instance_guid: instanceID,
      plan: instance.spec.servicePlanName,
      tags: tags && JSON.stringify(tags),
    };
    const marks = {
      labels: { [`${BTP_PREFIX}/managed-by-sap-btp-operator`]: "true" },
      annotations: { binding: name },
    };
    if (ownSecret) {
      const metadata = { ...ownSecret.metadata, ...marks };
      return void (await runtime.api.replace({ ...ownSecret, metadata, data: {}, stringData }));
    }
    const metadata = {
      name: object.spec.secretName,
      namespace,
      ...marks,
      ownerReferences: [controlledBy(object)],
    };
    await runtime.api.create("secret", { metadata, stringData }).catch(ignore(409));
  }
}
