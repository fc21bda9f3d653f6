import { withoutCredentials } from "../../base/url.ts";
import { textAt } from "../../base/values.ts";
import { annotationOf, isTerminating, type KubeObject } from "../../k8s/objects.ts";
import type { Facts } from "../interface/describe.ts";
import type { Subject } from "../interface/kinds.ts";
import { deletionPolicyKey } from "../interface/retention.ts";
import { serviceTypeKey } from "../shared/catalog/defaults.ts";
import {
  instanceRefOf,
  offeringRefOf,
  pathsOf,
  scopeOfInstance,
  secretNameOf,
  sentPlanProperty,
} from "./references.ts";
import { externalIdOf, hasFinalizer } from "./state.ts";
import { hasNoService } from "./status.ts";

export function factsOf({ kind, object }: Subject): Facts {
  if (kind.role === "broker") return { url: withoutCredentials(textAt(object, "spec.url") ?? "") };
  const externalId = externalIdOf(object);
  const serviceType = annotationOf(object, serviceTypeKey);
  if (kind.role === "binding")
    return { externalId, serviceType, instance: instanceRefOf(object), secretName: secretNameOf(object) };

  const scope = scopeOfInstance(object);
  const paths = pathsOf(scope);
  const offering = offeringRefOf(object, scope);
  return {
    externalId,
    serviceType,
    className:
      textAt(object, paths.class.ExternalName) ??
      offering?.class.name ??
      textAt(object, paths.class.ExternalID),
    // After a namespaced plan change the spec keeps the old name, so what the broker was sent comes first.
    planName:
      sentPlanProperty(object, "ExternalName", scope) ??
      textAt(object, paths.plan.ExternalName) ??
      offering?.plan?.name ??
      textAt(object, paths.plan.ExternalID),
    offering,
    deletionPolicy: deletionPolicyOf(object),
  };
}

/** The finalizer decides: without it the controller never hears of a deletion, whatever the annotation says. */
export function deletionPolicyOf(instance: KubeObject): Facts["deletionPolicy"] {
  // The controller also removes it, after a deprovision, and another finalizer may then keep the object around.
  if (isTerminating(instance) && hasNoService(instance)) return "delete";
  if (!hasFinalizer(instance)) return "retain";
  return annotationOf(instance, deletionPolicyKey) === "retain" ? "retain-requested" : "delete";
}
