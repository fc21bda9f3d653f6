import { randomUUID } from "node:crypto";
import { type Api, ignore } from "../../api/client.ts";
import { type Kind, kindOf } from "../../api/kinds.ts";
import type { Json } from "../../http.ts";
import { RABBITMQ, RABBITMQ_CLUSTER } from "../crds.ts";
import {
  type Admission,
  type Again,
  controlledBy,
  isDeleted,
  OperatorStandIn,
  setCondition,
} from "../stand-in.ts";
import { declarationOf, partsOf } from "./declarations.ts";
import { type Call, type Login, managementAt } from "./management.ts";
import { isLabelled, SECRET_LABEL, validate } from "./webhooks.ts";

const KINDS = Object.values(RABBITMQ);
const SECRET = kindOf("secret");

const kindNamed = (name: string): Kind => KINDS.find(({ kind }) => kind === name) as Kind;
const finalizerOf = (object: Json): string =>
  `deletion.finalizers.${kindNamed(object.kind).plural}.rabbitmq.com`;
const controllerOf = (object: Json): Json | undefined =>
  object.metadata.ownerReferences?.find(({ controller }: Json) => controller);
const loginIn = ({ data }: Json): Login => ({ username: atob(data.username), password: atob(data.password) });

/**
 * Ends a pass, and goes into the object's condition. The real back-off grows to over a quarter of an hour, so
 * here only what is likely to appear soon brings another pass by itself.
 */
class Trouble extends Error {
  constructor(
    message: string,
    readonly again = true,
  ) {
    super(message);
  }
}

type Connection = (call: Omit<Call, "login">) => Promise<void>;

/** The RabbitMQ messaging topology operator. */
export class RabbitmqStandIn extends OperatorStandIn {
  constructor(api: Api) {
    super(api, [...KINDS, RABBITMQ_CLUSTER, SECRET]);
  }

  protected override mutate({ object }: Admission): void {
    object.spec.durable ??= true;
  }

  protected override validate(admission: Admission): Promise<void> {
    return validate(admission, (namespace, name) => this.api.get(SECRET, name, { namespace }));
  }

  protected async pass(object: Json): Promise<Again> {
    const owner = controllerOf(object);
    if (owner?.kind === "SuperStream" || (object.kind === "Secret" && owner?.kind === "User"))
      this.schedule({ ...owner, metadata: { ...object.metadata, name: owner.name } });
    if (object.kind === "Secret") return false;
    if (object.kind === RABBITMQ_CLUSTER.kind) {
      for (const each of KINDS.flatMap((kind) => this.allCached(kind))) this.schedule(each);
      return false;
    }

    // It looks for a RabbitmqCluster without a name, and finds none.
    if (object.kind === "SuperStream" && object.spec.rabbitmqClusterReference.connectionSecret) return false;

    try {
      const connection = await this.connect(object);
      if (object.kind === "SuperStream") return !connection || (await this.keepParts(object));
      if (isDeleted(object)) return await this.remove(object, connection);
      return !connection || (await this.declare(object, connection));
    } catch (error) {
      if (!(error instanceof Trouble)) throw error;
      const { message, again } = error;
      setCondition(object, { type: "Ready", status: "False", reason: "FailedCreateOrUpdate", message });
      if (object.kind === "User") object.status.username ??= "";
      await this.save(object, "/status");
      return again;
    }
  }

  /** It sees only the Secrets that carry its label. They are read afresh, as a test cannot wait for a cache. */
  private async secret(namespace: string, name: string): Promise<Json> {
    const secret = await this.api.get(SECRET, name, { namespace });
    if (!secret || !isLabelled(secret)) throw new Trouble(`Secret "${name}" not found`);
    return secret;
  }

  /** Undefined where it takes the cluster to be gone. */
  private async connect(object: Json): Promise<Connection | undefined> {
    const { metadata, spec } = object;
    const { name, namespace = metadata.namespace, connectionSecret } = spec.rabbitmqClusterReference;
    const broker = connectionSecret
      ? await this.secret(namespace, connectionSecret.name)
      : this.cached(RABBITMQ_CLUSTER, namespace, name);
    if (!broker) return undefined;
    const { annotations = {} } = broker.metadata;
    const allowed = [
      namespace,
      ...(annotations["rabbitmq.com/topology-allowed-namespaces"]?.split(",") ?? []),
    ];
    if (!allowed.includes(metadata.namespace) && !allowed.includes("*"))
      throw new Trouble("resource is not allowed to reference defined cluster reference", false);
    if (broker.spec?.replicas === 0) {
      if (isDeleted(object)) return undefined;
      throw new Trouble("RabbitmqCluster is scaled to zero replicas", false);
    }
    if (!connectionSecret && !broker.status?.binding) throw new Trouble("no status.binding set");
    const secret = connectionSecret ? broker : this.cached(SECRET, namespace, broker.status.binding.name);
    if (!secret) return undefined;

    const url = connectionSecret
      ? atob(secret.data.uri)
      : annotations["rabbitmq.com/operator-connection-uri"];
    return async (call) => {
      const { status } = await managementAt(url)({ ...call, login: loginIn(secret) }).catch(({ message }) => {
        throw new Trouble(`dial tcp: ${message}`);
      });
      if (status < 300 || (status === 404 && call.method === "DELETE")) return;
      throw new Trouble(`Error ${status} from RabbitMQ`, status === 404);
    };
  }

