// `spec.parameters` and `spec.parametersFrom`, which Service Catalog, Cloud Foundry and BTP all shape alike.

import { type JsonObject, objectAt, objectsAt } from "../../../base/values.ts";
import { differences } from "../../../catalog/parameters/compare.ts";
import type { PlanRules } from "../../../catalog/parameters/input.ts";
import { formatSecretKey, type ParameterInput, type SecretKey } from "../../../catalog/parameters/input.ts";
import {
  entryAt,
  mergeLayers,
  type Origin,
  withoutNames,
  withoutPath,
} from "../../../catalog/parameters/merge.ts";
import type { Problem } from "../../../catalog/parameters/problems.ts";
import { matcherFor, type SecretPaths, secretPaths } from "../../../catalog/parameters/secrets.ts";
import { givenLayers } from "../../../catalog/parameters/typing.ts";
import { type KubeObject, nameOf, namespaceOf } from "../../../k8s/objects.ts";
import { type PatchOperation, pointer, setAnnotations } from "../../../k8s/patch.ts";
import type { UpdateRequest } from "../../interface/provisioning.ts";
import type { ReadSession } from "../../interface/reader.ts";
import {
  checkTotalSize,
  describeProblem,
  problemsWith,
  refuseOverlap,
  refuseProblems,
  warnOfJsonAsText,
  warnOfTypos,
} from "./checks.ts";
import { readSupplied, secretKeysOf } from "./from-secrets.ts";
import { markedSecrets, markSecrets, secretParametersKey, warnOfInlineSecrets } from "./inline-secrets.ts";

export interface Settled {
  /** To spread into a spec. Each is undefined where it would be empty. */
  fields: { parameters: JsonObject | undefined; parametersFrom: JsonObject[] | undefined };
  origins: Origin[];
  /** To spread into the annotations. */
  annotations: JsonObject;
}

/** Types, merges and checks the parameters of a new object. */
export async function settleParameters(
  input: ParameterInput,
  namespace: string,
  session: ReadSession,
  own: PlanRules = {},
): Promise<Settled> {
  const rules = { ...input.planRules, ...own };
  const { newSecret, secretAnswers = [] } = input;
  const schemas = [rules.schema, rules.typesFrom];
  const given = givenLayers(input, ...schemas);
  const pending = newSecret ? new Map([[nameOf(newSecret), newSecret]]) : input.pendingSecrets;
  const supplied = await readSupplied(input.secrets, namespace, session, pending);
  refuseOverlap(given, supplied);
  const defaults = (rules.defaults ?? []).map(({ from, values }) => ({
    from,
    values: withoutNames(values, supplied.sources.keys()),
  }));
  const { values, origins: inline } = mergeLayers([...defaults, ...given]);
  checkTotalSize(values);
  const secrets = [...secretPaths(values, schemas), ...secretAnswers];
  const origins = [
    ...hideOrigins(inline, secrets, input),
    ...[...supplied.sources].map(([name, from]) => ({ path: [name], value: undefined, from })),
  ];
  if (input.validate) {
    warnOfTypos(given, rules, session);
    warnOfJsonAsText(given, rules, session);
    refuseProblems(await problemsWith(values, supplied, rules, session), origins, rules);
  }
  warnOfInlineSecrets(given, schemas, session.reporter, rules.secretAdvice, secretAnswers);
  return {
    fields: {
      parameters: inline.length > 0 ? values : undefined,
      parametersFrom: input.secrets.length > 0 ? input.secrets.map(sourceFor) : undefined,
    },
    origins,
    annotations: { [secretParametersKey]: markSecrets(secrets) },
  };
}

/** The operations that change the named parameters and no others. Empty when the object already has them. */
export async function changeParameters(
  object: KubeObject,
  { parameters: input, unset }: UpdateRequest,
  session: ReadSession,
  own: PlanRules = {},
): Promise<PatchOperation[]> {
  const rules = { ...input.planRules, ...own };
  const namespace = namespaceOf(object) ?? "";
  const present = objectAt(object, "spec.parameters");
  const schemas = [rules.schema, rules.typesFrom];
  const given = givenLayers(input, ...schemas);
  const sources = secretKeysOf(object);
  const added = input.secrets.filter(
    (secret) => !sources.map(formatSecretKey).includes(formatSecretKey(secret)),
  );
  // What a new Secret supplies replaces the inline value: the operator refuses to have both.
  const moved = [...(await readSupplied(added, namespace, session)).sources.keys()];
  const removed = unset.map((name) => (entryAt(present, [name]) === undefined ? name.split(".") : [name]));
  const kept = withoutNames(removed.reduce(withoutPath, present ?? {}), moved);
  const merged = mergeLayers([{ from: "the instance", values: kept }, ...given]);
  const { values } = merged;
  const changes = differences(present ?? {}, values);
  if (changes.length === 0 && added.length === 0) return [];

  checkTotalSize(values);
  const supplied = await readSupplied([...sources, ...added], namespace, session);
  refuseOverlap(given, supplied);
  const isGone = matcherFor([...removed, ...moved.map((name) => [name])]);
  const secrets = [...markedSecrets(object).filter((path) => !isGone(path)), ...secretPaths(values, schemas)];
  if (input.validate) {
    warnOfTypos(given, rules, session);
    warnOfJsonAsText(given, rules, session);
    const origins = hideOrigins(merged.origins, secrets, input);
    const changed = new Set([...changes.map(({ path }) => path[0]), ...moved]);
    const problems = await problemsWith(values, supplied, rules, session);
    const isOurs = ({ path }: Problem): boolean => path.length === 0 || changed.has(path[0]);
    refuseProblems(problems.filter(isOurs), origins, rules);
    for (const problem of problems) {
      session.reporter.warn(
        `the broker is sent every parameter and may object: ${describeProblem(problem, origins)}`,
      );
    }
  }
  warnOfInlineSecrets(given, schemas, session.reporter, rules.secretAdvice);
  const operations = setAnnotations(object, { [secretParametersKey]: markSecrets(secrets) });
  if (added.length > 0) {
    const value = [...objectsAt(object, "spec.parametersFrom"), ...added.map(sourceFor)];
    operations.push({ op: "add", path: "/spec/parametersFrom", value });
  }
  if (present === undefined && changes.length > 0) {
    return [...operations, { op: "add", path: "/spec/parameters", value: values }];
  }
  for (const { path, wanted } of changes) {
    const at = pointer("spec", "parameters", ...path);
    operations.push(
      wanted === undefined ? { op: "remove", path: at } : { op: "add", path: at, value: wanted },
    );
  }
  return operations;
}

function sourceFor({ name, key }: SecretKey): JsonObject {
  return { secretKeyRef: { name, key } };
}

function hideOrigins(origins: Origin[], secrets: SecretPaths, { showSecrets }: ParameterInput): Origin[] {
  const isSecret = matcherFor(showSecrets ? [] : secrets);
  return origins.map((origin) => (isSecret(origin.path) ? { ...origin, value: undefined } : origin));
}
