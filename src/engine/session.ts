import type { Clock } from "../base/clock.ts";
import type { Cluster } from "../k8s/cluster.ts";
import type { ReadSession } from "../operators/interface/reader.ts";
import { createCachedReader } from "./cached-reader.ts";

/** What work against a cluster needs, with nothing of terminals or flags. */
export interface Session extends ReadSession {
  cluster: Cluster;
  clock: Clock;
  signal: AbortSignal;
}

export function createSession(parts: Omit<Session, "cachedReader">): Session {
  return { ...parts, cachedReader: (scope) => createCachedReader(parts, scope) };
}
