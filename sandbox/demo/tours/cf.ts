import { startCluster } from "../../cluster/cluster.ts";
import { CloudFoundry } from "../../operators/cf/cloud-foundry.ts";
import { isReady } from "../../operators/cf/conventions.ts";
import { CF_OPERATOR } from "../../operators/cf/definition.ts";
import { CF, OPERATOR_CRDS } from "../../operators/crds.ts";
import { RunningOperator } from "../../operators/harness/running.ts";
import { eventually } from "../../waiting.ts";
import type { Tour } from "../tour.ts";
import { platformScene } from "./platform.ts";

export const tour: Tour = {
  title: "the Cloud Foundry operator",
  start: () =>
    startCluster([OPERATOR_CRDS.cf], async (cluster) => {
      const { api } = cluster;
      const platform = await CloudFoundry.start();
      const operator = await RunningOperator.install(cluster, CF_OPERATOR, platform);
      await api.create("secret", { metadata: { name: "dev-auth" }, stringData: platform.login });
      const spec = { guid: "space-guid", authSecretName: "dev-auth" };
      await api.create(CF.space, { metadata: { name: "dev" }, spec });
      await eventually("the space to be ready", async () => isReady((await api.get(CF.space, "dev")) ?? {}));
      return platformScene(cluster, operator, { title: "Cloud Foundry", broker: "dev", mysql: "p-mysql" });
    }),
};
