// The defaults that a new object gets from the catalog, and those that an existing one got when it was new.

import { svcat } from "../../../base/advice.ts";
import { Failure } from "../../../base/errors.ts";
import { type JsonObject, objectAt, objectsAt } from "../../../base/values.ts";
import { clearSetting } from "../../../catalog/clearing.ts";
import { depthLimit } from "../../../catalog/documents.ts";
import {
  argumentsOf,
  type Entry,
  operatorFlagOf,
  type PlanEntry,
  type Settings,
  settingsLayersOf,
  titleOf,
} from "../../../catalog/entries.ts";
import type { PlanRules } from "../../../catalog/parameters/input.ts";
import { entryAt, keysOf, type Layer, nest, type Origin } from "../../../catalog/parameters/merge.ts";
import { checkSecretTransforms, storedTransform } from "../../../catalog/secret-transforms.ts";
import type { PlanQuery } from "../../../catalog/selection.ts";
import { declaredType, normalType } from "../../../catalog/service-types.ts";
import type { KubeObject } from "../../../k8s/objects.ts";
import { pointer } from "../../../k8s/patch.ts";
import { listInAnnotation } from "../objects.ts";

/** A JSON list of pointers into the spec: the values that came from defaults, and not from the user. */
export const defaultedKey = "kubectl-svcat/defaulted";

export const serviceTypeKey = "kubectl-svcat/service-type";

export interface DefaultTransforms {
  from: string;
  transforms: JsonObject[];
}

const transformsPointer = pointer("secretTransforms");

/** Going on without a damaged default would give the user something that the admin did not mean. */
function settingOf<K extends keyof Settings>(
  { entry, settings }: { entry: Entry; settings: Settings },
  setting: K,
): Settings[K] {
  const value = settings[setting];
  const problem = isDeeperThan(depthLimit, value)
    ? `they are nested deeper than the limit of ${depthLimit} levels`
    : entry.damage.find((each) => each.setting === setting)?.problem;
  if (problem === undefined) return value;
  throw new Failure(`the defaults of ${titleOf(entry)} cannot be read: ${problem}`, {
    advice: [clearSetting(entry, setting)],
  });
}

function isDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((inner) => isDeeperThan(levels - 1, inner));
}

/** The class's, the plan's, then the namespace's for each of them. */
export function defaultsOf(
  entry: Entry | undefined,
  setting: "provisionParameters" | "bindParameters",
): Layer[] {
  return (entry ? settingsLayersOf(entry) : []).map((layer) => ({
    from: layer.from,
    values: settingOf(layer, setting) ?? {},
  }));
}

export function typeFor({ type }: PlanQuery, entry: Entry | undefined): string | undefined {
  return type === undefined ? entry && declaredType(entry) : normalType(type);
}

/** Few brokers publish a schema for updates. Without one, the values are still those of the schema for creation. */
export function updateSchema(plan: PlanEntry | undefined): JsonObject | undefined {
  return plan?.schemas.update ?? plan?.schemas.create;
}

export function requireBindable(instanceName: string, plan: PlanEntry): void {
  if (plan.bindable) return;
  const run = svcat("get", "plans", "--class", plan.class.name, ...operatorFlagOf(plan));
  throw new Failure(`instance/${instanceName} cannot be bound: ${titleOf(plan)} gives no credentials`, {
    advice: [{ say: "See the other plans:", run }],
  });
}

export function schemaRules(plan: PlanEntry | undefined, schema: JsonObject | undefined): PlanRules {
  if (plan === undefined) return {};
  const see = { say: "See what it takes:", run: svcat("describe", "plan", ...argumentsOf(plan)) };
  return { schema, owner: titleOf(plan), advice: [see] };
}

/** The namespace's, else the plan's, else the class's, as a binding must hold them. */
export function defaultTransforms(
  plan: PlanEntry | undefined,
  namespace: string,
): DefaultTransforms | undefined {
  for (const layer of plan ? settingsLayersOf(plan).reverse() : []) {
    const stored = settingOf(layer, "secretTransforms");
    if (stored === undefined) continue;
    const source = { name: `the default of ${layer.from}` };
    const transforms = checkSecretTransforms(stored, source).map((each) =>
      storedTransform(each, namespace, source),
    );
    return { from: layer.from, transforms };
  }
  return undefined;
}

/** With the values that they have now, so that keeping them changes nothing. */
export function earlierDefaults(
  object: KubeObject,
  parameters = objectAt(object, "spec.parameters"),
): Layer[] {
  const from = "an earlier default";
  const ours = listInAnnotation(object, defaultedKey).flatMap((text) => {
    const [field, ...path] = keysOf(text);
    const value = field === "parameters" && path.length > 0 ? entryAt(parameters, path) : undefined;
    return value === undefined ? [] : [{ from, values: nest(path, value) }];
  });
  // Behind a feature gate, the controller merges defaults into the spec itself.
  const controllers = objectAt(object, "status.defaultProvisionParameters");
  return controllers ? [{ from, values: controllers }, ...ours] : ours;
}

export function earlierTransforms(binding: KubeObject): DefaultTransforms | undefined {
  if (!listInAnnotation(binding, defaultedKey).includes(transformsPointer)) return undefined;
  return { from: "an earlier default", transforms: objectsAt(binding, "spec.secretTransforms") };
}

/** The value of the `defaulted` annotation; undefined when nothing came from a default. */
export function markDefaulted(origins: Origin[], defaults: Layer[], transforms = false): string | undefined {
  const sources = new Set(defaults.map(({ from }) => from));
  const pointers = origins
    .filter(({ from }) => sources.has(from))
    .map(({ path }) => pointer("parameters", ...path));
  if (transforms) pointers.push(transformsPointer);
  return pointers.length > 0 ? JSON.stringify(pointers.sort()) : undefined;
}
