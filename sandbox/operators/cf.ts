import { isDeepStrictEqual } from "node:util";
import { type Api, ignore } from "../api/client.ts";
import type { Json } from "../http.ts";
import { CF } from "./crds.ts";
import { Platform, Rejection, type Service } from "./platform.ts";
import { type Again, finalizersOf, isDeleted, OperatorStandIn, setCondition, timestamp } from "./stand-in.ts";

const CF_FINALIZER = "cf.cs.sap.com/service-operator";
export const CF_PREFIX = "service-operator.cf.cs.sap.com";
const UNLIMITED = 2 ** 31 - 1;

const annotation = (object: Json, name: string): string | undefined =>
  object.metadata.annotations?.[`${CF_PREFIX}/${name}`];
const isReady = (object: Json): boolean => object.status?.conditions?.[0]?.status === "True";
const nounOf = (object: Json): string => object.kind.toLowerCase().replace(/service|cluster/, "");

/** cf-service-operator. */
export class CfStandIn extends OperatorStandIn {
  constructor(
    api: Api,
    readonly platform = new Platform(),
  ) {
    super(api, Object.values(CF));
  }

  protected override noticesChange({ metadata: before }: Json, { metadata: after }: Json): boolean {
    return (
      before.generation !== after.generation || !isDeepStrictEqual(before.annotations, after.annotations)
    );
  }

  protected async pass(object: Json): Promise<Again> {
    object.status = {
      ...object.status,
      observedGeneration: object.metadata.generation,
      lastReconciledAt: timestamp(),
    };
    const again = await this.reconcile(object).catch((error) => {
      if (!(error instanceof Rejection)) throw error;
      return report(object, nounOf(object) === "instance" ? "Unknown" : "False", "Error", error.message);
    });
    await this.save(object, "/status").catch(ignore(404));
    return again;
  }

  private async reconcile(object: Json): Promise<Again> {
    const { metadata, status } = object;
    if (!status.conditions) {
      if (nounOf(object) === "instance")
        status.maxRetries = Number(annotation(object, "max-retries") ?? UNLIMITED);
      return report(object, "Unknown", "FirstSeen", "First seen");
    }
    const parent = await this.parentOf(object);
    const service = this.platform.find(({ owner }) => owner === metadata.uid);
    if (!service && annotation(object, "adopt-cf-resources") === "adopt") return this.adopt(object);
    if (isDeleted(object)) return this.remove(object, service);

    await this.setFinalizer(object, CF_FINALIZER, true);
    if (parent && !isReady(parent))
      return report(object, "Unknown", `${parent.kind.replace("Cluster", "")}NotReady`);
    return nounOf(object) === "space" ? this.keepSpace(object, service) : this.keepService(object, service);
  }

  /** Every pass needs the whole chain: instance, space and the space's Secret. */
  private async parentOf({ kind, metadata: { namespace }, spec }: Json): Promise<Json | undefined> {
    if (kind === CF.clusterSpace.kind) return undefined;
    if (kind === CF.space.kind) {
      if (await this.api.get("secret", spec.authSecretName, { namespace })) return undefined;
      throw new Rejection("failed to get Secret containing space credentials");
    }
    const parent = spec.clusterSpaceName
      ? this.cached(CF.clusterSpace, undefined, spec.clusterSpaceName)
      : this.cached(
          spec.spaceName ? CF.space : CF.instance,
          namespace,
          spec.spaceName ?? spec.serviceInstanceName,
        );
    if (!parent)
      throw new Rejection(`failed to get ${spec.serviceInstanceName ? "ServiceInstance" : "Space"}`);
    await this.parentOf(parent);
    return parent;
  }

  private adopt(object: Json): Again {
    const orphan = this.platform.named(`${nounOf(object)}/${object.metadata.name}`);
    if (!orphan) throw new Error("panic: there is nothing of that name to adopt");
    orphan.owner = object.metadata.uid;
    this.platform.update(orphan, orphan.spec);
    return report(object, "Unknown", "Ready");
  }

