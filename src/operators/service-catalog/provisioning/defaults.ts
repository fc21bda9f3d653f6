// The defaults that a new object gets from the catalog, and those that an existing one got when it was new.

import { svcat } from "../../../base/advice.ts";
import { Failure } from "../../../base/errors.ts";
import { type JsonObject, objectAt, objectsAt, textsAt, tryParseJson } from "../../../base/values.ts";
import { clearSetting } from "../../../catalog/clearing.ts";
import { depthLimit } from "../../../catalog/documents.ts";
import { argumentsOf, type Entry, type PlanEntry, type Settings, titleOf } from "../../../catalog/entries.ts";
import { entryAt, keysOf, type Layer, nest, type Origin } from "../../../catalog/parameters/merge.ts";
import { checkSecretTransforms, storedTransform } from "../../../catalog/secret-transforms.ts";
import { annotationOf, type KubeObject } from "../../../k8s/objects.ts";
import { pointer } from "../../../k8s/patch.ts";
import type { ParameterRules } from "../../shared/parameters/checks.ts";

/** A JSON list of pointers into the spec: the values that came from defaults, and not from the user. */
export const defaultedKey = "kubectl-svcat/defaulted";

export interface DefaultTransforms {
  from: string;
  transforms: JsonObject[];
}

const transformsPointer = pointer("secretTransforms");

/** Going on without a damaged default would give the user something that the admin did not mean. */
function settingOf<K extends keyof Settings>(entry: Entry, setting: K): Settings[K] {
  const value = entry.settings[setting];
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

export function defaultsOf(
  plan: PlanEntry | undefined,
  setting: "provisionParameters" | "bindParameters",
): Layer[] {
  return (plan ? [plan.class, plan] : []).map((entry) => ({
    from: titleOf(entry),
    values: settingOf(entry, setting) ?? {},
  }));
}

export function schemaRules(plan: PlanEntry | undefined, schema: JsonObject | undefined): ParameterRules {
  if (plan === undefined) return {};
  const see = { say: "See what it takes:", run: svcat("describe", "plan", ...argumentsOf(plan)) };
  return { schema, owner: titleOf(plan), advice: [see] };
}

/** The plan's, else the class's, as a binding must hold them. */
export function defaultTransforms(
  plan: PlanEntry | undefined,
  namespace: string,
): DefaultTransforms | undefined {
  for (const entry of plan ? [plan, plan.class] : []) {
    const stored = settingOf(entry, "secretTransforms");
    if (stored === undefined) continue;
    const source = { name: `the default of ${titleOf(entry)}` };
    const transforms = checkSecretTransforms(stored, source).map((each) =>
      storedTransform(each, namespace, source),
    );
    return { from: titleOf(entry), transforms };
  }
  return undefined;
}

function defaultedIn(object: KubeObject): string[] {
  return textsAt({ list: tryParseJson(annotationOf(object, defaultedKey) ?? "") }, "list");
}

/** With the values that they have now, so that keeping them changes nothing. */
export function earlierDefaults(object: KubeObject): Layer[] {
  const from = "an earlier default";
  const parameters = objectAt(object, "spec.parameters");
  const ours = defaultedIn(object).flatMap((text) => {
    const [field, ...path] = keysOf(text);
    const value = field === "parameters" && path.length > 0 ? entryAt(parameters, path) : undefined;
    return value === undefined ? [] : [{ from, values: nest(path, value) }];
  });
  // Behind a feature gate, the controller merges defaults into the spec itself.
  const controllers = objectAt(object, "status.defaultProvisionParameters");
  return controllers ? [{ from, values: controllers }, ...ours] : ours;
}

export function earlierTransforms(binding: KubeObject): DefaultTransforms | undefined {
  if (!defaultedIn(binding).includes(transformsPointer)) return undefined;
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
