import { type Api, ignore } from "../api/client.ts";
import type { Json } from "../http.ts";
import { BTP } from "./crds.ts";
import { type Operation, Platform, Rejection, type Service } from "./platform.ts";
import { type Again, finalizersOf, isDeleted, OperatorStandIn, setCondition } from "./stand-in.ts";

const BTP_FINALIZER = "services.cloud.sap.com/sap-btp-finalizer";

const isInstance = (object: Json): boolean => object.kind === BTP.instance.kind;
const idField = (object: Json): string => (isInstance(object) ? "instanceID" : "bindingID");
const lastOperation = (object: Json): Json | undefined =>
  object.status.conditions?.find(({ type }: Json) => type === "Succeeded");

/** The SAP BTP service operator. */
export class BtpStandIn extends OperatorStandIn {
  /** After a failed creation, passes are skipped until then. */
  private readonly restsUntil = new Map<string, number>();

  constructor(
    api: Api,
    readonly platform = new Platform(),
  ) {
    super(api, Object.values(BTP));
  }

  protected async pass(object: Json): Promise<Again> {
    if (Date.now() < (this.restsUntil.get(object.metadata.uid) ?? 0)) return true;
    const before = JSON.stringify(object.status);
    object.status ??= {};
    const again = await this.reconcile(object);
    if (object.status.conditions && JSON.stringify(object.status) !== before) {
      await this.save(object, "/status").catch(ignore(404));
    }
    return again;
  }

  private async reconcile(object: Json): Promise<Again> {
    const { metadata, spec, status } = object;
    const id = status[idField(object)];
    // With no ID it recovers what it once made for this namespace and name, even in order to delete it.
    const name = `${isInstance(object) ? "instance" : "binding"}/${metadata.name}`;
    const service = this.platform.find((found) =>
      id ? found.id === id : found.name === name && found.owner === metadata.namespace,
    );
    if (status.operationURL && (status.operationType === "delete" || !isDeleted(object)))
      return this.poll(object, service);
    if (isDeleted(object)) return this.remove(object, service);
    if (id && !service) return reportGone(object);

    const isCurrent = lastOperation(object)?.observedGeneration === metadata.generation;
    if (isInstance(object) && status.ready === "True" && isCurrent && !status.forceReconcile) return false;
    await this.setFinalizer(object, BTP_FINALIZER, true);
    if (!isInstance(object)) {
      const instance = this.cached(
        BTP.instance,
        spec.serviceInstanceNamespace ?? metadata.namespace,
        spec.serviceInstanceName,
      );
      if (!instance || isDeleted(instance) || instance.status?.ready !== "True") {
        return report(object, "Blocked", "service instance is not ready");
      }
      // It does not watch Secrets, but any pass writes a missing one again.
      if (id)
        return void (await this.writeSecret(object, spec.secretName ?? metadata.name, { password: id }));
    }
    if (!service)
      return this.call(object, "create", () => this.platform.create(name, spec, metadata.namespace));
    if (!id) return this.call(object, "create", () => service);
    return this.call(object, "update", () => {
      this.platform.update(service, spec);
      status.forceReconcile = undefined;
      return service;
    });
  }

  private async remove(object: Json, service: Service | undefined): Promise<Again> {
    if (!finalizersOf(object).includes(BTP_FINALIZER)) return false;
    if (!service) return void (await this.setFinalizer(object, BTP_FINALIZER, false));
    const isBound = ({ spec, owner }: Service): boolean =>
      spec.serviceInstanceName === object.metadata.name &&
      (spec.serviceInstanceNamespace ?? owner) === service.owner;
    return this.call(object, "delete", () => {
      if (isInstance(object) && this.platform.find(isBound)) throw new Rejection("the instance has bindings");
      this.platform.delete(service);
      return service;
    });
  }

  private async call(object: Json, type: Operation, act: () => Service): Promise<Again> {
    try {
      const { id, last } = act();
      object.status[idField(object)] = id;
      if (last.state === "succeeded") return await this.succeed(object, type);
      Object.assign(object.status, { operationURL: `/v1/operations/${id}`, operationType: type });
      return report(object, `${capitalised(type)}InProgress`);
    } catch (error) {
      if (!(error instanceof Rejection)) throw error;
      return report(object, `${capitalised(type)}Failed`, error.message);
    }
  }

  private async poll(object: Json, service: Service | undefined): Promise<Again> {
    const type = object.status.operationType;
    if (service?.last.state === "in progress") return true;
    Object.assign(object.status, { operationURL: undefined, operationType: undefined });
    if (service?.last.state !== "failed") return this.succeed(object, type);
    const { description } = service.last;
    if (type === "create") {
      this.restsUntil.set(object.metadata.uid, Date.now() + 500);
      this.platform.delete(service);
      object.status[idField(object)] = undefined;
    }
    return report(object, `${capitalised(type)}Failed`, description);
  }

  private async succeed(object: Json, type: Operation): Promise<Again> {
    if (type === "delete") return void (await this.setFinalizer(object, BTP_FINALIZER, false));
    const { metadata, spec, status } = object;
    if (!isInstance(object))
      await this.writeSecret(object, spec.secretName ?? metadata.name, { password: status.bindingID });
    status.ready = "True";
    return report(object, `${capitalised(type)}d`);
  }
}

function capitalised(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1);
}

/** `Ready` follows `status.ready`, which no failure takes back. */
function report(object: Json, reason: string, message = ""): Again {
  const observedGeneration = object.metadata.generation;
  const succeeded = reason === "Created" || reason === "Updated";
  const ready = object.status.ready ?? "False";
  Object.assign(object.status, { ready, observedGeneration });
  setCondition(object, {
    type: "Succeeded",
    status: succeeded ? "True" : "False",
    reason,
    message,
    observedGeneration,
  });
  const readiness = ready === "True" ? "Provisioned" : "NotProvisioned";
  setCondition(object, { type: "Ready", status: ready, reason: readiness, message: "", observedGeneration });
  return !succeeded;
}

function reportGone(object: Json): Again {
  if (!lastOperation(object)) return false;
  Object.assign(object.status, { ready: "False", conditions: [] });
  setCondition(object, {
    type: "Ready",
    status: "False",
    reason: "NotFound",
    message: "not found in Service Manager",
  });
  return false;
}
