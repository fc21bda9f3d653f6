// Helm tells a post-renderer neither its cluster nor its namespace. Looking in the wrong place, we would take a
// live instance for a new one, and give it today's default plan.

import { basename } from "node:path";
import { parseArgs } from "node:util";
import { Failure, UsageError } from "../../base/errors.ts";
import { withoutCredentials } from "../../base/url.ts";
import { listOf } from "../../base/words.ts";
import type { ConnectionFlags } from "../../k8s/cluster.ts";
import { type KubeObject, namespaceOf } from "../../k8s/objects.ts";
import type { Context } from "../cli/context.ts";

/** What Helm 3 and Helm 4 leave in the manifests that they hand to a post-renderer. */
const helmMark = /^# Source: |postrenderer\.helm\.sh\/postrender-filename/m;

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

/** Manifests from Helm must come with a cluster and a namespace, and those must be the ones that Helm was given. */
export async function checkHelmTarget(
  context: Context,
  stream: string,
  manifests: KubeObject[],
): Promise<void> {
  if (manifests.length === 0 || !helmMark.test(stream)) return;
  const { cluster } = await context.session();
  const flags = context.globals();
  const needsNamespace = !manifests.every(namespaceOf);
  const knowsCluster = flags.context || flags.kubeconfig || flags.server || cluster.contextName === undefined;
  const missing = [
    ...(knowsCluster ? [] : ["--context"]),
    ...(needsNamespace && !flags.namespace ? ["--namespace"] : []),
  ];
  if (missing.length > 0) {
    const args = missing.map((flag) => `--post-renderer-args=${flag}=NAME`).join(" ");
    throw new UsageError(
      `these manifests come from Helm, which does not say where they go: give ${listOf(missing)}`,
      {
        advice: [{ say: `For a post-renderer, add ${args}.` }],
      },
    );
  }

  const target = (await context.callers()).map((argv) => helmTargetOf(argv, context.env)).find(Boolean);
  if (target === undefined) return;
  const helm = await context.connect(target);
  helm.close();
  const mismatches = [
    ...(helm.server === cluster.server
      ? []
      : [`the cluster ${withoutCredentials(helm.server)}, not ${withoutCredentials(cluster.server)}`]),
    ...(needsNamespace && helm.namespace !== cluster.namespace
      ? [`the namespace ${helm.namespace}, not ${cluster.namespace}`]
      : []),
  ];
  if (mismatches.length === 0) return;
  throw new Failure(
    `Helm is installing into ${listOf(mismatches)}, so a live instance could get another plan`,
    {
      advice: [{ say: "Give Helm and the post-renderer the same context and namespace." }],
    },
  );
}
