import { setMaxListeners } from "node:events";
import { textAt } from "../base/values.ts";
import type { Cluster, ConnectionFlags } from "./cluster.ts";
import { credentialsFor } from "./credentials.ts";
import { follow } from "./follow.ts";
import { isAllowed, nameFromCredentials, nameFromServer } from "./identity.ts";
import { chooseProfile } from "./profile.ts";
import { getObject, listObjects, servedApis } from "./read.ts";
import { openSession, readObject } from "./session.ts";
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
  const session = openSession(profile, credentials, flags, surroundings);
  const { origin, pathname } = profile.server.url;

  return {
    contextName: profile.contextName,
    server: origin + pathname.replace(/\/+$/, ""),
    namespace: profile.namespace,

    get: (address, options) => getObject(session, address, options),
    list: async (kind, query = {}) => (await listObjects(session, kind, query, (object) => object)).items,
    collect: async (kind, query, pick) => (await listObjects(session, kind, query, pick)).items,
    follow: (kind, query, stop) => follow(session, kind, query, stop),

    create: (kind, object, options) => createObject(session, kind, object, options),
    patch: (address, patch, options) => patchObject(session, address, patch, options),
    delete: (address, options) => deleteObject(session, address, options),

    can: (access) => isAllowed(session, access),
    whoAmI: remembered(
      async () =>
        (await nameFromServer(session)) ?? nameFromCredentials(profile, await credentials.current()),
    ),
    servedApis: remembered(() => servedApis(session)),
    async serverVersion() {
      return (
        textAt(await session.send({ method: "GET", path: "/version" }, readObject), "gitVersion") ?? "unknown"
      );
    },
    close() {
      closed.abort();
      session.close();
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
