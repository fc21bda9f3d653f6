import { ignore } from "../api/client.ts";
import type { Json } from "../http.ts";
import { Blocked, type Context, Retry } from "./context.ts";
import { injectCredentials } from "./credentials.ts";
import { isAmbiguous } from "./osb.ts";
import { gatherParameters } from "./parameters.ts";
import {
  idQuery,
  instancePath,
  namespaceId,
  offeringOf,
  planIdIn,
  planOf,
  platformContext,
} from "./references.ts";
import { describe, scopeOf } from "./scope.ts";
import {
  clearOperation,
  dropFinalizer,
  hasFinalizer,
  hasTriedTooLong,
  isTrue,
  now,
  saveStatus,
  setCondition,
  startOperation,
} from "./status.ts";

export async function reconcileBinding(context: Context, binding: Json): Promise<void> {
  const { metadata, status } = binding;
  try {
    if (metadata.deletionTimestamp || status?.orphanMitigationInProgress) await unbind(context, binding);
    else if (status) await bind(context, binding);
    else await saveStatus(context, { ...binding, status: firstStatus() });
  } catch (error) {
    if (!(error instanceof Blocked)) throw error;
    setCondition(binding, "Ready", "False", error.reason, error.message);
    await saveStatus(context, binding);
    throw new Retry();
  }
}

function firstStatus(): Json {
  const idle = { asyncOpInProgress: false, orphanMitigationInProgress: false };
  return { ...idle, conditions: [], reconciledGeneration: 0, unbindStatus: "NotRequired" };
}

async function bind(context: Context, binding: Json): Promise<void> {
  const { metadata, status } = binding;
  if (isTrue(binding, "Failed") || status.reconciledGeneration === metadata.generation) return;
  const instance = instanceOf(context, binding);
  const title = instanceTitle(binding);
  if (!instance.spec[`${scopeOf(instance).plan}Ref`]) {
    const message = `Binding cannot begin because the references for ${title} have not been resolved yet`;
    throw new Blocked("ErrorInstanceRefsUnresolved", message);
  }
  const { serviceClass, call, title: offering } = await offeringOf(context, instance);
  const plan = planOf(context, instance);
  if (!(plan.spec.bindable ?? serviceClass.spec.bindable)) {
    const reason = "ErrorNonbindableServiceClass";
    const message = `References a non-bindable ${describe(serviceClass)} and Plan ("${plan.spec.externalName}") combination`;
    setCondition(binding, "Ready", "False", reason, message);
    setCondition(binding, "Failed", "True", reason, message);
    return finish(context, binding);
  }
  if (!isTrue(instance, "Ready")) {
    throw new Blocked(
      "ErrorInstanceNotReady",
      `Binding cannot begin because referenced ${title} is not ready`,
    );
  }
  const { values, properties } = await gatherParameters(context, binding);
  if (!status.currentOperation) {
    startOperation(binding, "Bind", properties);
    status.unbindStatus = "Required";
    const message = "Binding request for ServiceBinding in-flight to Broker";
    setCondition(binding, "Ready", "False", "BindingRequestInFlight", message);
    return saveStatus(context, binding);
  }

  const outcome = await call("PUT", bindingPath(instance, binding), {
    service_id: serviceClass.spec.externalID,
    plan_id: plan.spec.externalID,
    bind_resource: { app_guid: await namespaceId(context, binding) },
    parameters: values,
    context: platformContext(instance),
  });
  if (!outcome.error) {
    status.externalProperties = status.inProgressProperties;
    await injectCredentials(context, binding, outcome.body.credentials ?? {});
    setCondition(binding, "Ready", "True", "InjectedBindResult", "Injected bind result");
    return finish(context, binding);
  }
  if (outcome.status === 0 && !outcome.timedOut) {
    throw new Blocked(
      "BindCallFailed",
      `Error creating ServiceBinding for ${title} of ${offering}: ${outcome.error}`,
    );
  }
  const message = `ServiceBroker returned failure; bind operation will not be retried: ${outcome.error}`;
  setCondition(binding, "Ready", "False", "BindCallFailed", message);
  setCondition(binding, "Failed", "True", "ServiceBindingReturnedFailure", message);
  if (!isAmbiguous(outcome)) return finish(context, binding);
  setCondition(
    binding,
    "Ready",
    "False",
    "ServiceBindingNeedsOrphanMitigation",
    "Starting orphan mitigation",
  );
  status.orphanMitigationInProgress = true;
  delete status.operationStartTime;
  return saveStatus(context, binding);
}

