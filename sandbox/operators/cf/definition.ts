import { LOOPBACK } from "../../http.ts";
import { CF } from "../crds.ts";
import type { OperatorDefinition } from "../harness/definition.ts";
import { CF_NAMESPACE } from "./conventions.ts";
import { CfStandIn } from "./stand-in.ts";

export const CF_OPERATOR: OperatorDefinition = {
  name: "cf",
  webhooks: Object.values(CF).flatMap((kind) => [
    { step: "mutate", kind },
    { step: "validate", kind },
  ]),
  command: ({ webhookPort, probeAddress }) => ({
    args: [
      `--cluster-resource-namespace=${CF_NAMESPACE}`,
      `--webhook-bind-address=${LOOPBACK}:${webhookPort}`,
      `--health-probe-bind-address=${probeAddress}`,
      "--metrics-bind-address=0",
    ],
  }),
  standIn: (api) => new CfStandIn(api),
};
