import { randomUUID } from "node:crypto";
import type { Api } from "../../api/client.ts";
import { kindOf } from "../../api/kinds.ts";
import type { Json } from "../../http.ts";
import {
  type Again,
  controlledBy,
  finalizersOf,
  isDeleted,
  OperatorStandIn,
  timestamp,
} from "../stand-in.ts";
import { annotationsOf, isPaused, markReady, markSynced } from "./conditions.ts";
import { CONFIG, EXTERNAL_NAME, kindNamedBy, MANAGED, MANAGED_FINALIZER } from "./kinds.ts";
import { type MemorySqlServer, SqlError, type Verb } from "./sql-server.ts";

const CREATE = "crossplane.io/external-create";
const SECRET = kindOf("secret");
const NAMESPACE = kindOf("namespace");

/** `silently`: again, with no status written. */
type Outcome = Again | "silently";

/** Ends a pass, with its message in the Synced condition. */
class ReconcileError extends Error {
  constructor(
    message: string,
    readonly again = true,
  ) {
    super(message);
  }
}

export interface ProviderSettings {
  hasManagementPolicies: boolean;
}

/** provider-sql's Database and Role, in the order in which crossplane-runtime 2.2 reconciles a resource. */
export class ProviderStandIn extends OperatorStandIn {
  constructor(
    api: Api,
    private readonly server: MemorySqlServer,
    private readonly settings: ProviderSettings,
  ) {
    super(api, [...Object.values(MANAGED), ...Object.values(CONFIG), SECRET, NAMESPACE]);
  }

  /** The real one polls. This one looks whenever a poll could make a difference, so it always takes a Secret back. */
  protected override onEvent({ kind }: Json): void {
    if (kind === "Database" || kind === "Role") return;
    for (const each of Object.values(MANAGED).flatMap((managed) => this.allCached(managed)))
      this.schedule(each);
  }

  protected async pass(object: Json): Promise<Again> {
    if (object.kind !== "Database" && object.kind !== "Role") return false;
    let again: Outcome;
    try {
      again = await this.reconcile(object);
    } catch (error) {
      if (!(error instanceof ReconcileError)) throw error;
      markSynced(object, "ReconcileError", error.message);
      again = error.again;
    }
    if (again === "silently") return true;
    if (finalizersOf(object).length > 0 || !isDeleted(object)) await this.save(object, "/status");
    return again;
  }

  private async reconcile(object: Json): Promise<Outcome> {
    const { hasManagementPolicies } = this.settings;
    const policies: string[] = object.spec.managementPolicies;
    const may = (action: string): boolean =>
      !hasManagementPolicies || policies.includes("*") || policies.includes(action);
    if (isPaused(object) || (hasManagementPolicies && policies.length === 0))
      return void markSynced(object, "ReconcilePaused");
    if (!hasManagementPolicies && policies.some((policy) => policy !== "*")) {
      const message =
        "`spec.managementPolicies` is set to a non-default value but the feature is not enabled";
      throw new ReconcileError(`${message}: [${policies.join(" ")}]`, false);
    }
    const deletes = object.spec.deletionPolicy === "Orphan" ? policies.includes("Delete") : may("Delete");
    if (isDeleted(object) && !deletes)
      return void (await this.setFinalizer(object, MANAGED_FINALIZER, false));

    if (!annotationsOf(object)[EXTERNAL_NAME])
      await this.annotate(object, EXTERNAL_NAME, object.metadata.name);
    const timeOf = (outcome: string): string => annotationsOf(object)[`${CREATE}-${outcome}`] ?? "";
    if (timeOf("pending") > timeOf("succeeded") && timeOf("pending") > timeOf("failed")) {
      const remedy = `remove the ${CREATE}-pending annotation if it is safe to proceed`;
      throw new ReconcileError(`cannot determine creation result - ${remedy}`, false);
    }

    const execute = this.connect(object);
    const exists = await execute("observe", "select");
    if (exists) markReady(object, "Available");
    if (!exists && policies.join() === "Observe")
      throw new ReconcileError("observe failed: external resource does not exist");

    if (isDeleted(object)) {
      // It counts finalizers, and never looks whether its own is among them.
      if (finalizersOf(object).length > 1) return "silently";
      if (!exists) return void (await this.setFinalizer(object, MANAGED_FINALIZER, false));
      markReady(object, "Deleting");
      await execute("delete", "drop");
      await this.report(object, "DeletedExternalResource");
      markSynced(object, "ReconcileSuccess");
      return true;
    }

    const secret = await this.publish(object, {});
    await this.setFinalizer(object, MANAGED_FINALIZER, true);
    const password = randomUUID();
    const isRole = object.kind === "Role";
    if (!exists && may("Create")) {
      await this.annotate(object, `${CREATE}-pending`, timestamp());
      await execute("create", "create", password);
      const annotations = { [`${CREATE}-succeeded`]: timestamp() };
      const { name, namespace } = object.metadata;
      const kind = kindNamedBy(object);
      object.metadata = (
        await this.api.patch(kind, name, { metadata: { annotations } }, { namespace })
      ).metadata;
      if (isRole) await this.publish(object, { password: btoa(password) });
      markReady(object, "Creating");
    } else if (isRole && secret && !secret.data?.password && may("Update")) {
      await execute("update", "alter", password);
      await this.publish(object, { password: btoa(password) });
    }
    markSynced(object, "ReconcileSuccess");
    return !exists;
  }

