import { type Api, ignore } from "../api/client.ts";
import type { Kind } from "../api/kinds.ts";
import type { Json } from "../http.ts";
import { RABBITMQ, RABBITMQ_CLUSTER } from "./crds.ts";
import { Platform, Rejection } from "./platform.ts";
import { type Again, controlledBy, isDeleted, OperatorStandIn, setCondition } from "./stand-in.ts";

function rabbitmqFinalizer({ plural }: Kind): string {
  return `deletion.finalizers.${plural}.rabbitmq.com`;
}

const KINDS = Object.values(RABBITMQ);

/** The RabbitMQ messaging topology operator. */
export class RabbitmqStandIn extends OperatorStandIn {
  constructor(
    api: Api,
    readonly platform = new Platform(),
  ) {
    super(api, [...KINDS, RABBITMQ_CLUSTER]);
  }

  protected async pass(object: Json): Promise<Again> {
    const { metadata, spec } = object;
    const kind = KINDS.find(({ kind }) => kind === object.kind);
    if (!kind) return false;
    if (kind === RABBITMQ.superStream) return this.keepParts(object);
    const owner = metadata.ownerReferences?.find(({ kind }: Json) => kind === RABBITMQ.superStream.kind);
    if (owner) this.schedule({ kind: owner.kind, metadata: { ...metadata, name: owner.name } });

    const { name, namespace = metadata.namespace } = spec.rabbitmqClusterReference;
    if (!this.cached(RABBITMQ_CLUSTER, namespace, name)) {
      if (isDeleted(object)) await this.setFinalizer(object, rabbitmqFinalizer(kind), false);
      return true;
    }
    const label = `${object.kind.toLowerCase()}/${spec.name ?? metadata.name}`;
    return isDeleted(object) ? this.remove(kind, object, label) : this.declare(kind, object, label);
  }

  private async declare(kind: Kind, object: Json, label: string): Promise<Again> {
    const { metadata, spec } = object;
    await this.setFinalizer(object, rabbitmqFinalizer(kind), true);
    if (kind === RABBITMQ.user) {
      object.status = { ...object.status, username: `generated-${metadata.name}` };
      if (!spec.importCredentialsSecret) {
        await this.writeSecret(object, `${metadata.name}-user-credentials`, {
          username: object.status.username,
        });
      }
    }
    const user =
      spec.userReference && this.cached(RABBITMQ.user, metadata.namespace, spec.userReference.name);
    if (user) await this.own(user, object);

    try {
      const service = this.platform.named(label) ?? this.platform.create(label, spec);
      service.spec = spec;
      await this.reportReady(object);
    } catch (error) {
      if (!(error instanceof Rejection)) throw error;
      setCondition(object, {
        type: "Ready",
        status: "False",
        reason: "FailedCreateOrUpdate",
        message: error.message,
      });
      await this.save(object, "/status");
    }
    // The real back-off grows to over a quarter of an hour, so only a change brings another pass here.
    return false;
  }

  /** It does not look for its finalizer first. */
  private async remove(kind: Kind, object: Json, label: string): Promise<Again> {
    const service = this.platform.named(label);
    try {
      if (service && object.spec.deletionPolicy !== "retain") this.platform.delete(service);
    } catch (error) {
      if (!(error instanceof Rejection)) throw error;
      const { name, namespace, uid } = object.metadata;
      const event = {
        metadata: { name: `${name}.${uid}`, namespace },
        involvedObject: { apiVersion: object.apiVersion, kind: object.kind, name, namespace, uid },
        type: "Warning",
        reason: "FailedDelete",
        message: `failed to delete ${object.kind.toLowerCase()}`,
      };
      await this.api.create("event", event).catch(ignore(409));
      return false;
    }
    await this.setFinalizer(object, rabbitmqFinalizer(kind), false);
    return false;
  }

  /** It does this to a terminating super stream too. */
  private async keepParts(stream: Json): Promise<Again> {
    const { name, namespace } = stream.metadata;
    const { rabbitmqClusterReference } = stream.spec;
    const parts: [Kind, string, Json][] = [
      [RABBITMQ.exchange, `${name}-exchange`, { name }],
      [RABBITMQ.queue, `${name}-partition-0`, { name: `${name}-0`, type: "stream" }],
      [
        RABBITMQ.binding,
        `${name}-binding-0`,
        { source: name, destination: `${name}-0`, destinationType: "queue" },
      ],
    ];
    for (const [kind, partName, spec] of parts) {
      const part = this.cached(kind, namespace, partName);
      const metadata = { name: partName, namespace, ownerReferences: [controlledBy(stream)] };
      if (part) await this.own(stream, part);
      else await this.api.create(kind, { metadata, spec: { ...spec, rabbitmqClusterReference } });
    }
    await this.reportReady(stream);
    return false;
  }

  private async own(owner: Json, object: Json): Promise<void> {
    const owners: Json[] = object.metadata.ownerReferences ?? [];
    if (owners.some(({ uid }) => uid === owner.metadata.uid)) return;
    object.metadata.ownerReferences = [
      ...owners.filter(({ controller }) => !controller),
      controlledBy(owner),
    ];
    await this.save(object);
  }

  private async reportReady(object: Json): Promise<void> {
    setCondition(object, { type: "Ready", status: "True", reason: "SuccessfulCreateOrUpdate" });
    object.status.observedGeneration = object.metadata.generation;
    await this.save(object, "/status");
  }
}
