// Completes portable manifests for this cluster. What an existing object was given once, it keeps.

import { inParallel } from "../../../base/in-parallel.ts";
import { memoize } from "../../../base/memoize.ts";
import { isObject, type JsonObject, objectAt, objectsAt, textAt, valueAt } from "../../../base/values.ts";
import { listOf } from "../../../base/words.ts";
import type { Catalog, PlanEntry } from "../../../catalog/entries.ts";
import { differences, isEqual } from "../../../catalog/parameters/compare.ts";
import { withoutNames } from "../../../catalog/parameters/merge.ts";
import { checkSecretTransforms } from "../../../catalog/secret-transforms.ts";
import { classesToSearch } from "../../../catalog/selection.ts";
import { annotationOf, isOfKind, type Kind, type KubeObject, nameOf } from "../../../k8s/objects.ts";
import type { ReadSession } from "../../interface/reader.ts";
import type { Resolver } from "../../interface/resolve.ts";
import {
  defaultedKey,
  defaultsOf,
  earlierDefaults,
  markDefaulted,
  schemaRules,
  serviceTypeKey,
  typeFor,
  updateSchema,
} from "../../shared/catalog/defaults.ts";
import {
  instanceNameIn,
  mayNotReadLive,
  parametersIn,
  surroundingsOf,
} from "../../shared/catalog/portable.ts";
import { settleParameters } from "../../shared/parameters/spec.ts";
import { ownParametersFrom } from "../adoption/hold.ts";
import { readCatalog } from "../catalog/read.ts";
import { bindingKind, instanceKind, scopes } from "../kinds.ts";
import { instanceNameOf } from "../references.ts";
import { completeBinding } from "./binding.ts";
import { checkCarried, unlessEmpty } from "./manifest.ts";
import { classOfInstance, currentIn, fieldsFor, nameFields } from "./naming.ts";
import { chooseNewPlan, keepCurrent, planQueryIn } from "./resolve-plan.ts";
import { keepRetention } from "./resolve-retention.ts";

export const resolvedKinds: Kind[] = scopes.map(({ broker }) => broker);

const namingFields = [...nameFields, "serviceType"];

export function createResolver(manifests: KubeObject[], validate: boolean, session: ReadSession): Resolver {
  const { placeOf, beside, find, secretsIn } = surroundingsOf(manifests, session);
  const bringsBroker = manifests.some((other) => scopes.some(({ broker }) => isOfKind(other, broker)));
  const completed = new Map<string, { manifest: KubeObject; plan: PlanEntry | undefined }>();

  const findLive = async (kind: Kind, namespace: string, name: string): Promise<KubeObject | undefined> => {
    const found = await find({ kind, namespace, name });
    if (found !== "forbidden") return found;
    throw mayNotReadLive(kind.plural, namespace);
  };

  /** Read once for each namespace, with the plans of every class that its manifests could mean. */
  const catalogFor = memoize(async (namespace: string): Promise<Catalog> => {
    const instances = beside(instanceKind, namespace);
    const names = [
      ...instances.map(nameOf),
      ...beside(bindingKind, namespace).flatMap((each) => instanceNameOf(each) ?? []),
    ];
    const queries = instances.map(planQueryIn);
    // A type could lead to any class, so there is nothing to wait for.
    if (queries.some((query) => (query.class ?? query.plan) === undefined))
      return readCatalog(session, { namespace });
    const found = await inParallel(names, (name) => find({ kind: instanceKind, namespace, name }));
    const live = found.filter(isObject);
    return readCatalog(session, {
      namespace,
      plansOf: (classes) => {
        const wanted = queries.map((query) => classesToSearch(classes, query));
        if (wanted.includes(undefined)) return undefined;
        const inUse = live.map((instance) => classOfInstance(classes, instance));
        return [...new Set([...wanted.flat(), ...inUse])].filter((entry) => entry !== undefined);
      },
    });
  });

  const instance = async (manifest: KubeObject): Promise<KubeObject> => {
    const namespace = placeOf(manifest);
    const live = await findLive(instanceKind, namespace, nameOf(manifest));
    const catalog = await catalogFor(namespace);
    const { names, plan } = live
      ? keepCurrent(manifest, live, catalog, session)
      : chooseNewPlan(manifest, catalog, bringsBroker, session);

    const input = { ...parametersIn(manifest, validate), pendingSecrets: await secretsIn(namespace) };
    const defaults = live ? earlierDefaults(live) : defaultsOf(plan, "provisionParameters");
    const schema = live ? updateSchema(plan) : plan?.schemas.create;
    const rules = { defaults, ...schemaRules(plan, schema) };
    const settled = await settleParameters(
      { ...input, validate: validate && !live },
      namespace,
      session,
      rules,
    );
    const { fields, origins } = settled;
    // What the broker already accepted is not held to a schema that may have changed since.
    if (validate && live && !isEqual(fields.parameters ?? {}, objectAt(live, "spec.parameters") ?? {})) {
      await settleParameters(input, namespace, session, rules);
    }
    const annotations = {
      ...settled.annotations,
      [serviceTypeKey]: live ? annotationOf(live, serviceTypeKey) : typeFor(planQueryIn(manifest), plan),
      [defaultedKey]: markDefaulted(origins, defaults),
    };
    const spec = withoutNames(objectAt(manifest, "spec") ?? {}, namingFields);
    const result = withFields({ ...manifest, spec }, annotations, {
      ...fieldsFor(names),
      parameters: fields.parameters,
    });
    completed.set(`${namespace}/${nameOf(manifest)}`, { manifest: result, plan });
    return keepRetention(result, live, namespace, session);
  };

  const binding = async (manifest: KubeObject): Promise<KubeObject> => {
    const namespace = placeOf(manifest);
    const instanceName = instanceNameIn(manifest);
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
      parameters: { ...parametersIn(manifest, validate), pendingSecrets: await secretsIn(namespace) },
      secretTransforms: transforms === undefined ? undefined : checkSecretTransforms(transforms, source),
    };
    const { annotations, fields } = await completeBinding(request, plan, live, session);
    const { parameters, secretTransforms } = fields;
    const result = withFields(manifest, annotations, { parameters, secretTransforms });
    if (live) warnOfIgnoredChanges(result, live, session);
    return result;
  };

  return {
    instance: async (manifest) => ({ kind: instanceKind, object: await instance(manifest) }),
    binding: async (manifest) => ({ kind: bindingKind, object: await binding(manifest) }),
    async findLive(role, namespace, name) {
      const kind = role === "instance" ? instanceKind : bindingKind;
      const object = await find({ kind, namespace, name });
      return typeof object === "object" ? { kind, object } : object;
    },
  };
}

/** The webhook accepts any change to a binding's spec, and then discards it. */
function warnOfIgnoredChanges(manifest: KubeObject, live: KubeObject, { reporter }: ReadSession): void {
  const specOf = (binding: KubeObject): JsonObject => ({
    instanceRef: instanceNameOf(binding),
    secretName: textAt(binding, "spec.secretName") ?? nameOf(binding),
    parameters: objectAt(binding, "spec.parameters") ?? {},
    parametersFrom: ownParametersFrom(binding),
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
