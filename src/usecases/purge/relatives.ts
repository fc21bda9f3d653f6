// The bindings and the other orphans that a purge reaches.

import { svcat } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import {
  activeHolders,
  describeHolder,
  describeHolders,
  type HolderIndex,
  isHeld,
} from "../../engine/holders.ts";
import { asLostService, type Orphan } from "../../engine/ledger/orphans.ts";
import { labelOfRecord } from "../../engine/ledger/record.ts";
import type { Purge } from "../../operators/interface/adoption.ts";
import type { LostService } from "../../operators/interface/ledger.ts";
import { removalOf } from "../../operators/shared/naming.ts";

/** The same operator's other orphans that `isWanted` accepts. An unverified one counts only in its own namespace. */
export async function orphansWhere(
  index: HolderIndex,
  { record: own }: Orphan,
  isWanted: ((other: LostService) => boolean) | undefined,
): Promise<Orphan[]> {
  if (isWanted === undefined) return [];
  const found = await index.openRecords((record) => {
    const source = record.operator === own.operator && record.uid !== own.uid && index.sourceOf(record);
    const isInReach =
      record.object.namespace === own.object.namespace || !(record.unverified || own.unverified);
    return source ? isInReach && isWanted(asLostService(record, source)) : false;
  });
  return found.filter(({ presence }) => presence === "gone");
}

/** The labels of the bindings that only the platform knows of. Refuses while a live object holds any binding. */
export async function unannouncedBindings(
  index: HolderIndex,
  { record, source }: Orphan,
  { bindings = [] }: Purge,
): Promise<string[]> {
  const kind = source?.operator.kinds.find(({ role }) => role === "binding");
  if (source === undefined || kind === undefined) return [];
  const labels: string[] = [];
  for (const { id, label } of bindings) {
    const service = { operator: source.operator, kind, id };
    const { objects, orphans } = await index.holdersOf(service, [record.object.namespace]);
    const [user] = objects;
    if (user) {
      throw new Failure(
        `${labelOfRecord(record)} is not purged, because ${describeHolder(user)} still uses it`,
        {
          advice: [
            {
              say: "If nothing needs those credentials, abandon it, and the purge revokes them:",
              run: svcat(...removalOf(user), "--abandon"),
            },
          ],
        },
      );
    }
    if (orphans.length === 0) labels.push(label);
  }
  return labels;
}

/** Refuses while a live object, or a record that has to be named, holds a service that would go with this one. */
export function requireVacant(
  { record, source }: Orphan,
  { occupants = [] }: Purge,
  takenAlong: Orphan[],
  named: Orphan[],
): void {
  const live = source ? occupants.map((subject) => ({ ...subject, operator: source.operator })) : [];
  const isNamed = ({ record: { uid } }: Orphan): boolean => named.some((one) => one.record.uid === uid);
  const holders = activeHolders({
    objects: live,
    orphans: takenAlong.filter(
      (other) => other.record.move || (other.record.action === "retained" && !isNamed(other)),
    ),
    unchecked: [],
  });
  if (!isHeld(holders)) return;
  throw new Failure(
    `${labelOfRecord(record)} is not purged, because it contains ${describeHolders(holders)}`,
    {
      advice: [{ say: "Deprovision or purge what it contains first, if nothing needs that." }],
    },
  );
}
