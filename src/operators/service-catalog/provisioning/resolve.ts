// Completes portable manifests for this cluster. What an existing object was given once, it keeps.

import { Failure } from "../../../base/errors.ts";
import { groupBy } from "../../../base/group-by.ts";
import { inParallel } from "../../../base/in-parallel.ts";
import { memoize } from "../../../base/memoize.ts";
import { isObject, type JsonObject, objectAt, objectsAt, textAt, valueAt } from "../../../base/values.ts";
import { listOf } from "../../../base/words.ts";
import type { Catalog, PlanEntry } from "../../../catalog/entries.ts";
import { differences, isEqual } from "../../../catalog/parameters/compare.ts";
import type { ParameterInput } from "../../../catalog/parameters/input.ts";
import { checkSecretTransforms } from "../../../catalog/secret-transforms.ts";
import { classesToSearch } from "../../../catalog/selection.ts";
import { unlessForbidden } from "../../../k8s/errors.ts";
import {
  annotationOf,
  coreKinds,
  isOfKind,
  type Kind,
  type KubeObject,
  nameOf,
  namespaceOf,
  type ObjectRef,
} from "../../../k8s/objects.ts";
import type { CachedReader, ReadSession } from "../../interface/reader.ts";
import type { Resolver } from "../../interface/resolve.ts";
import { secretKeysOf } from "../../shared/parameters/from-secrets.ts";
import { settleParameters } from "../../shared/parameters/spec.ts";
import { readCatalog } from "../catalog/read.ts";
import { storedKeys } from "../catalog/stored.ts";
import { bindingKind, instanceKind, scopes } from "../kinds.ts";
import { instanceNameOf } from "../references.ts";
import { completeBinding } from "./binding.ts";
import { defaultedKey, defaultsOf, earlierDefaults, markDefaulted, schemaRules } from "./defaults.ts";
import { typeFor } from "./instance.ts";
import { checkCarried, unlessEmpty } from "./manifest.ts";
import { classOfInstance, currentIn, fieldsFor, nameFields } from "./naming.ts";
import { chooseNewPlan, keepCurrent, planQueryIn } from "./resolve-plan.ts";
import { keepRetention } from "./resolve-retention.ts";
import { updateSchema } from "./update.ts";

export const resolvedKinds: Kind[] = [instanceKind, bindingKind, ...scopes.map(({ broker }) => broker)];

