// Makes an operator's objects of portable manifests. What a live object was given once, it keeps.

import { Failure } from "../../../base/errors.ts";
import { memoize, memoizeByValue } from "../../../base/memoize.ts";
import { type JsonObject, objectAt, textAt, valueAt } from "../../../base/values.ts";
import { listOf } from "../../../base/words.ts";
import { isEqual } from "../../../catalog/parameters/compare.ts";
import type { ParameterInput } from "../../../catalog/parameters/input.ts";
import { entriesOf, entryAt } from "../../../catalog/parameters/merge.ts";
import { planInClass, requireMovableTo } from "../../../catalog/selection.ts";
import { annotationOf, isOfKind, type KubeObject, nameOf } from "../../../k8s/objects.ts";
import type { Binding } from "../../interface/binding.ts";
import type { CatalogQuery } from "../../interface/catalog.ts";
import type { ServiceKind, Subject } from "../../interface/kinds.ts";
import type { InstanceRequest, Provisioning } from "../../interface/provisioning.ts";
import type { ReadSession } from "../../interface/reader.ts";
import type { Resolver } from "../../interface/resolve.ts";
import { deletionPolicyKey } from "../../interface/retention.ts";
import { type Plans, readCurrent } from "./current-plan.ts";
import { earlierDefaults, schemaRules, serviceTypeKey, updateSchema } from "./defaults.ts";
import {
  annotated,
  draftBinding,
  draftNew,
  naming,
  ownNames,
  unchecked,
  unmetRequests,
  withRules,
  withSpec,
} from "./drafts.ts";
import {
  instanceNameIn,
  mayNotReadLive,
  noServiceNamed,
  notText,
  parametersIn,
  portableNameFields,
  portableQueryIn,
  resolvedKey,
  surroundingsOf,
} from "./portable.ts";

/** The operator's own capabilities, which know nothing of its catalog. */
export interface Drafting {
  title: string;
  provisioning: Provisioning;
  binding: Binding | undefined;
}

const nameFields = Object.values(portableNameFields).flat();
const portableFields = {
  instance: [...nameFields, "parameters", "parametersFrom"],
  binding: ["instanceRef", "secretName", "parameters", "parametersFrom"],
};

/** Reads the whole catalog once for all manifests, where each would otherwise read its own part of it. */
function withOneReading(plans: Plans, session: ReadSession): Plans {
  const read = memoizeByValue((query: CatalogQuery) => plans.source.read(session, query));
  return {
    ...plans,
    source: { ...plans.source, read: (_, query) => read({ ...query, plansOf: undefined }) },
  };
}

export function createResolver(
  allPlans: Plans,
  own: Drafting,
  manifests: KubeObject[],
  validate: boolean,
  session: ReadSession,
): Resolver {
  const plans = withOneReading(allPlans, session);
  const { placeOf, find, secretsIn } = surroundingsOf(manifests, session);
  const completed = new Map<string, Subject>();
  const kindsOf = memoize(
    async (role: "instance" | "binding"): Promise<ServiceKind[]> =>
      role === "instance" ? plans.instanceKinds(session) : [own.binding?.kind ?? []].flat(),
  );

  const findLive: Resolver["findLive"] = async (role, namespace, name) => {
    const kinds = await kindsOf(role);
    const found = await Promise.all(kinds.map((kind) => find({ kind, namespace, name })));
    const [live] = kinds.flatMap((kind, index) => {
      const object = found[index];
      return typeof object === "object" ? [{ kind, object }] : [];
    });
    return live ?? (found.includes("forbidden") ? "forbidden" : undefined);
  };
  const requireLive = async (...query: Parameters<Resolver["findLive"]>): Promise<Subject | undefined> => {
    const found = await findLive(...query);
    if (found === "forbidden") throw mayNotReadLive(`the ${query[0]}s of ${own.title}`, query[1]);
    return found;
  };
  const inputOf = async (manifest: KubeObject): Promise<ParameterInput> => ({
    ...parametersIn(manifest, validate),
    pendingSecrets: await secretsIn(placeOf(manifest)),
  });

  const instance: Resolver["instance"] = async (manifest) => {
    requirePortable(manifest, "instance", own.title);
    const [namespace, name] = [placeOf(manifest), nameOf(manifest)];
    const request = {
      ...portableQueryIn(manifest),
      name,
      namespace,
      parameters: await inputOf(manifest),
      flags: {},
    };
    if ((request.type ?? request.class ?? request.plan) === undefined) throw noServiceNamed();
    const live = await requireLive("instance", namespace, name);
    const object = live
      ? await keepCurrent(plans, own.provisioning, request, live, session)
      : (await draftNew(plans, own.provisioning, request, session)).object;
    const kind = (await kindsOf("instance")).find((each) => isOfKind(object, each)) as ServiceKind;
    if (annotationOf(manifest, deletionPolicyKey) === "retain")
      session.reporter.warn(
        `instance/${name}: retain requested, NOT in force; deleting it would delete the service`,
      );
    completed.set(`${namespace}/${name}`, { kind, object });
    return { kind, object: inPlaceOf(manifest, object) };
  };

  const binding: Resolver["binding"] = async (manifest) => {
    if (own.binding === undefined) {
      const advice = [{ say: "Leave it out of the manifests, and bind once the instance is ready." }];
      throw new Failure(`a portable binding cannot be turned into an object of ${own.title}`, { advice });
    }
    requirePortable(manifest, "binding", own.title);
    const [namespace, name, instanceName] = [placeOf(manifest), nameOf(manifest), instanceNameIn(manifest)];
    const existing = (await requireLive("binding", namespace, name))?.object;
    const parent =
      completed.get(`${namespace}/${instanceName}`) ??
      (await requireLive("instance", namespace, instanceName));
    const request = {
      name,
      namespace,
      instanceName,
      instance: parent?.object,
      secretName: textAt(manifest, "spec.secretName") ?? name,
      parameters: await inputOf(manifest),
      flags: {},
    };
    const { object } = await draftBinding(
      plans,
      own.binding,
      request,
      { instance: parent, existing },
      session,
    );
    return { kind: own.binding.kind, object: inPlaceOf(manifest, object) };
  };

  return { instance, binding, findLive };
}

