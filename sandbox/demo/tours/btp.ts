import { startCluster } from "../../cluster/cluster.ts";
import { BTP_OPERATOR, installAccess } from "../../operators/btp/definition.ts";
import { OPERATOR_CRDS } from "../../operators/crds.ts";
import { RunningOperator } from "../../operators/harness/running.ts";
import { ServiceManager } from "../../service-manager/service-manager.ts";
import type { Tour } from "../tour.ts";
import { platformScene } from "./platform.ts";

export const tour: Tour = {
  title: "the SAP BTP operator",
  start: () =>
    startCluster([OPERATOR_CRDS.btp], async (cluster) => {
      const platform = await new ServiceManager().start();
      await installAccess(cluster.api, platform);
      const operator = await RunningOperator.install(cluster, BTP_OPERATOR, platform);
      return platformScene(cluster, operator, {
        title: "Service Manager",
        broker: "sap-btp-service-operator",
        mysql: "hyperscaler-mysql",
      });
    }),
};
