import { type Advice, svcat } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import { briefListOf, listOf } from "../../base/words.ts";
import { recordedIn } from "../../engine/consequences/service.ts";
import {
  describeHolders,
  describeUnchecked,
  type HolderIndex,
  holderCheck,
  isSameHolder,
  serviceOf,
} from "../../engine/holders.ts";
import { argumentsForOrphan } from "../../engine/ledger/orphan-names.ts";
import { queryFor } from "../../engine/ledger/orphan-query.ts";
import { type Orphan, requireLostService } from "../../engine/ledger/orphans.ts";
import { labelOfRecord } from "../../engine/ledger/record.ts";
import { requireTrusted } from "../../engine/ledger/trust.ts";
import type { Session } from "../../engine/session.ts";
import type { Purge } from "../../operators/interface/adoption.ts";
import { supported } from "../../operators/interface/unsupported.ts";
import { heldByAnother } from "../../operators/shared/held-by-another.ts";
import { whyNoOrphan } from "../find-orphan.ts";
import { orphansWhere, requireVacant, unannouncedBindings } from "./relatives.ts";

export interface PurgeTarget {
  orphan: Orphan;
  /** All that the user has named. Their records do not stand in each other's way. */
  named: Orphan[];
}

export interface PreparedPurge {
  plan: Purge;
  /** The orphans that are purged before it. */
  parts: Orphan[];
  /** The orphans that go with it or with its parts, its own bindings aside. */
  takenAlong: Orphan[];
  /** The labels of its bindings that neither an object nor a record stands for. */
  unrecordedBindings: string[];
  /** Each completes "also deletes …". */
  deletedWith: string[];
}

/** Makes every check and writes nothing, so that the user is asked only about a purge that can work. */
export async function preparePurge(
  session: Session,
  index: HolderIndex,
  { orphan, named }: PurgeTarget,
): Promise<PreparedPurge> {
  const { operator, lost } = requireLostService(orphan);
  const refusal = `${labelOfRecord(orphan.record)} is not purged`;
  if (orphan.presence !== "gone") throw new Failure(`${refusal}: ${whyNoOrphan(orphan)}`);
  const { move } = orphan.record;
  if (move && (await index.openRecords(({ uid }) => uid === move.instance)).length > 0) {
    throw new Failure(`${refusal}: it is half way to namespace ${move.namespace}`, {
      advice: [{ say: "Run the same move again to finish it, or adopt it where it was." }],
    });
  }
  const adoption = supported(operator.adoption);
  await requireTrusted(session, index, orphan);
  const service = serviceOf(orphan);
  const others = await index.othersOf(orphan);

  const unfinished = others.objects.find((holder) => operator.holding.isPurging?.(holder));
  const user = others.objects.find((holder) => holder !== unfinished);
  if (user) {
    const { reason, advice } = heldByAnother(user, service?.id, operator.holding);
    throw new Failure(`${refusal}, because the service is in use: ${reason}`, { advice });
  }
  const claims = others.orphans.filter(
    (other) => ![orphan, ...named].some((one) => isSameHolder(one, other)),
  );
  if (claims.length > 0) {
    const holders = describeHolders({ objects: [], orphans: claims });
    throw new Failure(`${refusal}, because its service is also held by ${holders}`, {
      advice: await adviceOnClaims(index, orphan, claims),
    });
  }
  const warning = describeUnchecked(others);
  if (warning !== undefined) {
    if ([orphan, ...others.orphans].some(({ record }) => record.action === "retained")) {
      const unread = listOf(others.unchecked, "or");
      throw new Failure(`${refusal}: it was retained, and you may not read ${unread}`, {
        advice: [
          { say: "Someone may use the service where you cannot see. Ask an administrator to purge it." },
        ],
      });
    }
    session.reporter.warn(warning);
  }
  const plan = await adoption.preparePurge(
    {
      ...(await queryFor(index, orphan)),
      unfinished: unfinished?.object,
      checkHolders: holderCheck(session, service, [lost.ref.namespace]),
      recorded: recordedIn(index),
    },
    session,
  );

  const bindings = await unannouncedBindings(index, orphan, plan);
  const parts = await orphansWhere(index, orphan, plan.parts);
  const takenAlong = await orphansWhere(index, orphan, plan.takesAlong);
  requireVacant(orphan, plan, takenAlong, named);
  for (const part of parts) {
    const prepared = await preparePurge(session, index, { orphan: part, named: [...named, ...parts] });
    takenAlong.push(...prepared.parts, ...prepared.takenAlong);
  }
  // What a composite takes along is the parts of its parts.
  const labels = [...parts, ...(lost.ref.kind.isComposite ? takenAlong : [])].map(({ record }) =>
    labelOfRecord(record),
  );
  const deletedWith = [
    ...(plan.deletedWith ?? []),
    ...(bindings.length > 0 ? [`${briefListOf(bindings)}, of which the ledger has no record`] : []),
    ...(parts.length > 0 ? [`the abandoned ${briefListOf(labels)}`] : []),
  ];
  return { plan, parts, takenAlong, unrecordedBindings: bindings, deletedWith };
}

async function adviceOnClaims(index: HolderIndex, orphan: Orphan, claims: Orphan[]): Promise<Advice[]> {
  const drop: Advice = {
    say: "To keep the service, and close only this record:",
    run: svcat("forget", "orphan", ...(await argumentsForOrphan(index, orphan))),
  };
  if (claims.some(({ presence }) => presence !== "gone")) return [drop];
  const all = [orphan, ...claims].map(({ record }) => record.uid);
  return [
    drop,
    { say: "If none of them needs the data, name them all:", run: svcat("purge", "orphan", ...all) },
  ];
}
