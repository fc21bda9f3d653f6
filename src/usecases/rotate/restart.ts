// As `kubectl rollout restart` and `kubectl rollout status`, and then until the last old pod has gone.

import { isTrueAt, numberAt, objectAt, textAt } from "../../base/values.ts";
import { type Consumers, labelOfWorkload, type Workload } from "../../engine/consumers.ts";
import { type RunOptions, runSteps } from "../../engine/run-steps.ts";
import type { Session } from "../../engine/session.ts";
import type { Access } from "../../k8s/cluster.ts";
import { annotationOf, conditionOf, type KubeObject } from "../../k8s/objects.ts";
import { hasPodEnded, type WorkloadKind, workloadKinds } from "../../k8s/workloads.ts";
import { done, type Procedure, patchUnchanged, type Step } from "../../operators/interface/steps.ts";
import { rightsTo } from "../../operators/shared/rotating.ts";

const restartedAt = "kubectl.kubernetes.io/restartedAt";
const { deployment, statefulSet, daemonSet, pod } = workloadKinds;

/** The fields of its status that count its updated pods, and those that serve. */
const counters = new Map<WorkloadKind, string[]>([
  [deployment, ["updatedReplicas", "availableReplicas"]],
  [statefulSet, ["updatedReplicas", "readyReplicas"]],
  [daemonSet, ["updatedNumberScheduled", "numberAvailable"]],
]);

export const restartableKinds = [...counters.keys()];

export function isRestartable({ kind }: Workload): boolean {
  return counters.has(kind);
}

export function restartRights({ workloads }: Consumers): Access[] {
  return workloads
    .filter(isRestartable)
    .flatMap(({ kind, namespace }) => [
      ...rightsTo(["get", "watch", "patch"], kind, namespace),
      ...rightsTo(["get", "watch"], pod, namespace),
    ]);
}

/** `stamp` is the same on a second run, which therefore restarts nothing again. */
export async function restart(
  session: Session,
  workload: Workload,
  stamp: string,
  options: Pick<RunOptions, "timeout" | "onStep">,
): Promise<void> {
  await runSteps(session, { ref: workload, uid: workload.uid }, rollout(workload, stamp), options);
  // A rollout counts as complete while its old pods are still shutting down.
  for (const { name, uid } of workload.pods) {
    const ref = { kind: pod, namespace: workload.namespace, name };
    const replaced: Procedure = (object) =>
      !object || annotationOf(object, restartedAt) === stamp || hasPodEnded(object)
        ? done
        : { action: "wait", for: `the old pod ${name} to end` };
    await runSteps(session, { ref, uid }, replaced, options);
  }
}

function rollout(workload: Workload, stamp: string): Procedure {
  const label = labelOfWorkload(workload);
  const stopped = (why: string): Step => ({
    action: "refuse",
    reason: `${label} ${why}`,
    advice: [{ say: "Mend that and run this again, or finish with --keep-old in place of --restart." }],
  });
  // Whoever restarts it after us does as well.
  let isStamped = false;
  return (object) => {
    if (object === undefined) return done;
    const obstacle = whyNotRolling(object);
    if (obstacle) return stopped(obstacle);
    const metadata = objectAt(object, "spec.template.metadata");
    const annotations = objectAt(metadata, "annotations");
    isStamped ||= annotations?.[restartedAt] === stamp;
    if (!isStamped) {
      const value = { ...metadata, annotations: { ...annotations, [restartedAt]: stamp } };
      return patchUnchanged(workload.kind, object, `restart ${label}`, [
        { op: "add", path: "/spec/template/metadata", value },
      ]);
    }
    const count = (path: string): number => numberAt(object, path) ?? 0;
    const waiting: Step = { action: "wait", for: `the rollout of ${label}` };
    if (count("status.observedGeneration") < count("metadata.generation")) return waiting;
    if (conditionOf(object, "Progressing")?.reason === "ProgressDeadlineExceeded")
      return stopped("has exceeded its progress deadline");
    const wanted = count(workload.kind === daemonSet ? "status.desiredNumberScheduled" : "spec.replicas");
    const isComplete =
      count("status.replicas") <= wanted &&
      counters.get(workload.kind)?.every((field) => count(`status.${field}`) >= wanted);
    return isComplete ? done : waiting;
  };
}

function whyNotRolling(object: KubeObject): string | undefined {
  if (isTrueAt(object, "spec.paused")) return "is paused";
  if (textAt(object, "spec.updateStrategy.type") === "OnDelete")
    return "replaces its pods only when they are deleted";
  return numberAt(object, "spec.updateStrategy.rollingUpdate.partition")
    ? "has a partition, below which it replaces no pods"
    : undefined;
}
