// Reads the command line of the Helm that started this post-renderer.

import { basename } from "node:path";
import { parseArgs } from "node:util";
import type { ConnectionFlags } from "../../k8s/cluster.ts";
import type { HelmCaller } from "../../usecases/resolve/helm.ts";
import type { Context } from "../cli/context.ts";

const text = { type: "string" } as const;

/** The flags that say where Helm installs, and those whose values could be mistaken for them. */
const helmOptions = {
  namespace: { ...text, short: "n" },
  "kube-context": text,
  kubeconfig: text,
  "kube-apiserver": text,
  "post-renderer": text,
  "post-renderer-args": text,
  values: { ...text, short: "f" },
  output: { ...text, short: "o" },
  labels: { ...text, short: "l" },
  "show-only": { ...text, short: "s" },
  "api-versions": { ...text, short: "a" },
} as const;

/** Where this command line installs, if it is Helm's with a post-renderer. */
export function helmTargetOf(
  [program = "", ...args]: string[],
  env: Context["env"],
): ConnectionFlags | undefined {
  const { values } = parseArgs({ args, options: helmOptions, strict: false });
  if (!basename(program).startsWith("helm") || values["post-renderer"] === undefined) return undefined;
  const given = (flag: keyof typeof helmOptions, variable = ""): string | undefined =>
    String(values[flag] ?? env[variable] ?? "").replace(/^=/, "") || undefined;
  return {
    namespace: given("namespace", "HELM_NAMESPACE"),
    context: given("kube-context", "HELM_KUBECONTEXT"),
    kubeconfig: given("kubeconfig"),
    server: given("kube-apiserver", "HELM_KUBEAPISERVER"),
  };
}

export function helmCaller(context: Context): HelmCaller {
  return {
    flags: context.globals(),
    async connect() {
      const target = (await context.callers()).map((argv) => helmTargetOf(argv, context.env)).find(Boolean);
      return target && context.connect(target);
    },
  };
}
