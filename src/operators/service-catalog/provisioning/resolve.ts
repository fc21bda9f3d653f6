// Completes portable manifests for this cluster. What an existing object was given once, it keeps.

import { Failure } from "../../../base/errors.ts";
import { isObject, type Json, type JsonObject, objectAt, textAt, valueAt } from "../../../base/values.ts";
import type { Catalog, PlanEntry } from "../../../catalog/entries.ts";
import { isEqual } from "../../../catalog/parameters/compare.ts";
import type { ParameterInput } from "../../../catalog/parameters/input.ts";
import { checkSecretTransforms } from "../../../catalog/secret-transforms.ts";
import { classesToSearch } from "../../../catalog/selection.ts";
import {
  annotationOf,
  coreKinds,
  type Kind,
  type KubeObject,
  nameOf,
  namespaceOf,
} from "../../../k8s/objects.ts";
import { secretKeysOf } from "../../parameter-secrets.ts";
import { settleParameters } from "../../parameters.ts";
import type { Session } from "../../session.ts";
import { createSurvey, visible } from "../../survey.ts";
import { readCatalog } from "../catalog/read.ts";
import { storedKeys } from "../catalog/stored.ts";
import { bindingKind, instanceKind, scopes } from "../kinds.ts";
import { instanceNameOf } from "../references.ts";
import { completeBinding } from "./binding.ts";
import { defaultedKey, defaultsOf, earlierDefaults, markDefaulted, schemaRules } from "./defaults.ts";
import { typeFor } from "./instance.ts";
import { checkCarried, unlessEmpty } from "./manifest.ts";
import { classOfInstance, currentIn, fieldsFor, nameFields } from "./naming.ts";
import { chooseAfresh, keepCurrent, wishIn } from "./resolve-plan.ts";
import { keepRetention } from "./resolve-retention.ts";
import { updateSchema } from "./update.ts";

export interface Resolver {
  /** Instances come first, since a binding takes its defaults from its instance's plan. */
  instance(manifest: KubeObject): Promise<KubeObject>;
  binding(manifest: KubeObject): Promise<KubeObject>;
}

/** The kinds that `createResolver` must be shown. */
export const resolvedKinds: Kind[] = [instanceKind, bindingKind, ...scopes.map(({ broker }) => broker)];

export function isOfKind(object: KubeObject, kind: Kind): boolean {
  const apiVersion = textAt(object, "apiVersion") ?? "";
  return object.kind === kind.kind && apiVersion.split("/").slice(0, -1).join("/") === kind.group;
}

/** `manifests` are all that is applied together: those of `resolvedKinds`, and the Secrets that they name. */
export function createResolver(manifests: KubeObject[], validate: boolean, session: Session): Resolver {
  const survey = createSurvey(session);
  const placeOf = (manifest: KubeObject): string => namespaceOf(manifest) ?? session.cluster.namespace;
  const beside = (kind: Kind, namespace: string): KubeObject[] =>
    manifests.filter((other) => isOfKind(other, kind) && placeOf(other) === namespace);
  const bringsBroker = manifests.some((other) => scopes.some(({ broker }) => isOfKind(other, broker)));
  const catalogs = new Map<string, Promise<Catalog>>();
  const completed = new Map<string, { manifest: KubeObject; plan: PlanEntry | undefined }>();

  const findLive = async (kind: Kind, namespace: string, name: string): Promise<KubeObject | undefined> => {
    const found = await survey.find({ kind, namespace, name });
    if (found !== "hidden") return found;
    throw new Failure(`you may not read ${kind.plural} in namespace ${namespace}`, {
      advice: [{ say: "Ask for that right: without it, a live object could be given other defaults." }],
    });
  };

  /** Read once for each namespace, with the plans of every class that its manifests could mean. */
  const readFor = async (namespace: string): Promise<Catalog> => {
    const instances = beside(instanceKind, namespace);
    const names = [
      ...instances.map(nameOf),
      ...beside(bindingKind, namespace).flatMap((each) => instanceNameOf(each) ?? []),
    ];
    const live: KubeObject[] = [];
    for (const name of names) {
      const found = visible(await survey.find({ kind: instanceKind, namespace, name }));
      if (found !== undefined) live.push(found);
    }
    return readCatalog(session, {
      namespace,
      plansOf: (classes) => {
        const wanted = instances.map((manifest) => classesToSearch(classes, wishIn(manifest)));
        if (wanted.includes(undefined)) return undefined;
        const inUse = live.map((instance) => classOfInstance(classes, instance));
        return [...new Set([...wanted.flat(), ...inUse])].filter((entry) => entry !== undefined);
      },
    });
  };

  const catalogFor = (namespace: string): Promise<Catalog> => {
    const catalog = catalogs.get(namespace) ?? readFor(namespace);
    catalogs.set(namespace, catalog);
    return catalog;
  };

  const secretsIn = (namespace: string): Map<string, KubeObject> =>
    new Map(beside(coreKinds.secret, namespace).map((secret) => [nameOf(secret), secret]));

  const instance = async (manifest: KubeObject): Promise<KubeObject> => {
    const namespace = placeOf(manifest);
    const live = await findLive(instanceKind, namespace, nameOf(manifest));
    const catalog = await catalogFor(namespace);
    const { names, plan } = live
      ? keepCurrent(manifest, live, catalog, session)
      : chooseAfresh(manifest, catalog, bringsBroker, session);

    const input = parametersIn(manifest, validate);
    const defaults = live ? earlierDefaults(live) : defaultsOf(plan, "provisionParameters");
    const schema = live ? updateSchema(plan) : plan?.schemas.create;
    const rules = { defaults, pendingSecrets: secretsIn(namespace), ...schemaRules(plan, schema) };
    const { fields, origins } = await settleParameters(
      { ...input, validate: false },
      namespace,
      session,
      rules,
    );
    // What the broker already accepted is not held to a schema that may have changed since.
    if (validate && !(live && isEqual(fields.parameters ?? {}, objectAt(live, "spec.parameters") ?? {}))) {
      await settleParameters(input, namespace, session, rules);
    }
    const annotations = {
      [storedKeys.type]: live ? annotationOf(live, storedKeys.type) : typeFor(wishIn(manifest), plan),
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
    const request = {
      namespace,
      instance: parent,
      instanceName,
      parameters: parametersIn(manifest, validate),
      secretTransforms: transforms === undefined ? undefined : ownTransforms(transforms),
    };
    const { annotations, fields } = await completeBinding(request, plan, live, session, secretsIn(namespace));
    const { parameters, secretTransforms } = fields;
    return withFields(manifest, annotations, { parameters, secretTransforms });
  };

  return { instance, binding };
}

function ownTransforms(value: Json): JsonObject[] {
  return checkSecretTransforms(value, { name: "spec.secretTransforms" });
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
