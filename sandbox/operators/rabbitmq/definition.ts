import { RABBITMQ } from "../crds.ts";
import type { OperatorDefinition } from "../harness/definition.ts";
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
