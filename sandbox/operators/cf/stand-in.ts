import { isDeepStrictEqual } from "node:util";
import { type Api, ignore } from "../../api/client.ts";
import type { Kind } from "../../api/kinds.ts";
import type { Json } from "../../http.ts";
import { CF } from "../crds.ts";
import {
  type Admission,
  type Again,
  finalizersOf,
  isDeleted,
  OperatorStandIn,
  timestamp,
} from "../stand-in.ts";
import { applyDefaults, validate } from "./admission.ts";
import { reconcileBinding } from "./binding.ts";
import { CfClient } from "./client.ts";
import {
  annotation,
  CF_FINALIZER,
  CF_NAMESPACE,
  isReady,
  PassError,
  report,
  UNLIMITED,
} from "./conventions.ts";
import { reconcileInstance } from "./instance.ts";
import { Pass } from "./pass.ts";
import { reconcileSpace } from "./space.ts";

const KINDS = Object.values(CF);

const COLLECTIONS = {
  [CF.instance.kind]: "service_instances",
  [CF.binding.kind]: "service_credential_bindings",
};

/** cf-service-operator. It reads its own kinds from the API server, never from its cache. */
export class CfStandIn extends OperatorStandIn {
  private readonly clients = new Map<string, CfClient>();

  constructor(api: Api) {
    super(api, KINDS);
  }

  protected override noticesChange({ metadata: before }: Json, { metadata: after }: Json): boolean {
    return (
      before.generation !== after.generation || !isDeepStrictEqual(before.annotations, after.annotations)
    );
  }

  protected override mutate({ object }: Admission): void {
    applyDefaults(object);
  }

  protected override validate(admission: Admission): void {
    validate(admission);
  }

  protected async pass({ kind, metadata: { name, namespace } }: Json): Promise<Again> {
    const object = await this.api.get(KINDS.find((each) => each.kind === kind) as Kind, name, { namespace });
    if (!object) return false;
    applyDefaults(object);
    const seen = { observedGeneration: object.metadata.generation, lastReconciledAt: timestamp() };
    const [stored, hadFinalizer] = [object.status, finalizersOf(object).includes(CF_FINALIZER)];
    object.status = { ...stored, ...seen };
    const again = await this.reconcile(object).catch((error) => {
      if (!(error instanceof PassError)) throw error;
      return report(object, kind === CF.instance.kind ? "Unknown" : "False", "Error", error.message);
    });
    // Adding the finalizer reads the stored status back over what the pass had noted.
    if (!hadFinalizer && finalizersOf(object).includes(CF_FINALIZER))
      object.status.observedGeneration = stored.observedGeneration;
    await this.save(object, "/status").catch(ignore(404));
    return again;
  }

  /** Every pass needs the whole chain: instance, space and the space's Secret. */
  private async reconcile(object: Json): Promise<Again> {
    const { kind, metadata, spec, status } = object;
    if (!status.conditions) {
      if (kind === CF.instance.kind)
        status.maxRetries = Number(annotation(object, "max-retries") ?? UNLIMITED);
      return report(object, "Unknown", "FirstSeen", "First seen");
    }
    const api = this.api.in(metadata.namespace);
    const isBinding = kind === CF.binding.kind;
    const instance = isBinding ? await need(api, CF.instance, spec.serviceInstanceName) : object;
    const { spaceName, clusterSpaceName } = instance.spec;
    const collection = COLLECTIONS[kind];
    const space = collection
      ? await need(api, spaceName ? CF.space : CF.clusterSpace, spaceName ?? clusterSpaceName)
      : object;
    const secret = await this.credentialsOf(space);
    const setFinalizer = (isWanted: boolean): Promise<void> =>
      this.setFinalizer(object, CF_FINALIZER, isWanted);
    const pass = new Pass(object, api, this.clientFor(secret), collection ?? "spaces", setFinalizer);
    if (!collection) return reconcileSpace(pass, secret);

    if (!isDeleted(object) && !isReady(space)) {
      const message = `Referenced ${space.kind} is not ready, name: ${space.metadata.name}`;
      return report(object, "Unknown", "SpaceNotReady", message);
    }
    const found = (space.spec.guid ?? space.status?.spaceGuid) ? await pass.find() : undefined;
    if (!found && annotation(object, "adopt-cf-resources") === "adopt") return pass.adoptByName();
    return isBinding ? reconcileBinding(pass, found, instance) : reconcileInstance(pass, found, space);
  }

  private async credentialsOf({ metadata: { namespace = CF_NAMESPACE }, spec }: Json): Promise<Json> {
    const name = spec.authSecretName;
    const secret = await this.api.get("secret", name, { namespace });
    if (secret) return secret;
    const what = `Secret containing space credentials, secret name: ${namespace}/${name}`;
    throw new PassError(`failed to get ${what}: Secret "${name}" not found`);
  }

  private clientFor({ data = {} }: Json): CfClient {
    const key = JSON.stringify(data);
    const login = Object.entries<string>(data).map(([name, value]) => [name, atob(value)]);
    const client = this.clients.get(key) ?? new CfClient(Object.fromEntries(login));
    this.clients.set(key, client);
    return client;
  }
}

async function need(api: Api, kind: Kind, name: string): Promise<Json> {
  const object = await api.get(kind, name);
  if (!object) throw new PassError(`failed to get ${kind.kind}, name: ${name}: "${name}" not found`);
  return object;
}
