import type { Api } from "../../api/client.ts";
import type { ServiceManager } from "../../service-manager/service-manager.ts";
import { BTP } from "../crds.ts";
import type { OperatorDefinition } from "../harness/definition.ts";
import { ACCESS_SECRET, CLUSTER_ID, OPERATOR_NAMESPACE } from "./client.ts";
import { BtpStandIn } from "./stand-in.ts";

export const BTP_OPERATOR: OperatorDefinition = {
  name: "btp",
  webhooks: [
    { step: "mutate", kind: BTP.instance },
    { step: "mutate", kind: BTP.binding },
    { step: "validate", kind: BTP.instance, operations: ["CREATE", "UPDATE", "DELETE"] },
    { step: "validate", kind: BTP.binding },
  ],
  fixedWebhookPort: 9443,
  command: ({ probeAddress }) => ({
    args: ["--metrics-addr=0", `--health-probe-bind-address=${probeAddress}`],
    env: {
      CLUSTER_ID,
      RELEASE_NAMESPACE: OPERATOR_NAMESPACE,
      MANAGEMENT_NAMESPACE: OPERATOR_NAMESPACE,
      POLL_INTERVAL: "150ms",
      RETRY_BASE_DELAY: "150ms",
      RETRY_MAX_DELAY: "500ms",
    },
  }),
  standIn: (api) => new BtpStandIn(api),
};

/** Makes the operator's namespace, and gives the cluster access to the subaccount `main`. */
export async function installAccess(api: Api, serviceManager: ServiceManager): Promise<void> {
  await api.create("namespace", { metadata: { name: OPERATOR_NAMESPACE } });
  const metadata = { name: ACCESS_SECRET, namespace: OPERATOR_NAMESPACE };
  await api.create("secret", { metadata, stringData: serviceManager.accessTo("main") });
}