export function createResolver(manifests: KubeObject[], validate: boolean, session: ReadSession): Resolver {
  const placeOf = (manifest: KubeObject): string => namespaceOf(manifest) ?? session.cluster.namespace;
  const byNamespace = groupBy(manifests, placeOf);
  const beside = (kind: Kind, namespace: string): KubeObject[] =>
    (byNamespace.get(namespace) ?? []).filter((other) => isOfKind(other, kind));
  const bringsBroker = manifests.some((other) => scopes.some(({ broker }) => isOfKind(other, broker)));
  const completed = new Map<string, { manifest: KubeObject; plan: PlanEntry | undefined }>();

  const narrow = session.cachedReader();
  const wide = memoize((namespace: string) => session.cachedReader({ namespace, singleReads: 20 }));
  // A long stream is answered from lists, unless the user may only get.
  const find = async (ref: ObjectRef & { namespace: string }): ReturnType<CachedReader["find"]> => {
    const found = await wide(ref.namespace).find(ref);
    return found === "forbidden" ? narrow.find(ref) : found;
  };

  const findLive = async (kind: Kind, namespace: string, name: string): Promise<KubeObject | undefined> => {
    const found = await find({ kind, namespace, name });
    if (found !== "forbidden") return found;
    throw new Failure(`you may not read ${kind.plural} in namespace ${namespace}`, {
      advice: [{ say: "Ask for that right: without it, a live object could be given other defaults." }],
    });
  };

  /** Read once for each namespace, with the plans of every class that its manifests could mean. */
  const catalogFor = memoize(async (namespace: string): Promise<Catalog> => {
    const instances = beside(instanceKind, namespace);
    const names = [
      ...instances.map(nameOf),
      ...beside(bindingKind, namespace).flatMap((each) => instanceNameOf(each) ?? []),
    ];
    const found = await inParallel(names, (name) => find({ kind: instanceKind, namespace, name }));
    const live = found.filter(isObject);
    return readCatalog(session, {
      namespace,
      plansOf: (classes) => {
        const wanted = instances.map((manifest) => classesToSearch(classes, planQueryIn(manifest)));
        if (wanted.includes(undefined)) return undefined;
        const inUse = live.map((instance) => classOfInstance(classes, instance));
        return [...new Set([...wanted.flat(), ...inUse])].filter((entry) => entry !== undefined);
      },
    });
  });

  /** Those that come with the manifests count before the cluster's. Each is fetched once. */
  const secretsIn = memoize(async (namespace: string): Promise<Map<string, KubeObject>> => {
    const secrets = new Map(beside(coreKinds.secret, namespace).map((secret) => [nameOf(secret), secret]));
    const named = new Set(
      byNamespace
        .get(namespace)
        ?.flatMap(secretKeysOf)
        .map(({ name }) => name),
    );
    await inParallel([...named], async (name) => {
      const ref = { kind: coreKinds.secret, namespace, name };
      const secret = secrets.get(name) ?? (await unlessForbidden(session.cluster.get(ref), undefined));
      if (secret !== undefined) secrets.set(name, secret);
    });
    return secrets;
  });

  const instance = async (manifest: KubeObject): Promise<KubeObject> => {
    const namespace = placeOf(manifest);
    const live = await findLive(instanceKind, namespace, nameOf(manifest));
    const catalog = await catalogFor(namespace);
    const { names, plan } = live
      ? keepCurrent(manifest, live, catalog, session)
      : chooseNewPlan(manifest, catalog, bringsBroker, session);

    const input = parametersIn(manifest, validate);
    const defaults = live ? earlierDefaults(live) : defaultsOf(plan, "provisionParameters");
    const schema = live ? updateSchema(plan) : plan?.schemas.create;
    const rules = { defaults, pendingSecrets: await secretsIn(namespace), ...schemaRules(plan, schema) };
    const settled = await settleParameters({ ...input, validate: false }, namespace, session, rules);
    const { fields, origins } = settled;
    // What the broker already accepted is not held to a schema that may have changed since.
    if (validate && !(live && isEqual(fields.parameters ?? {}, objectAt(live, "spec.parameters") ?? {}))) {
      await settleParameters(input, namespace, session, rules);
    }
    const annotations = {
      ...settled.annotations,
      [storedKeys.type]: live ? annotationOf(live, storedKeys.type) : typeFor(planQueryIn(manifest), plan),
      [defaultedKey]: markDefaulted(origins, defaults),
    };
    const cleared = Object.fromEntries([...nameFields, "serviceType"].map((field) => [field, undefined]));
    const result = withFields(manifest, annotations, {
      ...cleared,
      ...fieldsFor(names),
      parameters: fields.parameters,
    });
    completed.set(`${namespace}/${nameOf(manifest)}`, { manifest: result, plan });
    return keepRetention(result, live, namespace, session);
  };

  const binding = async (manifest: KubeObject): Promise<KubeObject> => {
    const namespace = placeOf(manifest);
    const instanceName = instanceNameOf(manifest);
    if (instanceName === undefined) throw new Failure("it names no instance in spec.instanceRef.name");
    const live = await findLive(bindingKind, namespace, nameOf(manifest));
    const sibling = completed.get(`${namespace}/${instanceName}`);
    const parent = sibling?.manifest ?? (await findLive(instanceKind, namespace, instanceName));
    const plan = sibling ? sibling.plan : parent && currentIn(await catalogFor(namespace), parent).plan;
    const transforms = valueAt(manifest, "spec.secretTransforms") ?? undefined;
    const source = { name: "spec.secretTransforms" };
    const request = {
      namespace,
      instance: parent,
      instanceName,
      parameters: parametersIn(manifest, validate),
      secretTransforms: transforms === undefined ? undefined : checkSecretTransforms(transforms, source),
    };
    const secrets = await secretsIn(namespace);
    const { annotations, fields } = await completeBinding(request, plan, live, session, secrets);
    const { parameters, secretTransforms } = fields;
    const result = withFields(manifest, annotations, { parameters, secretTransforms });
    if (live) warnOfIgnoredChanges(result, live, session);
    return result;
  };

  const isNew: Resolver["isNew"] = async (kind, manifest) =>
    (await findLive(kind, placeOf(manifest), nameOf(manifest))) === undefined;

  return { instance, binding, isNew };
}

/** The webhook accepts any change to a binding's spec, and then discards it. */
function warnOfIgnoredChanges(manifest: KubeObject, live: KubeObject, { reporter }: ReadSession): void {
  const specOf = (binding: KubeObject): JsonObject => ({
    instanceRef: instanceNameOf(binding),
    secretName: textAt(binding, "spec.secretName") ?? nameOf(binding),
    parameters: objectAt(binding, "spec.parameters") ?? {},
    parametersFrom: objectsAt(binding, "spec.parametersFrom"),
    secretTransforms: objectsAt(binding, "spec.secretTransforms"),
  });
  const changed = new Set(
    differences(specOf(live), specOf(manifest)).flatMap(({ path }) => path.slice(0, 1)),
  );
  if (changed.size === 0) return;
  reporter.warn(`binding/${nameOf(live)} keeps its ${listOf([...changed])}: a binding cannot be changed`, [
    { say: "For new credentials with these settings, give the binding and its Secret new names." },
  ]);
}

function parametersIn(manifest: KubeObject, validate: boolean): ParameterInput {
  const values = valueAt(manifest, "spec.parameters") ?? {};
  if (!isObject(values)) throw new Failure("spec.parameters does not hold names with values");
  return {
    documents: [{ from: "the manifest", values }],
    assignments: [],
    secrets: secretKeysOf(manifest),
    validate,
  };
}

/** A field that is undefined is removed. An annotation that is undefined stays as the manifest has it. */
function withFields(manifest: KubeObject, annotations: JsonObject, fields: JsonObject): KubeObject {
  checkCarried(fields.parameters);
  const added = unlessEmpty(annotations);
  const metadata = objectAt(manifest, "metadata");
  return {
    ...manifest,
    metadata: added
      ? { ...metadata, annotations: { ...objectAt(metadata, "annotations"), ...added } }
      : metadata,
    spec: unlessEmpty({ ...objectAt(manifest, "spec"), ...fields }),
  };
}