  private async keepSpace(space: Json, service: Service | undefined): Promise<Again> {
    const { metadata, spec, status } = space;
    status.spaceGuid =
      spec.guid ?? (service ?? this.platform.create(`space/${metadata.name}`, spec, metadata.uid)).id;
    await this.holdSecret(space, true);
    return report(space, "True", "Success");
  }

  private async holdSecret({ metadata: { namespace }, spec }: Json, isHeld: boolean): Promise<void> {
    if (!namespace) return;
    const finalizers = isHeld ? [CF_FINALIZER] : [];
    await this.api
      .patch("secret", spec.authSecretName, { metadata: { finalizers } }, { namespace })
      .catch(ignore(422));
  }

  private async keepService(object: Json, found: Service | undefined): Promise<Again> {
    const { metadata, spec, status } = object;
    const isInstance = nounOf(object) === "instance";
    let service = found;
    try {
      service ??= this.platform.create(`${nounOf(object)}/${spec.name ?? metadata.name}`, spec, metadata.uid);
    } catch (error) {
      if (isInstance) return countFailure(object);
      throw error;
    }
    const hasFailed = found?.last.state === "failed";
    const recreates = !isInstance || annotation(object, "recreate-on-creation-failure") === "true";
    if (hasFailed && recreates && service.last.type !== "update") {
      this.platform.delete(service);
      return true;
    }
    if (hasFailed || !isDeepStrictEqual(service.spec, spec)) this.platform.update(service, spec);

    status[isInstance ? "serviceInstanceGuid" : "serviceBindingGuid"] = service.id;
    const { state, description } = service.last;
    if (state === "in progress") return report(object, "Unknown", "Creating", description);
    if (state === "failed")
      return isInstance ? countFailure(object) : report(object, "False", "CreateFailed", description);
    if (isInstance) status.retryCounter = undefined;
    else await this.writeSecret(object, spec.secretName ?? metadata.name, { password: service.id });
    return report(object, "True", "Ready");
  }

  private async remove(object: Json, service: Service | undefined): Promise<Again> {
    const { name, namespace } = object.metadata;
    const noun = nounOf(object);
    const isUsed = this.allCached(noun === "space" ? CF.instance : CF.binding).some(
      ({ metadata, spec }) =>
        (namespace ?? metadata.namespace) === metadata.namespace &&
        name === (spec.serviceInstanceName ?? (namespace ? spec.spaceName : spec.clusterSpaceName)),
    );
    if (noun !== "binding" && isUsed)
      return report(object, "Unknown", "DeletionBlocked", "Waiting for dependents");
    if (finalizersOf(object).some((finalizer) => finalizer !== CF_FINALIZER)) {
      return report(object, "Unknown", "DeletionBlocked", "Deletion blocked due to foreign finalizers");
    }
    if (noun === "binding") {
      await this.api.delete("secret", object.spec.secretName ?? name, { namespace }).catch(ignore(404));
    }
    if (!service) {
      if (noun === "space") await this.holdSecret(object, false);
      await this.setFinalizer(object, CF_FINALIZER, false);
      return false;
    }
    if (service.last.type === "delete" && service.last.state === "in progress")
      return report(object, "Unknown", "Deleting");
    this.platform.delete(service);
    return report(object, "Unknown", "Unknown", "Deletion triggered.");
  }
}

function report(object: Json, status: string, reason: string, message?: string): Again {
  setCondition(object, { type: "Ready", status, reason, message });
  const pending = isDeleted(object) ? "Deleting" : "Processing";
  object.status.state = { True: "Ready", False: "Error" }[status] ?? pending;
  return status !== "True";
}

/** The broker's message is lost here. */
function countFailure(instance: Json): Again {
  const { status } = instance;
  status.retryCounter = (status.retryCounter ?? 0) + 1;
  if (status.retryCounter < status.maxRetries) return report(instance, "Unknown", "Error", "retry");
  report(
    instance,
    "False",
    "MaximumRetriesExceeded",
    "The service instance has failed due to too many retries.",
  );
  return false;
}