/** Dropping a field would give the user something that was not meant. */
function requirePortable(manifest: KubeObject, role: "instance" | "binding", title: string): void {
  const fields = entriesOf(objectAt(manifest, "spec") ?? {}).filter(([, value]) => value !== null);
  const mistyped = fields.find(([field, value]) => nameFields.includes(field) && typeof value !== "string");
  if (mistyped) throw notText(mistyped[0]);
  const foreign = fields.map(([field]) => field).filter((field) => !portableFields[role].includes(field));
  if (foreign.length === 0) return;
  throw new Failure(
    `${title} has nothing like ${listOf(
      foreign.map((field) => `spec.${field}`),
      "or",
    )}`,
    {
      advice: [{ say: `A portable ${role} may have ${listOf(portableFields[role])}.` }],
    },
  );
}

/** The live instance's own words are copied, since a class cannot change and a plan should not unasked. */
async function keepCurrent(
  plans: Plans,
  own: Provisioning,
  request: InstanceRequest,
  live: Subject,
  session: ReadSession,
): Promise<KubeObject> {
  const { query, catalog, plan: current } = await readCurrent(plans, live, session);
  const unmet = unmetRequests(request, live.object, query, current);
  const isMoved = unmet.length === 1 && unmet[0]?.path[0] === "plan";
  for (const { path, present, wanted } of isMoved ? [] : unmet)
    if (present)
      session.reporter.warn(
        `instance/${request.name} keeps its ${path} ${present}, though its manifest asks for ${wanted}`,
      );
  let plan = current;
  if (isMoved) {
    if (current === undefined)
      throw new Failure(
        `the plan ${request.plan} cannot be looked up, since the instance's own is not in the catalog`,
      );
    plan = planInClass(request.plan ?? "", current.class, catalog);
    requireMovableTo(plan);
  }

  const named = plan ? plans.requestFor(plan, catalog) : ownNames(query);
  const parametersOf = (object: KubeObject): JsonObject =>
    plans.parametersOf?.(object) ?? objectAt(object, "spec.parameters") ?? {};
  const rules = {
    defaults: earlierDefaults(live.object, parametersOf(live.object)),
    ...schemaRules(plan, updateSchema(plan)),
  };
  const asked = withRules(naming(request, named, plan), rules);
  const draft = await own.draft(unchecked(asked), live.object, session);
  // What the broker already accepted is not held to a schema that may have changed since.
  if (!isEqual(parametersOf(draft.object), parametersOf(live.object)))
    await own.draft(asked, live.object, session);
  const kept = plans.planFields.map((field) => {
    const value = entryAt(live.object, ["spec", field]);
    if (!isMoved) return [field, value];
    // The old plan's ID would contradict the new name.
    return [
      field,
      entryAt(draft.object, ["spec", field]) ?? (value === current?.externalId ? undefined : value),
    ];
  });
  const object = withSpec(draft.object, { ...Object.fromEntries(kept), ...(isMoved && named.spec) });
  return annotated({ ...draft, object }, rules, annotationOf(live.object, serviceTypeKey)).object;
}

/** The drafted object, with the manifest's own metadata. Service Catalog's finalizer would never be removed. */
function inPlaceOf(manifest: KubeObject, drafted: KubeObject): KubeObject {
  const { finalizers, ...metadata } = objectAt(manifest, "metadata") ?? {};
  const kept = Array.isArray(finalizers)
    ? finalizers.filter((each) => each !== "kubernetes-incubator/service-catalog")
    : [];
  const annotations = {
    ...objectAt(metadata, "annotations"),
    ...objectAt(drafted, "metadata.annotations"),
    [resolvedKey]: "true",
  };
  return {
    apiVersion: drafted.apiVersion,
    kind: drafted.kind,
    metadata: { ...metadata, annotations, finalizers: kept.length > 0 ? kept : undefined },
    spec: valueAt(drafted, "spec"),
  };
}
