import { setMaxListeners } from "node:events";
import { textAt } from "../base/values.ts";
import { openClient, readObject } from "./client.ts";
import type { Cluster, ConnectionFlags } from "./cluster.ts";
import { readColumn } from "./column.ts";
import { follow } from "./follow.ts";
import { isAllowed, nameFromCredentials, nameFromServer } from "./identity.ts";
import { chooseProfile } from "./profile.ts";
import { getObject, listObjects, servedApis } from "./read.ts";
import { credentialsFor } from "./sign-in.ts";
import type { Surroundings } from "./surroundings.ts";
import { createObject, deleteObject, patchObject } from "./write.ts";

/** Reads the kubeconfig. Nothing is sent, and no credential plugin runs, until the first request. */
export async function connect(flags: ConnectionFlags, outside: Surroundings): Promise<Cluster> {
  const closed = new AbortController();
  const signal = AbortSignal.any([outside.signal, closed.signal]);
  // Every request in flight listens, and Node takes more than ten listeners for a leak.
  setMaxListeners(0, signal);
  // Not a copy: reading `stdinIsTerminal` opens standard input, which only a credential plugin needs.
  const surroundings: Surroundings = Object.create(outside, { signal: { value: signal } });

  const profile = await chooseProfile(flags, surroundings);
  const credentials = await credentialsFor(profile, surroundings);
  const client = openClient(profile, credentials, flags, surroundings);
  const { origin, pathname } = profile.server.url;

  return {
    contextName: profile.contextName,
    server: origin + pathname.replace(/\/+$/, ""),
    namespace: profile.namespace,

    get: (address, options) => getObject(client, address, options),
    list: async (kind, query = {}) => (await listObjects(client, kind, query, (object) => object)).items,
    collect: async (kind, query, pick) => (await listObjects(client, kind, query, pick)).items,
    column: (kind, query, header) => readColumn(client, kind, query, header),
    follow: (kind, query, stop) => follow(client, kind, query, stop),

    create: (kind, object, options) => createObject(client, kind, object, options),
    patch: (address, patch, options) => patchObject(client, address, patch, options),
    delete: (address, options) => deleteObject(client, address, options),

    can: (access) => isAllowed(client, access),
    whoAmI: remembered(
      async () => (await nameFromServer(client)) ?? nameFromCredentials(profile, await credentials.current()),
    ),
    servedApis: remembered(() => servedApis(client)),
    async serverVersion() {
      return (
        textAt(await client.send({ method: "GET", path: "/version" }, readObject), "gitVersion") ?? "unknown"
      );
    },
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
