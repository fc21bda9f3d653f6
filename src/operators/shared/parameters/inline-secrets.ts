// Secret parameters that an object holds inline.

import type { Advice } from "../../../base/advice.ts";
import type { Reporter } from "../../../base/reporter.ts";
import { type JsonObject, objectAt } from "../../../base/values.ts";
import { excerpt } from "../../../base/words.ts";
import type { ParameterInput } from "../../../catalog/parameters/input.ts";
import { entryAt, keysOf, type Layer, withoutNames } from "../../../catalog/parameters/merge.ts";
import {
  distinctPaths,
  type SecretPaths,
  secretPaths,
  topNames,
} from "../../../catalog/parameters/secrets.ts";
import { some } from "../../../catalog/parameters/wording.ts";
import { type KubeObject, withAnnotations } from "../../../k8s/objects.ts";
import { pointer } from "../../../k8s/patch.ts";
import type { ServiceKind } from "../../interface/kinds.ts";
import type { CachedReader } from "../../interface/reader.ts";
import { isUnsupported } from "../../interface/unsupported.ts";
import type { Operator, Resource } from "../../operator.ts";
import { listInAnnotation } from "../objects.ts";

/** A JSON list of pointers into the parameters. It keeps them hidden once the plan, and its schema, are gone. */
export const secretParametersKey = "kubectl-svcat/secret-parameters";

type Schemas = (JsonObject | undefined)[];

/** The value of the annotation; undefined when nothing is secret. */
export function markSecrets(paths: SecretPaths): string | undefined {
  if (paths.length === 0) return undefined;
  return JSON.stringify(
    distinctPaths(paths)
      .map((path) => pointer(...path))
      .sort(),
  );
}

export function markedSecrets(object: KubeObject | undefined): SecretPaths {
  return listInAnnotation(object ?? {}, secretParametersKey)
    .map(keysOf)
    .filter((path) => path.length > 0);
}

/** The path from a spec to its parameters. */
type Root = string[];

export function parameterRoot(provisioning: Operator["provisioning"], kind: ServiceKind): Root {
  return !isUnsupported(provisioning) && provisioning.hasParametersInSpec?.(kind) ? [] : ["parameters"];
}

function parametersAt(object: KubeObject | undefined, root: Root): JsonObject | undefined {
  return objectAt(object, ["spec", ...root].join("."));
}

function secretPathsIn(object: KubeObject | undefined, schemas: Schemas, root: Root): SecretPaths {
  const paths = [...markedSecrets(object), ...secretPaths(parametersAt(object, root), schemas)];
  return paths.map((path) => [...root, ...path]);
}

/** What to hide in the specs of these objects when they are compared. */
export function pathsToHide(
  { showSecrets, secretAnswers = [] }: ParameterInput,
  schemas: Schemas,
  objects: (KubeObject | undefined)[],
  root: Root = ["parameters"],
): SecretPaths {
  if (showSecrets) return [];
  const answered = secretAnswers.map((path) => [...root, ...path]);
  return [...answered, ...objects.flatMap((object) => secretPathsIn(object, schemas, root))];
}

/** Paths into its spec: by the object's own mark, and by its plan's schemas as far as they can be read. */
export async function secretPathsOf(resource: Resource, reader: CachedReader): Promise<SecretPaths> {
  const { provisioning } = resource.operator;
  const root = parameterRoot(provisioning, resource.kind);
  if (parametersAt(resource.object, root) === undefined) return [];
  const schemas = isUnsupported(provisioning) ? [] : await provisioning.schemasOf?.(resource, reader);
  return secretPathsIn(resource.object, schemas ?? [], root);
}

/**
 * A manifest that is safe to keep outside the object, marked with what it lacks. A parameter goes as a whole,
 * since a broker that is sent the rest of it could take that for the new value.
 */
export function withoutSecrets({ operator, kind, object }: Resource, inSpec: SecretPaths): KubeObject {
  const root = parameterRoot(operator.provisioning, kind);
  const paths = inSpec.map((path) => path.slice(root.length));
  const mark = markSecrets(paths);
  if (mark === undefined) return object;
  const kept = withoutNames(parametersAt(object, root) ?? {}, topNames(paths));
  const parameters = Object.keys(kept).length > 0 ? kept : undefined;
  const spec = root.length === 0 ? kept : { ...objectAt(object, "spec"), parameters };
  return { ...withAnnotations(object, { [secretParametersKey]: mark }), spec };
}

/** The secret parameters that the broker was given and this manifest does not hold, in words. */
export function describeWithheld(manifest: KubeObject): string | undefined {
  const names = topNames(markedSecrets(manifest)).filter(
    (name) => entryAt(manifest, ["spec", "parameters", name]) === undefined,
  );
  return names.length === 0 ? undefined : `the secret parameter${names.length > 1 ? "s" : ""} ${some(names)}`;
}

export function warnOfWithheld(manifest: KubeObject, reporter: Reporter): void {
  const withheld = describeWithheld(manifest);
  if (withheld === undefined) return;
  reporter.warn(`the record lacks ${withheld}, and so will the instance`, [
    { say: "The broker is not asked to change them, but later updates are sent without them." },
    { say: "To have them sent again, put them in a Secret, and update the instance with --secret." },
  ]);
}

export function warnOfInlineSecrets(
  given: Layer[],
  schemas: Schemas,
  reporter: Reporter,
  advice?: Advice[],
  unmarked: SecretPaths = [],
): void {
  const paths = distinctPaths([...given.flatMap(({ values }) => secretPaths(values, schemas)), ...unmarked]);
  if (paths.length === 0) return;
  const names = some(paths.map((path) => path.join(".")));
  const subject = paths.length === 1 ? `the parameter ${names} is` : `the parameters ${names} are`;
  const way = given.some(({ from }) => from.startsWith("--"))
    ? "--secret SECRET[KEY]"
    : "spec.parametersFrom";
  const whole = excerpt(topNames(paths).join(", "));
  reporter.warn(
    `${subject} secret, but given inline, for anyone who may read the object to see`,
    advice ?? [{ say: `Put ${whole} in a JSON object in one key of a Secret, and name that with ${way}.` }],
  );
}
