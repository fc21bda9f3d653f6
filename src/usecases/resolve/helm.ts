// Helm tells a post-renderer neither its cluster nor its namespace. Looking in the wrong place, we would take a
// live instance for a new one, and give it today's default plan.

import { Failure, UsageError } from "../../base/errors.ts";
import { listOf } from "../../base/words.ts";
import type { Session } from "../../engine/session.ts";
import type { Cluster, ConnectionFlags } from "../../k8s/cluster.ts";
import { type KubeObject, namespaceOf } from "../../k8s/objects.ts";

export interface HelmCaller {
  /** What the post-renderer itself was told. */
  flags: ConnectionFlags;
  /** To where Helm installs. Undefined unless Helm started this program. */
  connect(): Promise<Cluster | undefined>;
}

/** What Helm 3 and Helm 4 leave in the manifests that they hand to a post-renderer. */
const helmMark = /^# Source: |postrenderer\.helm\.sh\/postrender-filename/m;

/** Manifests from Helm must come with a cluster and a namespace, and those must be the ones that Helm was given. */
export async function checkHelmTarget(
  { cluster }: Session,
  { flags, connect }: HelmCaller,
  stream: string,
  manifests: KubeObject[],
): Promise<void> {
  if (manifests.length === 0 || !helmMark.test(stream)) return;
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

  const helm = await connect();
  if (helm === undefined) return;
  helm.close();
  const mismatches = [
    ...(helm.server === cluster.server ? [] : [`the cluster ${helm.server}, not ${cluster.server}`]),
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
