// The questions of a guided provision about parameters, and where their answers go.

import { Failure } from "../../base/errors.ts";
import type { JsonObject } from "../../base/values.ts";
import { type PlanEntry, titleOf } from "../../catalog/entries.ts";
import { formatSecretKey, type ParameterInput } from "../../catalog/parameters/input.ts";
import { type Layer, mergeLayers, withoutNames } from "../../catalog/parameters/merge.ts";
import { answerTo, flawOf, questionsFor } from "../../catalog/parameters/questions.ts";
import { secretPaths, topNames } from "../../catalog/parameters/secrets.ts";
import { givenLayers } from "../../catalog/parameters/typing.ts";
import { some } from "../../catalog/parameters/wording.ts";
import { coreKinds } from "../../k8s/objects.ts";
import type { InstanceRequest } from "../../operators/interface/provisioning.ts";
import { readSupplied } from "../../operators/shared/parameters/from-secrets.ts";
import { planParameterSecret } from "../../usecases/provision/parameter-secret.ts";
import type { Context } from "../cli/context.ts";

export interface Answered {
  parameters: ParameterInput;
  /** The flags that give the answers. */
  words: string[];
  /** The words also stand for the inline parameters of the command line, which held a secret. */
  replacesInline?: boolean;
}

/** Asks for each required parameter that no flag, Secret or default gives. What is secret goes to a Secret. */
export async function askParameters(
  plan: PlanEntry,
  request: InstanceRequest,
  context: Context,
): Promise<Answered> {
  const { parameters, namespace } = request;
  const schema = plan.schemas.create;
  if (schema === undefined) return { parameters, words: [] };
  const session = await context.session();
  const supplied = await readSupplied(parameters.secrets, namespace, session);
  const defaults = [plan.class, plan].map(({ name, settings }) => ({
    from: name,
    values: settings.provisionParameters ?? {},
  }));
  const given = givenLayers(parameters, schema);
  const questions = questionsFor(schema, valuesOf([...defaults, ...given])).filter(
    ({ path }) => !supplied.sources.has(path[0] ?? ""),
  );
  const secretNames = topNames([
    ...secretPaths(valuesOf(given), [schema]),
    ...questions.filter(({ isSecret }) => isSecret).map(({ path }) => path),
  ]);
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
  const words: string[] = [];
  for (const question of questions) {
    const { name, path, hint, isSecret } = question;
    const text = await context.prompter.input(hint ? `${name} (${hint}):` : `${name}:`, {
      isSecret,
      check: (typed) => flawOf(question, typed, schema, parameters.validate),
    });
    answers.push(...answerTo(question, text, schema));
    if (!secretNames.includes(path[0] ?? "")) words.push("--param", csvItem(`${name}=${text.trim()}`));
  }
  const documents = [...given, ...answers].map(({ from, values }) => ({
    from,
    values: withoutNames(values, secretNames),
  }));
  const inline = { ...parameters, documents, assignments: [], uncut: undefined };
  if (secretNames.length === 0) return { parameters: inline, words };

  // The operator takes each parameter from one place, so the rest of an object goes along with its secret.
  const all = valuesOf([...defaults, ...given, ...answers]);
  const values = Object.fromEntries(secretNames.map((name) => [name, all[name]]));
  const { source, manifest } = await planParameterSecret(session, request, values);
  const replacesInline = secretNames.some((name) => Object.hasOwn(valuesOf(given), name));
  const rest = replacesInline ? ["--params-json", JSON.stringify(valuesOf(documents))] : words;
  return {
    parameters: { ...inline, secrets: [...parameters.secrets, source], newSecret: manifest },
    words: [...rest, "--secret", formatSecretKey(source)],
    replacesInline,
  };
}

function valuesOf(layers: Layer[]): JsonObject {
  return mergeLayers(layers).values;
}

export function csvItem(text: string): string {
  return /[",]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
