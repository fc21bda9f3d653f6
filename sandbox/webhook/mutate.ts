import { createHash, randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { FINALIZER, GROUP } from "../api/kinds.ts";
import { Crash } from "../controller/context.ts";
import { CLUSTER, NAMESPACED, nameOf, naming, scopeOf } from "../controller/scope.ts";
import type { Json } from "../http.ts";
import { Denied, type Review } from "./review.ts";

/** Fills in an object, in place. */
export async function mutate(review: Review): Promise<void> {
  const { object, old } = review;
  object.spec ??= {};
  if (/Class|Plan/.test(object.kind)) return addLabels(object);
  if (!old) object.metadata.finalizers = [FINALIZER];
  if (object.kind === "ServiceInstance") return mutateInstance(review);
  if (object.kind === "ServiceBinding") return mutateBinding(review);
  object.spec.relistBehavior ||= "Duration";
  object.spec.relistRequests ||= old?.spec.relistRequests ?? 0;
}

/** The labels by which classes, plans and instances can be selected. */
export function addLabels({ kind, metadata, spec }: Json): void {
  const values: Json =
    kind === "ServiceInstance" ? {} : { externalID: spec.externalID, externalName: spec.externalName };
  for (const scope of [CLUSTER, NAMESPACED]) {
    values[scope.brokerName] = spec[scope.brokerName];
    for (const field of [scope.class, scope.plan]) values[`${field}Ref.name`] = spec[`${field}Ref`]?.name;
  }
  for (const [field, value] of Object.entries(values)) {
    if (value === undefined) continue;
    metadata.labels ??= {};
    metadata.labels[`${GROUP}/spec.${field}`] = createHash("sha224").update(value).digest("hex");
  }
}

async function mutateInstance(review: Review): Promise<void> {
  const { object, old } = review;
  const { spec } = object;
  spec.updateRequests ||= old?.spec.updateRequests ?? 0;
  if (!old) {
    spec.externalID ||= randomUUID();
    delete spec.clusterServiceClassRef;
  }
  if (!old || !isDeepStrictEqual(naming(spec, CLUSTER.plan), naming(old.spec, CLUSTER.plan))) {
    delete spec.clusterServicePlanRef;
  }
  if (!isDeepStrictEqual(spec, old?.spec)) spec.userInfo = userInfo(review);
  if (!naming(spec, CLUSTER.plan) && !naming(spec, NAMESPACED.plan)) await chooseOnlyPlan(review);
  if (spec.serviceClassRef && !spec.servicePlanRef) {
    throw new Crash("spec.servicePlanRef was cleared while spec.serviceClassRef stayed");
  }
  addLabels(object);
}

async function chooseOnlyPlan({ api, object }: Review): Promise<void> {
  const scope = scopeOf(object);
  const named = naming(object.spec, scope.class);
  if (!named) throw new Denied("class not specified on ServiceInstance, cannot choose default plan");
  const [serviceClass, another] = (await api.list(scope.classKind)).filter(
    (each) => nameOf(each, named.way) === named.value,
  );
  if (!serviceClass || another) {
    throw new Denied(
      `${scope.classKind} "${named.value}" does not exist, can not figure out the default ${scope.planKind}.`,
    );
  }
  const { name } = serviceClass.metadata;
  const [plan, second] = (await api.list(scope.planKind)).filter(
    ({ spec }) => spec[`${scope.class}Ref`].name === name,
  );
  const title = `${scope.classKind} (K8S: ${name} ExternalName: ${serviceClass.spec.externalName})`;
  if (!plan) throw new Denied(`no ${scope.planKind}s found at all for ${title}`);
  if (second) throw new Denied(`${title} has more than one plan, PlanName must be specified`);
  object.spec[scope.plan + named.way] = nameOf(plan, named.way);
}

function mutateBinding(review: Review): void {
  const { object, old } = review;
  if (old) {
    object.spec = old.spec;
    return;
  }
  const { spec } = object;
  spec.externalID ||= randomUUID();
  spec.secretName ||= object.metadata.name;
  spec.userInfo = userInfo(review);
  // Go writes its unset pointers as null, which the schema then refuses.
  for (const transform of spec.secretTransforms ?? []) {
    transform.addKey &&= { value: null, stringValue: null, jsonPathExpression: null, ...transform.addKey };
  }
}

function userInfo({ user: { username, uid = "", groups } }: Review): Json {
  return { username, uid, groups };
}
