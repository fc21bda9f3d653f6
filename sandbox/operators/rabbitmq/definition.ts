import type { Api } from "../../api/client.ts";
import { RABBITMQ, RABBITMQ_CLUSTER } from "../crds.ts";
import type { OperatorDefinition } from "../harness/definition.ts";
import type { RabbitmqBroker } from "./broker.ts";
import { ADMIN } from "./management.ts";
import { RabbitmqStandIn } from "./stand-in.ts";

export const RABBITMQ_OPERATOR: OperatorDefinition = {
  name: "rabbitmq",
  webhooks: [
    { step: "mutate", kind: RABBITMQ.queue, operations: ["CREATE"] },
    ...Object.values(RABBITMQ).map((kind) => ({ step: "validate" as const, kind })),
  ],
  fixedWebhookPort: 9443,
  command: ({ probeAddress, certDirectory }) => ({
    args: [`--health-probe-bind-address=${probeAddress}`, `--webhook-cert-path=${certDirectory}`],
    env: { OPERATOR_NAMESPACE: "default" },
  }),
  standIn: (api) => new RabbitmqStandIn(api),
};

/** The RabbitmqCluster `rabbit`, as the cluster operator would leave it. */
export async function installCluster(api: Api, broker: RabbitmqBroker): Promise<void> {
  const { namespace } = api;
  const annotations = { "rabbitmq.com/operator-connection-uri": broker.url };
  const login = { name: "rabbit-default-user", namespace };
  await api.create("secret", { metadata: login, stringData: ADMIN });
  await api.create(RABBITMQ_CLUSTER, { metadata: { name: "rabbit", annotations }, spec: {} });
  const defaultUser = { serviceReference: { name: "rabbit", namespace } };
  await api.patchStatus(RABBITMQ_CLUSTER, "rabbit", { binding: { name: login.name }, defaultUser });
}
