// `spec.parameters` and `spec.parametersFrom`, which Service Catalog, Cloud Foundry and BTP all shape alike.

import { type JsonObject, objectAt } from "../base/values.ts";
import { differences } from "../catalog/parameters/compare.ts";
import type { ParameterInput } from "../catalog/parameters/input.ts";
import { entriesOf, entryAt, mergeLayers, type Origin, withoutPath } from "../catalog/parameters/merge.ts";
import type { Problem } from "../catalog/parameters/problems.ts";
import { givenLayers } from "../catalog/parameters/typing.ts";
import { type KubeObject, namespaceOf } from "../k8s/objects.ts";
import { type PatchOperation, pointer } from "../k8s/patch.ts";
import {
  checkTotalSize,
  describeProblem,
  type ParameterRules,
  problemsWith,
  refuseOverlap,
  refuseProblems,
  warnOfJsonAsText,
  warnOfTypos,
} from "./parameter-checks.ts";
import { readSupplied, secretKeysOf } from "./parameter-secrets.ts";
import type { UpdateRequest } from "./provisioning.ts";
import type { Session } from "./session.ts";

export interface Settled {
  /** To spread into a spec. Each is undefined where it would be empty. */
  fields: { parameters: JsonObject | undefined; parametersFrom: JsonObject[] | undefined };
  origins: Origin[];
}

/** Types, merges and checks the parameters of a new object. */
export async function settleParameters(
  input: ParameterInput,
  namespace: string,
  session: Session,
  rules: ParameterRules = {},
): Promise<Settled> {
  const given = givenLayers(input, rules.schema, rules.typesFrom);
  const supplied = await readSupplied(input.secrets, namespace, session, {
    pending: rules.pendingSecrets,
  });
  refuseOverlap(given, supplied);
  const defaults = (rules.defaults ?? []).map(({ from, values }) => ({
    from,
    values: Object.fromEntries(entriesOf(values).filter(([name]) => !supplied.sources.has(name))),
  }));
  const { values, origins } = mergeLayers([...defaults, ...given]);
  const hidden = [...supplied.sources].map(([name, from]) => ({ path: [name], value: undefined, from }));
  checkTotalSize(values);
  if (input.validate) {
    warnOfTypos(given, rules, session);
    warnOfJsonAsText(given, rules, session);
    refuseProblems(await problemsWith(values, supplied, rules, session), [...origins, ...hidden], rules);
  }
  const parametersFrom = input.secrets.map(({ name, key }) => ({ secretKeyRef: { name, key } }));
  return {
    fields: {
      parameters: origins.length > 0 ? values : undefined,
      parametersFrom: parametersFrom.length > 0 ? parametersFrom : undefined,
    },
    origins: [...origins, ...hidden],
  };
}

/** The operations that change the named parameters and no others. Empty when the object already has them. */
export async function changeParameters(
  object: KubeObject,
  { parameters: input, unset }: UpdateRequest,
  session: Session,
  rules: ParameterRules = {},
): Promise<PatchOperation[]> {
  const present = objectAt(object, "spec.parameters");
  const given = givenLayers(input, rules.schema, rules.typesFrom);
  const removed = unset.map((name) => (entryAt(present, [name]) === undefined ? name.split(".") : [name]));
  const kept = removed.reduce(withoutPath, present ?? {});
  const { values, origins } = mergeLayers([{ from: "the instance", values: kept }, ...given]);
  const changes = differences(present ?? {}, values);
  if (changes.length === 0) return [];

  checkTotalSize(values);
  const supplied = await readSupplied(secretKeysOf(object), namespaceOf(object) ?? "", session);
  refuseOverlap(given, supplied);
  if (input.validate) {
    warnOfTypos(given, rules, session);
    warnOfJsonAsText(given, rules, session);
    const changed = new Set(changes.map(({ path }) => path[0]));
    const problems = await problemsWith(values, supplied, rules, session);
    const isOurs = ({ path }: Problem): boolean => path.length === 0 || changed.has(path[0]);
    refuseProblems(problems.filter(isOurs), origins, rules);
    for (const problem of problems) {
      session.reporter.warn(
        `the broker is sent every parameter and may object: ${describeProblem(problem, origins)}`,
      );
    }
  }
  if (present === undefined) return [{ op: "add", path: "/spec/parameters", value: values }];
  return changes.map(({ path, wanted }): PatchOperation => {
    const at = pointer("spec", "parameters", ...path);
    return wanted === undefined ? { op: "remove", path: at } : { op: "add", path: at, value: wanted };
  });
}