  private async declare(object: Json, connection: Connection): Promise<Again> {
    const { kind, metadata, spec } = object;
    await this.setFinalizer(object, finalizerOf(object), true);
    const needed = spec.uriSecret ?? spec.upstreamSecret;
    if (needed) await this.secret(metadata.namespace, needed.name);
    const login = kind === "User" ? await this.keepCredentials(object) : undefined;
    const user = this.userOf(object);
    if (spec.userReference && !user?.status?.username)
      throw new Trouble("failed create Permission, missing User");
    if (user) await this.own(user, object);

    const { path, body } = declarationOf(object, login?.username ?? this.usernameOf(object));
    const method = kind === "Binding" ? "POST" : "PUT";
    await connection({ method, path, body: { ...body, ...(login && { password: login.password }) } });
    return this.reportReady(object);
  }

  /** It does not look for its finalizer first, and reports success where it has no broker to call. */
  private async remove(object: Json, connection: Connection | undefined): Promise<Again> {
    const { kind, metadata, spec } = object;
    const { path } = declarationOf(object, this.usernameOf(object));
    if (kind === "Binding") path.push(spec.routingKey || "~");
    try {
      if (spec.deletionPolicy !== "retain" && !path.includes(""))
        await connection?.({ method: "DELETE", path, query: spec.deleteIfEmpty ? "?if-empty=true" : "" });
    } catch (error) {
      if (!(error instanceof Trouble)) throw error;
      await this.report(object, "Warning", "FailedDelete", `failed to delete ${kind.toLowerCase()}`);
      return error.again;
    }
    const what = connection ? kind.toLowerCase() : metadata.name;
    await this.report(object, "Normal", "SuccessfulDelete", `successfully deleted ${what}`);
    await this.setFinalizer(object, finalizerOf(object), false);
    return false;
  }

  private userOf({ metadata, spec }: Json): Json | undefined {
    return spec.userReference && this.cached(RABBITMQ.user, metadata.namespace, spec.userReference.name);
  }

  private usernameOf(object: Json): string | undefined {
    return object.spec.user ?? (this.userOf(object) ?? object).status?.username;
  }

  /** A generated Secret gets its owner back on every pass, and new values if it is gone. */
  private async keepCredentials(user: Json): Promise<Login> {
    const { namespace } = user.metadata;
    const imported = user.spec.importCredentialsSecret?.name;
    const name = imported ?? `${user.metadata.name}-user-credentials`;
    if (!imported && !this.cached(SECRET, namespace, name)) {
      const labels = { [SECRET_LABEL]: "true" };
      const metadata = { name, namespace, labels, ownerReferences: [controlledBy(user)] };
      await this.api.create(SECRET, {
        metadata,
        stringData: { username: randomUUID(), password: randomUUID() },
      });
    }
    const secret = await (imported
      ? this.secret(namespace, name)
      : this.api.get(SECRET, name, { namespace }));
    if (!secret) throw new Trouble("failed to retrieve generated credentials secret");
    if (!imported) await this.own(user, secret);
    const login = loginIn(secret);
    // The name of a generated user is written once, even if a new Secret has another.
    const username = imported ? login.username : user.status?.username || login.username;
    if (user.status?.username !== username || user.status.credentials?.name !== name) {
      user.status = { ...user.status, username, credentials: { name } };
      await this.save(user, "/status");
    }
    return login;
  }

  /** It does this to a terminating super stream too. */
  private async keepParts(stream: Json): Promise<Again> {
    const { namespace } = stream.metadata;
    const { vhost, rabbitmqClusterReference: reference } = stream.spec;
    const shared = { vhost, rabbitmqClusterReference: { namespace, ...reference } };
    for (const { kind, name, spec } of partsOf(stream)) {
      const part = this.cached(kindNamed(kind), namespace, name);
      const metadata = { name, namespace, ownerReferences: [controlledBy(stream)] };
      if (part) await this.own(stream, part);
      else
        await this.api.create(kindNamed(kind), { metadata, spec: { ...spec, ...shared } }).catch(ignore(409));
    }
    return this.reportReady(stream);
  }

  private async own(owner: Json, object: Json): Promise<void> {
    if (controllerOf(object)?.uid === owner.metadata.uid) return;
    const others = object.metadata.ownerReferences?.filter(({ controller }: Json) => !controller) ?? [];
    object.metadata.ownerReferences = [...others, controlledBy(owner)];
    await this.save(object);
  }

  private async reportReady(object: Json): Promise<Again> {
    setCondition(object, { type: "Ready", status: "True", reason: "SuccessfulCreateOrUpdate" });
    object.status.observedGeneration = object.metadata.generation;
    await this.save(object, "/status");
    return false;
  }

  private async report(
    { apiVersion, kind, metadata }: Json,
    type: string,
    reason: string,
    message: string,
  ): Promise<void> {
    const { name, namespace, uid } = metadata;
    const involvedObject = { apiVersion, kind, name, namespace, uid };
    const event = {
      metadata: { name: `${reason.toLowerCase()}.${uid}`, namespace },
      involvedObject,
      type,
      reason,
      message,
    };
    await this.api.create("event", event).catch(ignore(403, 409));
  }
}
