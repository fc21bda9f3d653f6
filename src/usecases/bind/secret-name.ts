import { kubectl } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import { installedOperators, sourcesOf } from "../../engine/locate.ts";
import { coreKinds } from "../../k8s/objects.ts";
import type { BindingRequest } from "../../operators/interface/binding.ts";
import { type CachedReader, visible } from "../../operators/interface/reader.ts";
import { labelFor } from "../../operators/shared/naming.ts";
import type { UseCaseContext } from "../context.ts";

/** An unbind deletes the Secret of that name whoever owns it, so a new binding must have the name to itself. */
export async function requireFreeSecretName(
  context: UseCaseContext,
  reader: CachedReader,
  { namespace, secretName }: Pick<BindingRequest, "namespace" | "secretName">,
): Promise<void> {
  const sources = sourcesOf(
    await installedOperators(context, context.allOperators),
    ({ role }) => role === "binding",
  );
  const [secret, ...lists] = await Promise.all([
    reader.find({ kind: coreKinds.secret, namespace, name: secretName }),
    ...sources.map(({ kind }) => reader.all(kind, namespace)),
  ]);
  const holder = sources
    .flatMap((source, index) => (visible(lists[index]) ?? []).map((object) => ({ ...source, object })))
    .find((binding) => binding.operator.facts(binding).secretName === secretName);
  const rename = { say: "Choose another with --secret-name." };
  if (holder !== undefined) {
    throw new Failure(`the Secret name "${secretName}" is taken by ${labelFor(holder)}`, {
      advice: [rename],
    });
  }
  if (visible(secret) !== undefined) {
    throw new Failure(`a Secret named "${secretName}" already exists, and unbinding would delete it`, {
      advice: [
        rename,
        { say: "See what it is:", run: kubectl("describe", "secret", secretName, "-n", namespace) },
      ],
    });
  }
  if (lists.includes("forbidden")) {
    context.reporter.warn(
      `you may not list every binding, so another may be waiting for the Secret name "${secretName}"`,
    );
  }
  if (secret === "forbidden") {
    context.reporter.warn(
      `you may not read Secrets; if one is already named "${secretName}", unbinding will delete it`,
    );
  }
}
