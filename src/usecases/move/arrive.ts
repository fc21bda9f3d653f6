// The second half of a move, which goes by the ledger alone.

import { Failure } from "../../base/errors.ts";
import { isRetained } from "../../engine/delete.ts";
import { isSameService } from "../../engine/holders.ts";
import { type Orphan, requireLostService } from "../../engine/ledger/orphans.ts";
import type { Move } from "../../engine/ledger/record.ts";
import { secretOf } from "../../engine/relatives.ts";
import type { Resource } from "../../operators/operator.ts";
import { takeOver } from "../adopt/adopt.ts";
import type { UseCaseContext } from "../context.ts";
import { readLedger } from "../find-orphan.ts";
import { applyDeletionPolicy } from "../retention/set-deletion-policy.ts";
import { removeOriginals } from "./secrets.ts";

/** The object that has the orphan's name and service in the new namespace. */
export async function arrivedAs(
  { cluster }: UseCaseContext,
  orphan: Orphan,
  namespace: string,
): Promise<Resource | undefined> {
  const { operator, lost } = requireLostService(orphan);
  const object = await cluster.get({ ...lost.ref, namespace });
  const resource = object && { operator, kind: lost.ref.kind, object };
  return resource && isSameService(resource, orphan) ? resource : undefined;
}

/** The instance's record is closed last: while it is open, the move is unfinished. */
export async function arrive(
  context: UseCaseContext,
  move: Move,
  timeout: number,
  onMoved: (resource: Resource) => void,
): Promise<void> {
  const { namespace } = move;
  const index = readLedger(context);
  const recorded = await index.openRecords((record) => record.move?.instance === move.instance);
  const instance = recorded.find(({ record }) => record.uid === move.instance);
  if (instance === undefined) throw new Failure("its record has just been closed by someone else");
  const others = recorded.filter(
    (each) => each !== instance && each.record.object.namespace === instance.record.object.namespace,
  );
  const bindings = others.filter(({ source }) => source?.kind.role === "binding");
  const adopt = async (orphan: Orphan): Promise<Resource> => {
    const { operator, lost } = requireLostService(orphan);
    const request = { ref: { ...lost.ref, namespace }, lost };
    return (await takeOver(context, index, { operator, request, orphan }, { timeout })).resource;
  };

  // Once its own policy is back, an operator that adopts as retained no longer knows the object for ours.
  const present = await arrivedAs(context, instance, namespace);
  const isRestored = present?.operator.facts(present).deletionPolicy === "delete";
  const moved = present && isRestored ? present : await adopt(instance);
  for (const binding of bindings) onMoved(await adopt(binding));

  const originals = bindings.flatMap(
    ({ source, record }) => (source && secretOf({ ...source, object: record.manifest })) ?? [],
  );
  await removeOriginals(context, originals, namespace);
  for (const { record } of others) await context.ledger.close(record.uid, "adopted");
  if (!move.isRetained && (isRetained(moved) || isRestored))
    await applyDeletionPolicy(context, moved, "delete", { timeout });
  await context.ledger.close(move.instance, "adopted");
  onMoved(moved);
}
