// The Deployment of a service's controller, as its Helm chart and its plain manifests label it.

import { type Advice, inNamespace, kubectl } from "../../base/advice.ts";
import { numberAt } from "../../base/values.ts";
import { unlessForbidden } from "../../k8s/errors.ts";
import { type KubeObject, nameOf, namespaceOf } from "../../k8s/objects.ts";
import { workloadKinds } from "../../k8s/workloads.ts";
import type { Cause } from "../interface/diagnosis.ts";
import type { ServiceKind } from "../interface/kinds.ts";
import type { CachedReader } from "../interface/reader.ts";
import { serviceOf } from "./kinds.ts";

/** None proves nothing: the user may not see it, or AWS may run it outside the cluster. */
export function controllersOf(kind: ServiceKind, reader: CachedReader): Promise<KubeObject[]> {
  const service = serviceOf(kind);
  const labelSelector = `app.kubernetes.io/name in (${service}-chart,ack-${service}-controller)`;
  return reader.remote(`ack/controllers/${service}`, (cluster) =>
    unlessForbidden(cluster.list(workloadKinds.deployment, { labelSelector, cached: true }), []),
  );
}

export function controllerName(kind: ServiceKind): string {
  return `ACK's ${serviceOf(kind)} controller`;
}

export async function stoppedController(kind: ServiceKind, reader: CachedReader): Promise<Cause | undefined> {
  const all = await controllersOf(kind, reader);
  const [first] = all;
  if (!first || all.some((one) => (numberAt(one, "status.availableReplicas") ?? 0) > 0)) return undefined;
  return {
    code: "controller-stopped",
    summary: `${controllerName(kind)} has stopped, so statuses are stale and no deletion ends`,
    culprit: `controller ack/${serviceOf(kind)}`,
    advice: [onController(first, "Its Deployment has no available pod. See why:", "describe")],
  };
}

export function onController(deployment: KubeObject, say: string, ...verb: string[]): Advice {
  const where = inNamespace(namespaceOf(deployment));
  return { say, run: kubectl(...verb, `deployment/${nameOf(deployment)}`, ...where) };
}
