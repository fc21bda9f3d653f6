import type { Clock } from "../base/clock.ts";
import type { Reporter } from "../base/reporter.ts";
import type { Cluster } from "../k8s/cluster.ts";

/** What work against a cluster needs, with nothing of terminals or flags. */
export interface Session {
  cluster: Cluster;
  clock: Clock;
  signal: AbortSignal;
  reporter: Reporter;
}
