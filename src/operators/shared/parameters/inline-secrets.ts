// Secret parameters that an object holds inline.

import type { Reporter } from "../../../base/reporter.ts";
import { type JsonObject, objectAt, textsAt, tryParseJson } from "../../../base/values.ts";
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
import { annotationOf, type KubeObject, withAnnotations } from "../../../k8s/objects.ts";
import { pointer } from "../../../k8s/patch.ts";
import type { CachedReader } from "../../interface/reader.ts";
import { isUnsupported } from "../../interface/unsupported.ts";
import type { Resource } from "../../operator.ts";

/** A JSON list of pointers into `spec.parameters`. It keeps them hidden once the plan, and its schema, are gone. */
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
  const list = tryParseJson((object && annotationOf(object, secretParametersKey)) ?? "");
  return textsAt({ list }, "list")
    .map(keysOf)
    .filter((path) => path.length > 0);
}

function secretPathsIn(object: KubeObject | undefined, schemas: Schemas): SecretPaths {
  return [...markedSecrets(object), ...secretPaths(objectAt(object, "spec.parameters"), schemas)];
}

/** What to hide when these objects are compared. */
export function pathsToHide(
  { showSecrets }: ParameterInput,
  schemas: Schemas,
  ...objects: (KubeObject | undefined)[]
): SecretPaths {
  return showSecrets ? [] : objects.flatMap((object) => secretPathsIn(object, schemas));
}

/** By the object's own mark, and by its plan's schemas as far as they can be read. */
export async function secretPathsOf(resource: Resource, reader: CachedReader): Promise<SecretPaths> {
  const { operator, object } = resource;
  if (objectAt(object, "spec.parameters") === undefined) return [];
  const { provisioning } = operator;
  const schemas = isUnsupported(provisioning) ? [] : await provisioning.schemasOf?.(resource, reader);
  return secretPathsIn(object, schemas ?? []);
}

/**
 * A manifest that is safe to keep outside the object, marked with what it lacks. A parameter goes as a whole,
 * since a broker that is sent the rest of it could take that for the new value.
 */
export function withoutSecrets(manifest: KubeObject, paths: SecretPaths): KubeObject {
  const mark = markSecrets(paths);
  if (mark === undefined) return manifest;
  const parameters = withoutNames(objectAt(manifest, "spec.parameters") ?? {}, topNames(paths));
  return {
    ...withAnnotations(manifest, { [secretParametersKey]: mark }),
    spec: {
      ...objectAt(manifest, "spec"),
      parameters: Object.keys(parameters).length > 0 ? parameters : undefined,
    },
  };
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

export function warnOfInlineSecrets(given: Layer[], schemas: Schemas, reporter: Reporter): void {
  const paths = distinctPaths(given.flatMap(({ values }) => secretPaths(values, schemas)));
  if (paths.length === 0) return;
  const names = some(paths.map((path) => path.join(".")));
  const subject = paths.length === 1 ? `the parameter ${names} is` : `the parameters ${names} are`;
  const way = given.some(({ from }) => from.startsWith("--"))
    ? "--secret SECRET[KEY]"
    : "spec.parametersFrom";
  const whole = excerpt(topNames(paths).join(", "));
  reporter.warn(`${subject} secret, but given inline, for anyone who may read the object to see`, [
    { say: `Put ${whole} in a JSON object in one key of a Secret, and name that with ${way}.` },
  ]);
}
