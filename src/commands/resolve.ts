import { svcat } from "../base/advice.ts";
import { UsageError } from "../base/errors.ts";
import { formatSize, mebibyte } from "../base/text-file.ts";
import { resolve } from "../usecases/resolve/resolve.ts";
import type { CommandSpec } from "./cli/command-spec.ts";
import { onceOption, readInput, validateOption } from "./flags/parameters.ts";
import { helmCaller } from "./resolve/helm.ts";

interface Flags {
  filename?: string;
  validate: boolean;
}

const streamLimit = 32 * mebibyte;

export const resolveCommand: CommandSpec = {
  name: "resolve",
  summary: "Complete portable manifests for this cluster",
  description:
    "Read a YAML stream and write it again, with a class and plan for each instance that gives spec.serviceType, " +
    "an alias, or a class alone, and with this cluster's defaults on instances and bindings. They become objects " +
    "of the operator that offers the service. An instance that " +
    "exists keeps its operator, its class, its plan unless the manifest names another, and its earlier defaults. Other " +
    `documents pass through untouched. Nothing in the cluster changes. The input may be up to ${formatSize(streamLimit)}.`,
  options: () => [
    onceOption("-f, --filename <file>", "The manifests; stdin if not given, or -"),
    validateOption,
  ],
  examples: [
    ["Apply portable manifests", "{svcat} resolve -f app.yaml | kubectl apply -f -"],
    ["See what a chart would get", "helm template shop ./chart | {svcat} resolve --context prod -n shop"],
  ],
  async run(context, flags: Flags) {
    if (flags.filename === undefined && context.prompter.available) {
      throw new UsageError("no manifests were given", {
        advice: [{ say: "Pipe them in, or name a file:", run: svcat("resolve", "-f", "FILE") }],
      });
    }
    const { text, source } = await readInput(context, flags.filename ?? "-", "manifest file", streamLimit);
    const request = { text, source, validate: flags.validate, helm: helmCaller(context) };
    // Written last and whole, so that a failure leaves nothing for `kubectl apply` to act on.
    context.io.printRendered(await resolve(await context.useCase(), request));
  },
};
