// The questions of a guided provision about parameters, and where their answers go.

import { Failure } from "../../base/errors.ts";
import type { JsonObject } from "../../base/values.ts";
import { type PlanEntry, titleOf } from "../../catalog/entries.ts";
import type { ParameterInput, SecretKey } from "../../catalog/parameters/input.ts";
import { type Layer, mergeLayers, withoutNames } from "../../catalog/parameters/merge.ts";
import {
  answerTo,
  problemWithAnswer,
  type Question,
  questionsFor,
} from "../../catalog/parameters/questions.ts";
import { secretPaths, topNames } from "../../catalog/parameters/secrets.ts";
import { givenLayers } from "../../catalog/parameters/typing.ts";
import { some } from "../../catalog/parameters/wording.ts";
import type { Session } from "../../engine/session.ts";
import { coreKinds } from "../../k8s/objects.ts";
import type { InstanceRequest, Provisioning } from "../../operators/interface/provisioning.ts";
import { defaultsOf } from "../../operators/shared/catalog/defaults.ts";
import { readSupplied } from "../../operators/shared/parameters/from-secrets.ts";
import { planParameterSecret } from "./parameter-secret.ts";

/** Asks until `check` finds nothing wrong with the answer. */
export type AskParameter = (
  question: Question,
  check: (typed: string) => Promise<string | undefined>,
) => Promise<string>;

export interface AnsweredParameters {
  parameters: ParameterInput;
  /** The answers that are no secret, as NAME=VALUE. */
  assignments: string[];
  /** Where the secret ones are kept. */
  secret?: SecretKey;
  /** All that stays inline, when a parameter that was given has moved to the Secret. */
  inline?: JsonObject;
  /** Set when the operator reads no Secret, so that a command with these answers would show a secret. */
  hasInlineSecret?: boolean;
}

/** Asks for each required parameter that no flag, Secret or default gives. What is secret goes to a Secret, if it can. */
export async function askParameters(
  session: Session,
  { inlineOnly }: Provisioning,
  plan: PlanEntry,
  request: InstanceRequest,
  ask: AskParameter,
): Promise<AnsweredParameters> {
  const { parameters, namespace } = request;
  const schema = plan.schemas.create;
  if (schema === undefined) return { parameters, assignments: [] };
  const supplied = await readSupplied(parameters.secrets, namespace, session);
  const defaults = defaultsOf(plan, "provisionParameters");
  const given = givenLayers(parameters, schema);
  const questions = questionsFor(schema, valuesOf([...defaults, ...given])).filter(
    ({ path }) => !supplied.sources.has(path[0] ?? ""),
  );
  const secretAnswers = questions.filter(({ isSecret }) => isSecret).map(({ path }) => path);
  const secrets = topNames([...secretPaths(valuesOf(given), [schema]), ...secretAnswers]);
  const secretNames = inlineOnly ? [] : secrets;
  if (
    secretNames.length > 0 &&
    !(await session.cluster.can({ verb: "create", kind: coreKinds.secret, namespace }))
  ) {
    throw new Failure(
      `${titleOf(plan)} takes a secret in ${some(secretNames)}, and you may not create Secrets in namespace ${namespace}`,
      {
        advice: [
          {
            say: "Ask someone who may to store it as a JSON object in one key of a Secret, and add --secret SECRET[KEY].",
          },
          { say: "To give it inline instead, name the plan with --class and --plan, and use --param." },
        ],
      },
    );
  }

  const answers: Layer[] = [];
  const assignments: string[] = [];
  for (const question of questions) {
    const { name, path } = question;
    const text = await ask(question, (typed) =>
      problemWithAnswer(question, typed, schema, parameters.validate),
    );
    answers.push(...answerTo(question, text, schema));
    if (!secrets.includes(path[0] ?? "")) assignments.push(`${name}=${text.trim()}`);
  }
  const documents = [...given, ...answers].map(({ from, values }) => ({
    from,
    values: withoutNames(values, secretNames),
  }));
  const inline = { ...parameters, documents, assignments: [], uncut: undefined };
  if (secretNames.length === 0)
    return { parameters: { ...inline, secretAnswers }, assignments, hasInlineSecret: secrets.length > 0 };

  // The operator takes each parameter from one place, so the rest of an object goes along with its secret.
  const all = valuesOf([...defaults, ...given, ...answers]);
  const values = Object.fromEntries(secretNames.map((name) => [name, all[name]]));
  const { source, manifest } = await planParameterSecret(session, request, values);
  const movesGiven = secretNames.some((name) => Object.hasOwn(valuesOf(given), name));
  return {
    parameters: { ...inline, secrets: [...parameters.secrets, source], newSecret: manifest },
    assignments,
    secret: source,
    inline: movesGiven ? valuesOf(documents) : undefined,
  };
}

function valuesOf(layers: Layer[]): JsonObject {
  return mergeLayers(layers).values;
}
