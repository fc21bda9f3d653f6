import type { Api } from "../../api/client.ts";
import { defineKind } from "../../api/kinds.ts";
import type { Json } from "../../http.ts";
import type { Relay } from "../../relay.ts";
import { eventually } from "../../waiting.ts";
import { binaryOf } from "../harness/definition.ts";
import type { Host } from "../harness/real.ts";
import { RunningOperator } from "../harness/running.ts";
import type { CoreSettings } from "./core.ts";
import { crossplaneCore, providerSql } from "./definition.ts";
import { registerFunction, startFunction } from "./function.ts";
import { CONFIG, CORE, MANAGED, PLATFORM } from "./kinds.ts";
import { definitionName, installPlatform } from "./platform.ts";
import { Postgresql } from "./postgresql.ts";
import type { ProviderSettings } from "./provider.ts";
import { MemorySqlServer, type SqlServer } from "./sql-server.ts";

/** The Secret that the cluster-wide ProviderConfigs name. */
export const CREDENTIALS = { name: "postgresql", namespace: "default" };

export type Provider = RunningOperator<SqlServer> & { settings: ProviderSettings };

// These take a while to start, so one of each serves all the tests of a sandbox.
const servers = new WeakMap<Host, Promise<Postgresql>>();
const functions = new WeakMap<Host, Promise<Relay>>();

function once<T>(started: WeakMap<Host, T>, host: Host, start: () => T): T {
  if (!started.has(host)) started.set(host, start());
  return started.get(host) as T;
}

export function providerConfig(name: string, connectionSecretRef: Json): Json {
  const credentials = { source: "PostgreSQLConnectionSecret", connectionSecretRef };
  return { metadata: { name }, spec: { credentials, sslMode: "disable" } };
}

/** provider-sql on an empty server, with the ProviderConfigs `default`. */
export async function installProvider(host: Host): Promise<Provider> {
  const { api, workspace } = host;
  const real = binaryOf("sql") ? await once(servers, host, () => Postgresql.start(workspace)) : undefined;
  await real?.reset();
  const server = real ?? new MemorySqlServer();
  await Promise.all([
    api.create("secret", { metadata: CREDENTIALS, stringData: server.login }),
    ...[CONFIG.cluster, CONFIG.legacy].map((kind) =>
      api.create(kind, providerConfig("default", CREDENTIALS)),
    ),
  ]);
  const settings = { hasManagementPolicies: true };
  return Object.assign(await RunningOperator.install(host, providerSql(server, settings), server), {
    settings,
  });
}

/** Crossplane itself, with the platform's definitions. Its `platform` steers the composition function. */
export async function installCore(host: Host): Promise<RunningOperator<CoreSettings>> {
  const { api } = host;
  await installPlatform(api);
  if (!binaryOf("crossplane")) {
    const settings = { functionDelay: 0 };
    return RunningOperator.install(host, crossplaneCore(settings), settings);
  }
  const link = await once(functions, host, () => startFunction(host));
  link.roundTrip = 0;
  await registerFunction(api, link);
  const settings = {
    get functionDelay(): number {
      return link.roundTrip;
    },
    set functionDelay(milliseconds: number) {
      link.roundTrip = milliseconds;
    },
  };
  const core = await RunningOperator.install(host, crossplaneCore(settings), settings);
  await eventually(
    () => `the definitions to be established:\n${core.log.slice(-3000)}`,
    async () =>
      (await api.list(CORE.definition)).every(
        ({ status }) => status?.controllers?.compositeResourceType?.kind,
      ),
  );
  return core;
}

/**
 * Kubernetes empties a namespace in any order. If the ProviderConfigUsages go first, the namespace hangs; otherwise
 * the provider may delete the databases. This takes the first order, which is the only one that the stand-in knows.
 */
export async function deleteNamespace(api: Api, namespace: string): Promise<void> {
  await api.delete("namespace", namespace);
  const usages = defineKind(CONFIG.namespaced.apiVersion, "ProviderConfigUsage", true);
  await eventually("the provider to be locked out", async () => {
    if (binaryOf("sql")) await api.delete(usages, "", { namespace });
    const databases = await api.list(MANAGED.database, { namespace });
    return databases.every(({ status }) => JSON.stringify(status).includes("being terminated"));
  });
}

/** The real core makes each definition the owner of its CRDs, which would go when the cluster is wiped. */
export async function disownCrds(api: Api): Promise<void> {
  for (const kind of Object.values(PLATFORM))
    await api.patch("customResourceDefinition", definitionName(kind), {
      metadata: { ownerReferences: null },
    });
}
