import type { Command } from "commander";
import { svcat } from "../base/advice.ts";
import { Failure, UsageError } from "../base/errors.ts";
import { formatSize, mebibyte } from "../base/text-file.ts";
import { objectAt, textAt } from "../base/values.ts";
import { isEqual } from "../catalog/parameters/compare.ts";
import { isOfKind, type KubeObject, nameOf, namespaceOf } from "../k8s/objects.ts";
import { serviceCatalog } from "../operators/service-catalog/index.ts";
import { bindingKind, instanceKind } from "../operators/service-catalog/kinds.ts";
import { createResolver } from "../operators/service-catalog/provisioning/resolve.ts";
import { checkNewManifest } from "../usecases/resolve/new-manifest.ts";
import type { Context } from "./cli/context.ts";
import { withExamples } from "./cli/examples.ts";
import { onceOption, readInput, validateOption } from "./flags/parameters.ts";
import { checkHelmTarget } from "./resolve/helm.ts";
import { objectsIn, readDocuments, writeDocuments } from "./resolve/manifests.ts";
import { holderIndexFor } from "./shared/ledger.ts";

interface Flags {
  filename?: string;
  validate: boolean;
}

const streamLimit = 32 * mebibyte;

export function addResolve(parent: Command, context: Context): void {
  const command = parent
    .command("resolve")
    .summary("Complete portable manifests for this cluster")
    .description(
      "Read a YAML stream and write it again, with a class and plan for each instance that gives spec.serviceType, " +
        "an alias, or a class alone, and with this cluster's defaults on instances and bindings. An instance that " +
        "exists keeps its class, its plan unless the manifest names another, and its earlier defaults. Other " +
        `documents pass through untouched. Nothing in the cluster changes. The input may be up to ${formatSize(streamLimit)}.`,
    )
    .addOption(onceOption("-f, --filename <file>", "The manifests; stdin if not given, or -"))
    .addOption(validateOption())
    .action((flags: Flags) => resolve(flags, context));
  withExamples(command, [
    ["Apply portable manifests", "{svcat} resolve -f app.yaml | kubectl apply -f -"],
    ["See what a chart would get", "helm template shop ./chart | {svcat} resolve --context prod -n shop"],
  ]);
}

async function resolve(flags: Flags, context: Context): Promise<void> {
  if (flags.filename === undefined && context.prompter.available) {
    throw new UsageError("no manifests were given", {
      advice: [{ say: "Pipe them in, or name a file:", run: svcat("resolve", "-f", "FILE") }],
    });
  }
  const { text, source } = await readInput(context, flags.filename ?? "-", "manifest file", streamLimit);
  const documents = await readDocuments(text, source);
  const objects = documents.flatMap(objectsIn);
  const instances = objects.filter((object) => isOfKind(object, instanceKind));
  const bindings = objects.filter((object) => isOfKind(object, bindingKind));

  const session = await context.session();
  const { cluster } = session;
  await checkHelmTarget(context, text, [...instances, ...bindings]);
  const where =
    cluster.contextName === undefined ? `server ${cluster.server}` : `context ${cluster.contextName}`;
  context.io.notice(`Resolving for ${where}, namespace ${cluster.namespace}.`);

  const resolver = createResolver(objects, flags.validate, session);
  const replaced = new Map<KubeObject, KubeObject>();
  const index = await holderIndexFor(context);
  for (const [noun, kind, manifests] of [
    ["instance", instanceKind, instances],
    ["binding", bindingKind, bindings],
  ] as const) {
    for (const manifest of manifests) {
      if (nameOf(manifest) === "" && textAt(manifest, "metadata.generateName") === undefined) {
        throw new Failure(`${source.name} has a ${manifest.kind} with no metadata.name`);
      }
      const resolved = await resolver[noun](manifest).catch((error: unknown) => {
        if (error instanceof Failure) error.message = `${noun}/${nameOf(manifest)}: ${error.message}`;
        throw error;
      });
      if (await resolver.isNew(kind, manifest)) {
        const metadata = {
          ...objectAt(resolved, "metadata"),
          namespace: namespaceOf(resolved) ?? cluster.namespace,
        };
        await checkNewManifest(session, index, {
          operator: serviceCatalog,
          kind,
          object: { ...resolved, metadata },
        });
      }
      if (!isEqual(resolved, manifest)) replaced.set(manifest, resolved);
    }
  }
  // Written last and whole, so that a failure leaves nothing for `kubectl apply` to act on.
  context.io.printRendered(await writeDocuments(documents, replaced));
}
