import type { Command } from "commander";
import { svcat } from "../base/advice.ts";
import { UsageError } from "../base/errors.ts";
import { formatSize, mebibyte } from "../base/text-file.ts";
import { resolve } from "../usecases/resolve/resolve.ts";
import type { Context } from "./cli/context.ts";
import { withExamples } from "./cli/examples.ts";
import { useCaseContext } from "./cli/use-case-context.ts";
import { onceOption, readInput, validateOption } from "./flags/parameters.ts";
import { helmCaller } from "./resolve/helm.ts";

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
    .action((flags: Flags) => run(flags, context));
  withExamples(command, [
    ["Apply portable manifests", "{svcat} resolve -f app.yaml | kubectl apply -f -"],
    ["See what a chart would get", "helm template shop ./chart | {svcat} resolve --context prod -n shop"],
  ]);
}

async function run(flags: Flags, context: Context): Promise<void> {
  if (flags.filename === undefined && context.prompter.available) {
    throw new UsageError("no manifests were given", {
      advice: [{ say: "Pipe them in, or name a file:", run: svcat("resolve", "-f", "FILE") }],
    });
  }
  const { text, source } = await readInput(context, flags.filename ?? "-", "manifest file", streamLimit);
  const request = { text, source, validate: flags.validate, helm: helmCaller(context) };
  // Written last and whole, so that a failure leaves nothing for `kubectl apply` to act on.
  context.io.printRendered(await resolve(await useCaseContext(context), request));
}