  private connect(object: Json): (step: string, verb: Verb, password?: string) => Promise<boolean> {
    const { namespace } = object.metadata;
    const failure = (message: string): ReconcileError => new ReconcileError(`connect failed: ${message}`);
    if (namespace && isDeleted(this.cached(NAMESPACE, undefined, namespace) ?? { metadata: {} })) {
      const why = `unable to create new content in namespace ${namespace} because it is being terminated`;
      throw failure(`cannot track ProviderConfig usage: cannot apply ProviderConfigUsage: ${why}`);
    }
    const { kind: configKind, name } = object.spec.providerConfigRef;
    const kind = namespace
      ? configKind === "ProviderConfig"
        ? CONFIG.namespaced
        : CONFIG.cluster
      : CONFIG.legacy;
    const config = this.cached(kind, kind.namespaced ? namespace : undefined, name);
    if (!config) {
      const group = kind.apiVersion.split("/")[0];
      throw failure(`cannot get ${kind.kind}: ${kind.kind}.${group} "${name}" not found`);
    }
    const ref = config.spec.credentials.connectionSecretRef;
    const secret = this.cached(SECRET, ref.namespace ?? namespace, ref.name);
    if (!secret) throw failure(`cannot get credentials Secret: Secret "${ref.name}" not found`);

    const label = `${object.kind.toLowerCase()}/${annotationsOf(object)[EXTERNAL_NAME]}`;
    return (step, verb, password) =>
      this.server.execute(atob(secret.data.password), verb, label, password).catch((error) => {
        throw error instanceof SqlError ? new ReconcileError(`${step} failed: ${error.message}`) : error;
      });
  }

  /** Makes the object the Secret's only owner. */
  private async publish(object: Json, data: Json): Promise<Json | undefined> {
    const ref = object.spec.writeConnectionSecretToRef;
    if (!ref) return undefined;
    const where = { namespace: ref.namespace ?? object.metadata.namespace };
    const metadata = { name: ref.name, ...where, ownerReferences: [controlledBy(object)] };
    const secret = { metadata, type: "connection.crossplane.io/v1alpha1", data };
    const present = await this.api.get(SECRET, ref.name, where);
    return present ? this.api.patch(SECRET, ref.name, secret, where) : this.api.create(SECRET, secret);
  }

  private async report(
    { apiVersion, kind, metadata: { name, namespace, uid } }: Json,
    reason: string,
  ): Promise<void> {
    const metadata = { generateName: `${name}.`, namespace: namespace ?? "default" };
    const involvedObject = { apiVersion, kind, name, namespace, uid };
    await this.api.create("event", { metadata, involvedObject, reason, type: "Normal" });
  }

  private async annotate(object: Json, key: string, value: string): Promise<void> {
    object.metadata.annotations = { ...annotationsOf(object), [key]: value };
    await this.save(object);
  }
}
