import type { OperatorDefinition } from "../harness/definition.ts";
import type { Aws } from "./aws.ts";
import { REGION } from "./memory.ts";
import { AckStandIn } from "./stand-in.ts";

export function ackController(aws: Aws): OperatorDefinition {
  return {
    name: "ack",
    webhooks: [],
    command: ({ probeAddress }) => ({
      args: [
        `--aws-region=${REGION}`,
        `--aws-endpoint-url=${aws.url}`,
        `--aws-identity-endpoint-url=${aws.url}`,
        "--allow-unsafe-aws-endpoint-urls",
        "--metrics-addr=0",
        `--healthz-addr=${probeAddress}`,
        "--enable-carm=false",
      ],
      env: {
        AWS_ACCESS_KEY_ID: "dummy",
        AWS_SECRET_ACCESS_KEY: "dummy",
        AWS_EC2_METADATA_DISABLED: "true",
        ACK_SYSTEM_NAMESPACE: "default",
      },
    }),
    standIn: (api) => new AckStandIn(api, aws),
  };
}
