// A binding finds its instance by name. One that an orphan left behind would be unbound against whichever
// service has the name next: the broker answers that it knows no such binding, and the credentials live on.

import { type Advice, inNamespace, svcat } from "../base/advice.ts";
import { Failure, messageOf } from "../base/errors.ts";
import { attempt } from "../base/in-parallel.ts";
import { createdAt, isTerminating, namespaceOf, refOf } from "../k8s/objects.ts";
import { visible } from "../operators/interface/reader.ts";
import type { Resource } from "../operators/operator.ts";
import { labelFor, removalOf } from "../operators/shared/naming.ts";
import { runAbandon } from "./abandon.ts";
import { type HolderIndex, isSameService } from "./holders.ts";
import { draftRecord } from "./ledger/draft.ts";
import type { Ledger } from "./ledger/ledger.ts";
import { nameOfOrphan } from "./ledger/orphan-names.ts";
import type { Orphan } from "./ledger/orphans.ts";
import { type LedgerRecord, labelOfRecord } from "./ledger/record.ts";
import { dependentsOf, instanceOf } from "./relatives.ts";
import type { Session } from "./session.ts";

/** The bindings with credentials that name this instance, which does not exist yet. */
export async function bindingsLeftFor({ reader }: HolderIndex, draft: Resource): Promise<Resource[]> {
  const { boundAt } = draft.operator.holding;
  if (boundAt === undefined) return [];
  const bindings = visible(await dependentsOf(draft, reader)) ?? [];
  return bindings.filter((binding) => boundAt(binding) !== undefined);
}

/** The record of the service that these credentials are for, when the binding's instance is by now another. */
export async function formerInstanceOf(
  index: HolderIndex,
  binding: Resource,
): Promise<LedgerRecord | undefined> {
  const boundAt = binding.operator.holding.boundAt?.(binding);
  if (boundAt === undefined) return undefined;
  const instance = await instanceOf(binding, index.reader);
  if (instance === undefined || boundAt >= (createdAt(instance.object) ?? 0)) return undefined;
  const named = await index.recordsNamed(refOf(instance.kind, instance.object));
  const last = (await index.withPresence(named)).findLast(
    ({ source, presence }) => source?.kind === instance.kind && presence === "gone",
  );
  const mayExist = (last?.record.closed?.how ?? "adopted") === "adopted";
  // An instance that came back by adoption is younger than its bindings too.
  return last && mayExist && !isSameService(last, instance) ? last.record : undefined;
}

/** Refuses an unbind that would go to another service than the one that issued the credentials. */
export async function requireOwnInstance(index: HolderIndex, binding: Resource): Promise<void> {
  const former = isTerminating(binding.object) ? undefined : await formerInstanceOf(index, binding);
  if (former === undefined) return;
  throw new Failure(
    `${labelFor(binding)} was made for an earlier ${labelOfRecord(former)}, ${former.action} at ${former.at}: an unbind would go to the new service, and revoke nothing`,
    { advice: [dropStranded(binding)] },
  );
}

export function dropStranded(binding: Resource): Advice {
  return {
    say: "To drop it, and keep a record of its credentials:",
    run: svcat(...removalOf(binding), "--abandon"),
  };
}

/** A binding's record, with the service that it really gives access to. */
export function recordedUnder(instance: LedgerRecord, binding: LedgerRecord): LedgerRecord {
  const { broker, className, planName, ids, unverified } = instance;
  return { ...binding, unverified, broker, className, planName, ids: { ...binding.ids, ...ids } };
}

/**
 * For a binding that is being deleted, and would go the moment that the name is taken. It goes now instead,
 * with a record and with no call to the broker.
 */
export async function abandonStranded(
  session: Session,
  ledger: Ledger,
  index: HolderIndex,
  { binding, instance }: { binding: Resource; instance: Orphan },
): Promise<void> {
  const outcome = await attempt(async () => {
    const reason = "its instance's name went to another service";
    const record = await draftRecord(session, binding, { action: "abandoned", reason }, index.reader);
    // Whoever may not remove the finalizer leaves no record of having done so.
    await runAbandon(session, binding, { dryRun: "server" });
    await ledger.open(recordedUnder(instance.record, record));
    await runAbandon(session, binding, {});
  });
  if ("value" in outcome) return;
  const words = [await nameOfOrphan(index, instance), ...inNamespace(namespaceOf(binding.object))];
  throw new Failure(
    `no instance was created: ${labelFor(binding)} would be unbound against it, and could not be abandoned first`,
    {
      details: [messageOf(outcome.error)],
      advice: [
        {
          say: "Choose another name, or have an administrator take the orphan back:",
          run: svcat("adopt", ...words),
        },
      ],
      cause: outcome.error,
    },
  );
}
