// Who would miss the Secrets that a command takes away.

import { messageOf } from "../../base/errors.ts";
import { attempt, inParallel } from "../../base/in-parallel.ts";
import { briefListOf } from "../../base/words.ts";
import { isTerminating } from "../../k8s/objects.ts";
import { type CachedReader, visible } from "../../operators/interface/reader.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFrom } from "../../operators/shared/naming.ts";
import { describeUnlisted, findConsumers, labelOfWorkload } from "../consumers.ts";
import { bindingsOf, partsOf, secretOf } from "../relatives.ts";
import type { Session } from "../session.ts";
import type { Change, Consequence } from "./consequence.ts";

/** For all the changes at once, so that the workloads are listed once. */
export async function ofSecretsInUse(
  session: Session,
  changes: Change[],
  reader: CachedReader,
): Promise<Consequence[]> {
  const affected = await inParallel(changes, async (change) =>
    (await ownersAffectedBy(change, reader)).flatMap((owner) => {
      const secret = secretOf(owner);
      return secret ? [{ owner, secret, isKept: change.keepsSecret }] : [];
    }),
  );
  const owned = affected.flat();
  const secrets = owned.map(({ secret }) => secret);
  // A cluster that cannot list its pods must not stand in the way of an abandon.
  const outcome = await attempt(() => findConsumers(session, secrets));
  if ("error" in outcome) return [unknown(messageOf(outcome.error))];

  return owned.flatMap(({ owner, secret, isKept }): Consequence[] => {
    const consumers = outcome.value(secret);
    const gap = isKept ? undefined : describeUnlisted(consumers);
    const users = briefListOf(consumers.workloads.map(labelOfWorkload));
    const message = `the Secret "${secret.name}" of ${labelFrom(session.cluster.namespace, owner)} is used by ${users}`;
    return [
      ...(users ? [{ level: isKept ? "note" : "ask", message } as const] : []),
      ...(gap ? [unknown(gap)] : []),
    ];
  });
}

function unknown(why: string): Consequence {
  return { level: "warn", message: `it is not known who uses the credentials: ${why}` };
}

/** Those whose Secrets go, or stop working. */
async function ownersAffectedBy(change: Change, reader: CachedReader): Promise<Resource[]> {
  const { action, resource, isInUse } = change;
  if (action === "abandon" || (action === "replace" && isInUse)) return [resource];
  if (action !== "delete" || isTerminating(resource.object)) return [];
  const bindings = resource.kind.role === "instance" ? visible(await bindingsOf(resource, reader)) : [];
  return [resource, ...(bindings ?? []), ...(await partsOf(resource, reader))];
}
