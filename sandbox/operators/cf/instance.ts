import type { Json } from "../../http.ts";
import { CF } from "../crds.ts";
import { type Again, isDeleted } from "../stand-in.ts";
import { annotation, hashOf, PassError, report, stateOf } from "./conventions.ts";
import { FOREIGN_FINALIZERS, type Pass } from "./pass.ts";

export async function reconcileInstance(pass: Pass, found: Json | undefined, space: Json): Promise<Again> {
  const { metadata, spec, status } = pass.object;
  if (isDeleted(pass.object)) {
    const bindings = await pass.api.list(CF.binding);
    if (bindings.some((binding) => binding.spec.serviceInstanceName === metadata.name)) {
      return pass.blocked("Waiting for deletion of depending service bindings");
    }
    return pass.hasForeignFinalizer ? pass.blocked(FOREIGN_FINALIZERS) : pass.delete(found);
  }

  await pass.setFinalizer(true);
  const spaceGuid = space.status.spaceGuid;
  const servicePlanGuid = spec.servicePlanGuid ?? (await findPlan(pass));
  const parameters = await pass.parameters();
  status.serviceInstanceDigest = hashOf({ generation: metadata.generation, parameters: parameters ?? null });

  const state = found && stateOf(found);
  const recreates = annotation(pass.object, "recreate-on-creation-failure") === "true";
  if (!found || (recreates && (state === "CreateFailed" || state === "DeleteFailed"))) {
    const fields = { type: "managed", parameters, tags: spec.tags };
    const call = found
      ? pass.change("DELETE", found)
      : pass.create({ space: spaceGuid, service_plan: servicePlanGuid }, fields);
    if (await call.then(() => false, Boolean)) return countFailure(pass.object);
  } else if (state !== "Deleting" && needsUpdate(pass, found, parameters)) {
    const tags = spec.tags?.length ? spec.tags : undefined;
    await pass.change("PATCH", found, {
      parameters,
      tags,
      metadata: pass.metadata(parameters && hashOf(parameters)),
    });
  }

  const resource = await pass.findAgain(found);
  if (!resource) return true;
  Object.assign(status, { spaceGuid, servicePlanGuid, serviceInstanceGuid: resource.guid });
  const reason = stateOf(resource);
  if (reason.endsWith("Failed")) return countFailure(pass.object);
  if (reason === "Ready") status.retryCounter = undefined;
  return report(
    pass.object,
    reason === "Ready" ? "True" : "Unknown",
    reason,
    resource.last_operation.description,
  );
}

function needsUpdate(pass: Pass, resource: Json, parameters: Json | undefined): boolean {
  return (
    pass.isBehind(resource) ||
    annotation(resource, "parameter-hash") !== hashOf(parameters) ||
    ["CreateFailed", "UpdateFailed"].includes(stateOf(resource))
  );
}

async function findPlan({ client, object: { spec } }: Pass): Promise<string> {
  const { serviceOfferingName, servicePlanName } = spec;
  const offering = await client.find("service_offerings", { names: serviceOfferingName });
  if (!offering) throw new PassError(`found no service offering with name: ${serviceOfferingName}`);
  const plan = await client.find("service_plans", {
    names: servicePlanName,
    service_offering_guids: offering.guid,
  });
  if (!plan) throw new PassError(`found no service plan with name: ${servicePlanName}`);
  return plan.guid;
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
  return annotation(instance, "polling-interval-fail") !== undefined;
}
