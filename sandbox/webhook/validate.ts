import { isDeepStrictEqual } from "node:util";
import { GROUP } from "../api/kinds.ts";
import { parseRestriction } from "../controller/catalog-entries.ts";
import { CLUSTER, NAMESPACED, naming, scopeOf, WAYS_TO_NAME } from "../controller/scope.ts";
import type { Json } from "../http.ts";
import { Denied, denyAny, type Review } from "./review.ts";

type Problems = (string | false | undefined)[];

export async function validate(review: Review): Promise<void> {
  const { kind } = review.object;
  if (kind === "ServiceInstance") await validateInstance(review);
  else if (kind === "ServiceBinding") await validateBinding(review);
  else if (kind.endsWith("Broker")) await validateBroker(review);
  else validateEntry(review);
}

function validateEntry({ object: { spec } }: Review): void {
  denyAny([
    !spec.description && "spec.description: Required value: description is required",
    ...["externalName", "externalID"].map(
      (field) =>
        !/^.{1,63}$/s.test(spec[field]) && `spec.${field}: Invalid value: must be 1 to 63 characters`,
    ),
  ]);
}

async function validateInstance({ api, store, object, old }: Review): Promise<void> {
  const { spec } = object;
  denyAny([...(old ? changeProblems(object, old) : []), ...namingProblems(object)]);
  if (!old) {
    const given = ["serviceClassRef", "servicePlanRef"].filter((field) => spec[field]);
    return denyAny(given.map((field) => `spec.${field}: Forbidden: ${field} must not be present on create`));
  }
  const name = spec.clusterServiceClassRef?.name;
  if (!name) return;
  const serviceClass =
    store.get(CLUSTER.classKind, undefined, name) ?? (await api.get(CLUSTER.classKind, name));
  if (!serviceClass) throw new Denied(`${CLUSTER.classKind}.${GROUP} "${name}" not found`);
  if (!serviceClass.spec.planUpdatable && changesPlan(object, old)) {
    throw new Denied(`The Service Class ${name} does not allow plan changes.`);
  }
}

function changesPlan(instance: Json, old: Json): boolean {
  const { plan } = scopeOf(instance);
  return !isDeepStrictEqual(naming(instance.spec, plan), naming(old.spec, plan));
}

function changeProblems(instance: Json, old: Json): Problems {
  const { spec, metadata } = instance;
  const scope = scopeOf(old);
  const isBusy = Boolean(old.status?.currentOperation);
  const planRef = `${scope.plan}Ref`;
  const required = (part: "class" | "plan"): Problems => {
    const fields = [`${CLUSTER[part]}Ref`, `${NAMESPACED[part]}Ref`];
    if (!isBusy || fields.some((field) => spec[field])) return [];
    const demand = `${fields.join(" or ")} is required when currentOperation is present`;
    return fields.map((field) => `spec.${field}: Required value: ${demand}`);
  };
  return [
    ...[...WAYS_TO_NAME.map((way) => scope.class + way), "externalID"]
      .filter((field) => spec[field] !== old.spec[field])
      .map((field) => `spec.${field}: Invalid value: "${spec[field] ?? ""}": field is immutable`),
    isBusy &&
      metadata.generation !== old.metadata.generation &&
      "spec: Forbidden: Another update for this service instance is in progress",
    changesPlan(instance, old) &&
      spec[planRef] &&
      `spec.${planRef}: Forbidden: ${planRef} must not be present when the plan is being changed`,
    ...generationProblems(instance),
    ...required("class"),
    ...required("plan"),
    spec.updateRequests < old.spec.updateRequests &&
      `spec.updateRequests: Invalid value: ${spec.updateRequests}: new updateRequests value must not be less than the old one`,
  ];
}

function namingProblems(instance: Json): Problems {
  const { spec } = instance;
  const scope = scopeOf(instance);
  const other = scope === CLUSTER ? NAMESPACED : CLUSTER;
  const ways = (field: string): string[] => WAYS_TO_NAME.filter((way) => spec[field + way]);
  const [way] = ways(scope.class);
  return [
    [other.class, other.plan].some((field) => naming(spec, field)) &&
      "spec: Invalid value: instances can only refer to a cluster or namespace scoped class or plan type, but not both",
    ...[scope.class, scope.plan]
      .filter((field) => ways(field).length !== 1)
      .map(
        (field) =>
          `spec.${field}Name: Required value: exactly one of ${WAYS_TO_NAME.map((each) => field + each).join(", ")} required`,
      ),
    way &&
      !spec[scope.plan + way] &&
      `spec.${scope.plan}${way}: Required value: must specify ${scope.plan}${way} with ${scope.class}${way}`,
  ];
}

function generationProblems({ metadata, status }: Json): Problems {
  return [
    status?.currentOperation &&
      status.reconciledGeneration === metadata.generation &&
      "status.currentOperation: Forbidden: currentOperation must not be present when reconciledGeneration and generation are equal",
  ];
}

async function validateBinding({ api, object, old }: Review): Promise<void> {
  if (old) return denyAny(generationProblems(object));
  const { metadata, spec } = object;
  const isName = (name = ""): boolean => /^[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?$/.test(name);
  const names = { "instanceRef.name": spec.instanceRef.name, secretName: spec.secretName };
  denyAny(
    Object.entries(names).map(
      ([field, name]) =>
        !isName(name) && `spec.${field}: Invalid value: "${name}": must be a DNS-1123 subdomain`,
    ),
  );
  const instance = await api.get("instance", spec.instanceRef.name);
  if (instance?.metadata.deletionTimestamp) {
    const [binding, target] = [metadata, instance.metadata].map(({ name }) => `${api.namespace}/${name}`);
    throw new Denied(
      `ServiceBinding ${binding} references a ServiceInstance that is being deleted: ${target}`,
    );
  }
}

async function validateBroker({ api, object, user }: Review): Promise<void> {
  const {
    relistBehavior,
    caBundle,
    insecureSkipTLSVerify,
    catalogRestrictions = {},
    authInfo = {},
  } = object.spec;
  denyAny([
    !["Duration", "Manual"].includes(relistBehavior) &&
      'spec.relistBehavior: Required value: relist behavior must be "Manual" or "Duration"',
    caBundle &&
      insecureSkipTLSVerify &&
      "spec.caBundle: Invalid value: caBundle cannot be used when insecureSkipTLSVerify is true",
  ]);
  try {
    Object.values<string[]>(catalogRestrictions).flat().forEach(parseRestriction);
  } catch (error) {
    throw new Denied(`spec.catalogRestrictions: Invalid value: ${(error as Error).message}`);
  }
  const secret = (authInfo.basic ?? authInfo.bearer)?.secretRef;
  if (!secret) return;
  const { name, namespace = object.metadata.namespace } = secret;
  denyAny([!namespace && "spec.authInfo: Required value: the Secret's namespace is required"]);
  const reading = { verb: "get", resource: "secrets", name, namespace };
  if (!(await api.allows({ user: user.username, groups: user.groups }, reading))) {
    throw new Denied(`broker forbidden access to auth secret (${name})`);
  }
}
