import { setMaxListeners } from "node:events";
import { credentialSource } from "./auth/credentials.ts";
import { isAllowed, nameFromCredential, nameFromServer } from "./auth/identity.ts";
import { impersonatedUser } from "./auth/impersonation.ts";
import type { Cluster, ConnectionFlags } from "./cluster.ts";
import { loadRestConfig } from "./config/rest-config.ts";
import {
  aggregatedDiscovery,
  apiResources,
  discover,
  schemaOf,
  servedApis,
  serverVersion,
} from "./discovery.ts";
import type { ClientOptions } from "./options.ts";
import { getObject, listObjects, readColumn } from "./read.ts";
import { openClient } from "./transport/client.ts";
import { listWatch } from "./watch.ts";
import { writer } from "./write.ts";

/** Reads the kubeconfig. Nothing is sent, and no credential plugin runs, until the first request. */
export async function connect(flags: ConnectionFlags, given: ClientOptions): Promise<Cluster> {
  const closed = new AbortController();
  const options = { ...given, signal: AbortSignal.any([given.signal, closed.signal]) };
  // Every request in flight listens, and Node takes more than ten listeners for a leak.
  setMaxListeners(0, options.signal);

  const config = await loadRestConfig(flags, options);
  const credentials = await credentialSource(config, options);
  const client = openClient(config, credentials, flags, options);
  const { contextName, namespace, url, user } = config;
  const aggregated = remembered(() => aggregatedDiscovery(client));

  return {
    contextName,
    server: url.origin + url.pathname.replace(/\/+$/, ""),
    namespace,
    network: { ...options, verbosity: flags.v ?? 0, requestTimeout: flags.requestTimeout },

    get: (ref, options) => getObject(client, ref, options),
    list: async (kind, query = {}) => (await listObjects(client, kind, query, (object) => object)).items,
    collect: async (kind, query, pick) => (await listObjects(client, kind, query, pick)).items,
    column: (kind, query, header) => readColumn(client, kind, query, header),
    listWatch: (kind, query, stop) => listWatch({ client, kind, query, stop }),

    ...writer(client),

    can: (access) => isAllowed(client, access),
    whoAmI: remembered(
      async () =>
        (await nameFromServer(client)) ??
        impersonatedUser(flags, user.source) ??
        nameFromCredential(user, await credentials.current()),
    ),
    servedApis: remembered(() => servedApis(client)),
    apiResources: (api) => apiResources(client, api),
    discover: async (apis) => discover(client, await aggregated(), apis),
    schemaOf: (kind) => schemaOf(client, kind),
    serverVersion: () => serverVersion(client),
    close() {
      closed.abort();
      client.close();
    },
  };
}

/** Keeps an answer, but not a failure. */
function remembered<T>(ask: () => Promise<T>): () => Promise<T> {
  let answer: Promise<T> | undefined;
  return () => {
    answer ??= ask().catch((error) => {
      answer = undefined;
      throw error;
    });
    return answer;
  };
}
