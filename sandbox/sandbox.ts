import { resolve } from "node:path";
import { grant, type Rule } from "./api/rbac.ts";
import { SERVICE_CATALOG_CRDS } from "./cluster/catalog-crds.ts";
import { type Cluster, startCluster } from "./cluster/cluster.ts";
import { CONTROLLER_USER } from "./cluster/control-plane.ts";
import type { CrdSet } from "./cluster/crds.ts";
import { type Controller, StandIn } from "./controller/controller.ts";
import { RealController } from "./controller/real.ts";
import { requireOwnNetwork } from "./own-network.ts";
import { WEBHOOK_NAME, Webhook } from "./webhook/server.ts";

const CONTROLLER_RIGHTS: Rule[] = [
  { resources: ["*"], verbs: ["*"] },
  { apiGroups: [""], resources: ["secrets", "configmaps", "events"], verbs: ["*"] },
  {
    apiGroups: ["", "apiextensions.k8s.io"],
    resources: ["namespaces", "customresourcedefinitions"],
    verbs: ["get", "list", "watch"],
  },
  { apiGroups: ["authorization.k8s.io"], resources: ["subjectaccessreviews"], verbs: ["create"] },
];

/** The keys in etcd that users make, as against those that Kubernetes keeps for itself. */
const USER_DATA =
  /^\/registry\/(?!api(extensions|registration)\.k8s\.io)([^/]+\.[^/]+|namespaces|secrets|configmaps|events|serviceaccounts|resourcequotas|pods|deployments|(replica|stateful|daemon)sets|(cron)?jobs|(cluster)?role(binding)?s|(validating|mutating)\w+)\/(?!kube-|system:)/;

export interface Sandbox extends Cluster {
  controller: Controller;
  webhook: Webhook;
  /** Removes everything made since the start but CRDs, at once, with no finalizer run and no broker called. */
  wipe(): Promise<void>;
  stop(): Promise<void>;
}

/** Starts a private cluster with Service Catalog on it, and no broker yet. */
export async function startSandbox(version?: string, moreCrds: CrdSet[] = []): Promise<Sandbox> {
  if (process.env.SVCAT_CONTROLLER) requireOwnNetwork("SVCAT_CONTROLLER");
  return startCluster([SERVICE_CATALOG_CRDS, ...moreCrds], assemble, version);
}

async function assemble(cluster: Cluster): Promise<Sandbox> {
  const { api, controllerApi, etcd, tls, workspace } = cluster;
  await grant(api, CONTROLLER_USER, CONTROLLER_RIGHTS);

  const binary = process.env.SVCAT_CONTROLLER;
  const controller = binary
    ? new RealController(resolve(binary), workspace, cluster)
    : new StandIn(controllerApi);
  const webhook = new Webhook(api, tls, controller.reviewer);
  await Promise.all([controller.start(), webhook.start()]);
  await webhook.register();
  const original = new Set(await etcd.keys());

  const removeUserData = async (): Promise<void> => {
    const keys = await etcd.keys();
    await etcd.delete(keys.filter((key) => USER_DATA.test(key) && !original.has(key)));
    await webhook.start();
    if (keys.filter((key) => key.endsWith(`/${WEBHOOK_NAME}`)).length < 2) await webhook.register();
  };
  return {
    ...cluster,
    controller,
    webhook,
    wipe: () => controller.reset(removeUserData),
    stop: async () => {
      controller.stop();
      await Promise.all([webhook.stop(), workspace.remove()]);
    },
  };
}
