// Whether the old credentials may be revoked.

import { briefListOf } from "../../base/words.ts";
import {
  type ConsumerLookup,
  type Consumers,
  describeUnlisted,
  labelOfWorkload,
} from "../../engine/consumers.ts";
import type { ObjectRef } from "../../k8s/objects.ts";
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

/** The new credentials do not reach these Secrets, so no restart frees their workloads of the old ones. */
export function fateBeside(fate: Fate, leftBehind: ObjectRef[], consumersOf: ConsumerLookup): Fate {
  for (const secret of fate.isRevoked ? leftBehind : []) {
    const { because } = fateOf(consumersOf(secret), { restart: false, keepOld: false });
    const place = `the Secret "${secret.name}" in namespace ${secret.namespace}`;
    if (because) return { isRevoked: false, because: `${place} had them too, and there ${because}` };
  }
  return fate;
}