async function unbind(context: Context, binding: Json): Promise<void> {
  const { metadata, spec, status } = binding;
  if (!hasFinalizer(binding) || status?.unbindStatus === "Failed") return;
  if (status?.unbindStatus !== "Required") return dropFinalizer(context, binding);
  // First, and whoever owns it.
  await context.api.delete("secret", spec.secretName, metadata).catch(ignore(404));
  if (!metadata.deletionTimestamp) status.operationStartTime ??= now();
  else if (status.currentOperation !== "Unbind") {
    startOperation(binding, "Unbind", undefined);
    status.orphanMitigationInProgress = false;
    const message = "Unbind request for ServiceBinding in-flight to Broker";
    setCondition(binding, "Ready", "False", "UnbindingRequestInFlight", message);
    return saveStatus(context, binding);
  }

  const instance = instanceOf(context, binding);
  if (instance.status?.asyncOpInProgress) {
    const message = `trying to unbind to ${instanceTitle(binding)} that has ongoing asynchronous operation`;
    throw new Blocked("ErrorAsyncOperationInProgress", message);
  }
  const properties = instance.status?.externalProperties;
  if (!instance.spec[`${scopeOf(instance).class}Ref`] || !planIdIn(properties)) throw new Retry();
  const offering = await offeringOf(context, instance);
  const { error } = await offering.call(
    "DELETE",
    `${bindingPath(instance, binding)}?${idQuery(offering, properties)}`,
  );
  if (!error) return unbound(context, binding);
  return notUnbound(
    context,
    binding,
    `Error unbinding from ${instanceTitle(binding)} of ${offering.title}: ${error}`,
  );
}

async function unbound(context: Context, binding: Json): Promise<void> {
  const { status } = binding;
  const wasMitigating = status.orphanMitigationInProgress;
  const [reason, message] = wasMitigating
    ? ["OrphanMitigationSuccessful", "Orphan mitigation was completed successfully"]
    : ["UnboundSuccessfully", "The binding was deleted successfully"];
  setCondition(binding, "Ready", "False", reason, message);
  delete status.externalProperties;
  status.unbindStatus = "Succeeded";
  await finish(context, binding);
  if (!wasMitigating) await dropFinalizer(context, binding);
}

async function notUnbound(context: Context, binding: Json, message: string): Promise<void> {
  setCondition(binding, "Ready", "Unknown", "UnbindCallFailed", message);
  if (!hasTriedTooLong(binding)) {
    await saveStatus(context, binding);
    throw new Retry();
  }
  const notice = "Stopping reconciliation retries, too much time has elapsed";
  setCondition(binding, "Failed", "True", "ErrorReconciliationRetryTimeout", notice);
  binding.status.unbindStatus = "Failed";
  return finish(context, binding);
}

function finish(context: Context, binding: Json): Promise<void> {
  clearOperation(binding);
  binding.status.orphanMitigationInProgress = false;
  binding.status.reconciledGeneration = binding.metadata.generation;
  return saveStatus(context, binding);
}

function instanceOf({ store }: Context, binding: Json): Json {
  const instance = store.get("ServiceInstance", binding.metadata.namespace, binding.spec.instanceRef.name);
  if (instance) return instance;
  throw new Blocked("ReferencesNonexistentInstance", `References a non-existent ${instanceTitle(binding)}`);
}

function instanceTitle({ metadata, spec }: Json): string {
  return `ServiceInstance "${metadata.namespace}/${spec.instanceRef.name}"`;
}

function bindingPath(instance: Json, { spec }: Json): string {
  return `${instancePath(instance)}/service_bindings/${spec.externalID}`;
}
