// `spec.parameters` and `spec.parametersFrom`, which Service Catalog, Cloud Foundry and BTP all shape alike.

import type { Advice } from "../base/advice.ts";
import { Failure } from "../base/errors.ts";
import { formatSize } from "../base/text-file.ts";
import { type JsonObject, objectAt } from "../base/values.ts";
import { excerpt } from "../catalog/documents/source.ts";
import { documentLimit } from "../catalog/documents.ts";
import { differences } from "../catalog/parameters/compare.ts";
import type { ParameterInput } from "../catalog/parameters/input.ts";
import {
  entriesOf,
  entryAt,
  type Layer,
  mergeLayers,
  type Origin,
  withoutPath,
} from "../catalog/parameters/merge.ts";
import { typeAssignments } from "../catalog/parameters/typing.ts";
import { type Problem, validate } from "../catalog/parameters/validate.ts";
import { type KubeObject, namespaceOf } from "../k8s/objects.ts";
import { type PatchOperation, pointer } from "../k8s/patch.ts";
import { readSupplied, type SecretOptions, type Supplied, secretKeysOf } from "./parameter-secrets.ts";
import type { UpdateRequest } from "./provisioning.ts";
import type { Session } from "./session.ts";

/** What a catalog, or the operator itself, knows of the parameters. */
export interface ParameterRules {
  /** Lowest first. */
  defaults?: Layer[];
  /** Gives `-p` values their types, and checks the result. */
  schema?: JsonObject;
  /** Types the `-p` values that `schema` says nothing of. */
  typesFrom?: JsonObject;
  /** The Secrets that are applied along with the object. Any other may then be missing too. */
  pendingSecrets?: SecretOptions["pending"];
  /** Whose schema it is: "plan mysql/small". */
  owner?: string;
  /** How to see the schema. */
  advice?: Advice[];
}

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
  const given = layersOf(input, rules);
  const supplied = await readSupplied(input.secrets, namespace, session, {
    mustExist: input.validate && rules.pendingSecrets === undefined,
    pending: rules.pendingSecrets,
  });
  refuseOverlap(given, supplied);
  const defaults = (rules.defaults ?? []).map(({ from, values }) => ({
    from,
    values: Object.fromEntries(entriesOf(values).filter(([name]) => !supplied.sources.has(name))),
  }));
  const { values, origins } = mergeLayers([...defaults, ...given]);
  const hidden = [...supplied.sources].map(([name, from]) => ({ path: [name], value: undefined, from }));
  checkSize(values);
  if (input.validate) {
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
  const given = layersOf(input, rules);
  const removed = unset.map((name) => (entryAt(present, [name]) === undefined ? name.split(".") : [name]));
  const kept = removed.reduce(withoutPath, present ?? {});
  const { values, origins } = mergeLayers([{ from: "the instance", values: kept }, ...given]);
  const changes = differences(present ?? {}, values);
  if (changes.length === 0) return [];

  checkSize(values);
  const supplied = await readSupplied(secretKeysOf(object), namespaceOf(object) ?? "", session, {
    mustExist: false,
  });
  refuseOverlap(given, supplied);
  if (input.validate) {
    const changed = new Set(changes.map(({ path }) => path[0]));
    const problems = await problemsWith(values, supplied, rules, session);
    const isOurs = ({ path }: Problem): boolean => path.length === 0 || changed.has(path[0]);
    refuseProblems(problems.filter(isOurs), origins, rules);
    for (const problem of problems) {
      session.reporter.warn(
        `the broker is sent every parameter and may object: ${describe(problem, origins)}`,
      );
    }
  }
  if (present === undefined) return [{ op: "add", path: "/spec/parameters", value: values }];
  return changes.map(({ path, wanted }): PatchOperation => {
    const at = pointer("spec", "parameters", ...path);
    return wanted === undefined ? { op: "remove", path: at } : { op: "add", path: at, value: wanted };
  });
}

function layersOf(
  { documents, assignments }: ParameterInput,
  { schema, typesFrom }: ParameterRules,
): Layer[] {
  return [...documents, ...typeAssignments(assignments, schema, typesFrom)];
}

function checkSize(values: JsonObject): void {
  if (Buffer.byteLength(JSON.stringify(values)) > documentLimit) {
    throw new Failure(`the parameters together are larger than the limit of ${formatSize(documentLimit)}`);
  }
}

function refuseOverlap(given: Layer[], { sources }: Supplied): void {
  for (const { from, values } of given) {
    const name = Object.keys(values).find((key) => sources.has(key));
    if (name === undefined) continue;
    throw new Failure(`the parameter ${excerpt(name)} is given by both ${from} and ${sources.get(name)}`, {
      advice: [{ say: "The operator refuses that, so give it in one place." }],
    });
  }
}

async function problemsWith(
  values: JsonObject,
  supplied: Supplied,
  { schema, owner = "the plan" }: ParameterRules,
  { reporter }: Session,
): Promise<Problem[]> {
  if (schema === undefined) return [];
  const verdict = await validate({ ...values, ...supplied.values }, schema);
  if ("unusable" in verdict) {
    reporter.warn(
      `the parameters were not checked: the schema of ${owner} is unusable (${verdict.unusable})`,
    );
    return [];
  }
  // A Secret that could not be read may hold whatever seems to be missing.
  const isSure = ({ path, isMissing }: Problem): boolean => path.length > (isMissing ? 1 : 0);
  return verdict.problems
    .filter((problem) => supplied.isComplete || isSure(problem))
    .map((problem) => {
      const [name = "", ...inner] = problem.path;
      return supplied.sources.has(name) && inner.length > 0
        ? { path: [name], says: `has a part that ${problem.says}` }
        : problem;
    });
}

function describe({ path, says }: Problem, origins: Origin[]): string {
  if (path.length === 0) return `the parameters ${says}`;
  const name = excerpt(path.join("."));
  const origin = origins.find((candidate) => candidate.path.every((key, index) => key === path[index]));
  if (origin === undefined) return `${name} ${says}`;
  const isShown = origin.value !== undefined && origin.path.length === path.length;
  return `${name} ${says} (${isShown ? `${excerpt(JSON.stringify(origin.value))} ` : ""}from ${origin.from})`;
}

function refuseProblems(
  problems: Problem[],
  origins: Origin[],
  { owner = "the plan", advice = [] }: ParameterRules,
): void {
  if (problems.length === 0) return;
  const details = problems.slice(0, 20).map((problem) => describe(problem, origins));
  if (problems.length > details.length) details.push(`and ${problems.length - details.length} more`);
  throw new Failure(`the parameters do not fit the schema of ${owner}`, {
    details,
    advice: [...advice, { say: "To send them as they are, add --validate=false." }],
  });
}
