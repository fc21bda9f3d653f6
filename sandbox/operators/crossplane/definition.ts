import { copyFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { OperatorDefinition } from "../harness/definition.ts";
import { type CoreSettings, CoreStandIn } from "./core.ts";
import { IN_USE } from "./kinds.ts";
import { type ProviderSettings, ProviderStandIn } from "./provider.ts";
import type { MemorySqlServer, SqlServer } from "./sql-server.ts";

/** The settings are read at each start. */
export function providerSql(server: SqlServer, settings: ProviderSettings): OperatorDefinition {
  return {
    name: "sql",
    webhooks: [],
    command: () => ({
      args: ["--debug", "--poll=1s", "--metrics-bind-address=0", "--max-reconcile-rate=100"],
      env: { ENABLE_MANAGEMENT_POLICIES: String(settings.hasManagementPolicies) },
    }),
    standIn: (api) => new ProviderStandIn(api, server as MemorySqlServer, settings),
  };
}

export function crossplaneCore(settings: CoreSettings): OperatorDefinition {
  return {
    name: "crossplane",
    webhooks: [
      {
        step: "validate",
        name: "nousages.protection.crossplane.io",
        path: "/validate-no-usages",
        rule: { apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], operations: ["DELETE"] },
        objectSelector: { matchLabels: { [IN_USE]: "true" } },
      },
    ],
    command({ webhookPort, probeAddress, certDirectory }) {
      copyFileSync(join(certDirectory, "tls.crt"), join(certDirectory, "ca.crt"));
      const flags = {
        "package-runtime": "External",
        namespace: "default",
        "xpkg-cache-dir": dirname(certDirectory),
        "tls-client-certs-dir": certDirectory,
        "tls-server-certs-dir": certDirectory,
        "webhook-port": webhookPort,
        "health-probe-port": probeAddress.split(":")[1],
        "metrics-port": 0,
      };
      return {
        args: [
          "core",
          "start",
          "--debug",
          ...Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`),
        ],
      };
    },
    standIn: (api) => new CoreStandIn(api, settings),
  };
}
