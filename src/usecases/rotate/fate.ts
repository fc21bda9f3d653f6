// Whether the old credentials may be revoked.

import { briefListOf } from "../../base/words.ts";
import { type Consumers, describeUnlisted, labelOfWorkload } from "../../engine/consumers.ts";
import { isRestartable } from "./restart.ts";

export interface Treatment {
  restart: boolean;
  keepOld: boolean;
}

export interface Fate {
  isRevoked: boolean;
  /** Why they are kept although the user did not ask for that, as a clause. */
  because?: string;
}

/** A template that has no pods needs no restart: its next pod reads the new Secret. */
export function fateOf(consumers: Consumers, { restart, keepOld }: Treatment): Fate {
  if (keepOld) return { isRevoked: false };
  const users = consumers.workloads
    .filter((workload) => !restart || (!isRestartable(workload) && workload.pods.length > 0))
    .map(labelOfWorkload);
  const because =
    users.length > 0
      ? `${briefListOf(users)} ${restart ? "cannot be restarted" : "may still be using them"}`
      : describeUnlisted(consumers);
  return { isRevoked: because === undefined, because };
}
