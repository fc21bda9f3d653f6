import { isDeepStrictEqual } from "node:util";
import { hasStatus } from "../api/client.ts";
import { FINALIZER } from "../api/kinds.ts";
import type { Json } from "../http.ts";
import { type Context, Crash } from "./context.ts";
import { naming, scopeOf } from "./scope.ts";

const GIVE_UP_AFTER = 7 * 24 * 3600_000;

export function now(): string {
  return new Date().toISOString().replace(/\.\d+/, "");
}

export function isTrue(object: Json, type: string): boolean {
  return (object.status?.conditions ?? []).some((each: Json) => each.type === type && each.status === "True");
}

export function setCondition(
  object: Json,
  type: string,
  status: string,
  reason: string,
  message: string,
): void {
  const { conditions } = object.status;
  const index = conditions.findIndex((each: Json) => each.type === type);
  const lastTransitionTime =
    conditions[index]?.status === status ? conditions[index].lastTransitionTime : now();
  conditions[index < 0 ? conditions.length : index] = { type, status, reason, message, lastTransitionTime };
}

export function removeCondition({ status }: Json, type: string): void {
  status.conditions = status.conditions.filter((each: Json) => each.type !== type);
}

export function startOperation(object: Json, operation: string, properties: Json | undefined): void {
  clearOperation(object);
  Object.assign(object.status, { currentOperation: operation, operationStartTime: now() });
  if (properties) object.status.inProgressProperties = properties;
}

export function clearOperation({ status }: Json): void {
  status.asyncOpInProgress = false;
  for (const field of ["currentOperation", "operationStartTime", "inProgressProperties", "lastOperation"]) {
    delete status[field];
  }
}

export function hasTriedTooLong({ status }: Json): boolean {
  return Date.now() - Date.parse(status.operationStartTime) > GIVE_UP_AFTER;
}

export function hasFinalizer({ metadata }: Json): boolean {
  return metadata.finalizers?.includes(FINALIZER) ?? false;
}

export async function dropFinalizer({ api, store }: Context, object: Json): Promise<void> {
  object.metadata.finalizers = object.metadata.finalizers?.filter((name: string) => name !== FINALIZER);
  store.wrote(await api.replace(object));
}

/** Writes the status, and brings `object` up to date. An instance's status overwrites whatever came between. */
export async function saveStatus(context: Context, object: Json): Promise<void> {
  const { api, store } = context;
  fillPrinterColumns(object);
  if (isDeepStrictEqual(object.status, context.knownStatus)) return;
  for (let target = object; ; ) {
    try {
      Object.assign(object, store.wrote(await api.replace(target, "/status")));
      context.knownStatus = structuredClone(object.status);
      return;
    } catch (error) {
      if (object.kind !== "ServiceInstance" || !hasStatus(error, 409)) throw error;
      const { name, namespace, uid } = object.metadata;
      const live = await api.get(object.kind, name, { namespace });
      if (!live) throw error;
      if (live.metadata.uid !== uid) {
        if (!object.status.currentOperation && !object.status.externalProperties) throw error;
        throw new Crash("its name was reused while a call for the old instance was out");
      }
      target = { ...live, status: object.status };
    }
  }
}

function fillPrinterColumns(object: Json): void {
  const { kind, spec, status } = object;
  const last = status.conditions.at(-1);
  status.lastConditionState = (last?.status === "True" ? last.type : last?.reason) ?? "";
  if (kind !== "ServiceInstance") return;
  const scope = scopeOf(object);
  status.userSpecifiedClassName = `${scope.classKind}/${naming(spec, scope.class)?.value}`;
  status.userSpecifiedPlanName = naming(spec, scope.plan)?.value ?? "";
}
