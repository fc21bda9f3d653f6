// A new object under an orphan's name, or with another holder's ID.

import { type Advice, inNamespace, svcat } from "../base/advice.ts";
import { Failure } from "../base/errors.ts";
import { type KubeObject, nameOf, namespaceOf, refOf, uidOf } from "../k8s/objects.ts";
import { visible } from "../operators/interface/reader.ts";
import { isUnsupported } from "../operators/interface/unsupported.ts";
import type { Resource } from "../operators/operator.ts";
import { heldByAnother } from "../operators/shared/held-by-another.ts";
import { labelFor } from "../operators/shared/naming.ts";
import {
  describeHolder,
  describeHolders,
  distinctServices,
  type HolderIndex,
  isOrphan,
  isSameService,
  primaryOrphanOf,
  serviceOf,
  warnOfUnchecked,
} from "./holders.ts";
import { argumentsForOrphan, nameOfOrphan } from "./ledger/orphan-names.ts";
import { asLostService, type Orphan } from "./ledger/orphans.ts";
import { labelOfRecord } from "./ledger/record.ts";
import type { Session } from "./session.ts";

export interface Namesake {
  orphan: Orphan;
  /** A fragment in lower case, to follow the object's name. */
  summary: string;
  /** While no object has the name. */
  adviceIfFree: Advice[];
  /** Once the new object exists. */
  advice: Advice[];
}

/** The orphans that had this object's or draft's name, and are other services that no object holds. */
export async function findNamesakes(index: HolderIndex, resource: Resource): Promise<Namesake[]> {
  const { kind, object } = resource;
  const open = (await index.recordsNamed(refOf(kind, object))).filter(
    (record) => !record.closed && record.uid !== uidOf(object) && index.sourceOf(record)?.kind === kind,
  );
  const named = (await index.withPresence(open)).filter(
    (one) => isOrphan(one) && !isSameService(one, resource),
  );
  const namesakes: Namesake[] = [];
  for (const orphan of distinctServices(named.reverse(), (one) => one)) {
    if ((await index.othersOf(orphan)).objects.length > 0) continue;
    const { record } = orphan;
    const words = await argumentsForOrphan(index, orphan);
    const see: Advice = { say: "See the orphan:", run: svcat("describe", "orphan", ...words) };
    const canAdopt = canBeAdopted(orphan);
    const beside: Advice = {
      say: "To get the old service back beside the new one:",
      run: svcat("adopt", ...words, "--name", `${record.object.name}-old`),
    };
    const what = resource.kind.role === "binding" ? "credentials may still work" : "data is not in this one";
    namesakes.push({
      orphan,
      summary: `it has the name of an orphan, ${record.action} at ${record.at} by ${record.by}, whose ${what}`,
      adviceIfFree: canAdopt ? [await adoptInstead(index, orphan, resource)] : [see],
      // An operator that finds services by name adopts them under no other.
      advice: canAdopt && resource.operator.holding.collision === undefined ? [beside, see] : [see],
    });
  }
  return namesakes;
}

export function canBeAdopted({ source }: Orphan): boolean {
  if (source === undefined || isUnsupported(source.operator.adoption)) return false;
  return source.operator.adoption.roles.includes(source.kind.role);
}

/** What `adopt` needs to bring the orphan back where it was. Undefined while it cannot have the name that it needs. */
export async function adoptionArguments(index: HolderIndex, orphan: Orphan): Promise<string[] | undefined> {
  const { source, record } = orphan;
  const words = await argumentsForOrphan(index, orphan);
  if (source === undefined || !visible(await index.reader.find(asLostService(record, source).ref)))
    return words;
  return source.operator.holding.collision ? undefined : [...words, "--name", `${record.object.name}-old`];
}

async function adoptInstead(index: HolderIndex, orphan: Orphan, { object }: Resource): Promise<Advice> {
  const { namespace: home, name } = orphan.record.object;
  const isFree = orphan.source?.operator.holding.collision === undefined;
  const here = isFree ? namespaceOf(object) : home;
  return {
    say: "To take the orphan back instead:",
    run: svcat(
      "adopt",
      await nameOfOrphan(index, orphan),
      ...(home !== undefined && home !== here ? ["--from-namespace", home] : []),
      ...(isFree && name !== nameOf(object) ? ["--name", nameOf(object)] : []),
      ...inNamespace(here),
    ),
  };
}

/** Refuses a draft that would take over what another holds, or could never work. `instance` is a binding's. */
export async function requireUnclaimed(
  session: Session,
  index: HolderIndex,
  draft: Resource,
  instance?: KubeObject,
): Promise<void> {
  await requireFreeId(session, index, draft);
  await requireNoCollision(session, index, draft, instance);
}

async function requireFreeId({ reporter }: Session, index: HolderIndex, draft: Resource): Promise<void> {
  const { holding } = draft.operator;
  const others = await index.othersOf(draft);
  const label = labelFor(draft);
  const [object] = others.objects;
  const orphan = primaryOrphanOf(others.orphans.filter(isOrphan));
  if (object && !holding.isShareable) {
    const { reason, advice } = heldByAnother(object, serviceOf(draft)?.id, holding);
    throw new Failure(reason, { advice });
  }
  if (object) {
    reporter.warn(
      `${label} is the same ${draft.kind.noun} as ${describeHolders({ ...others, orphans: [] })}: they share its data`,
    );
  } else if (orphan && canBeAdopted(orphan)) {
    throw new Failure(`${label} would take over the service of ${describeHolder(orphan)}`, {
      advice: [await adoptInstead(index, orphan, draft)],
    });
  } else if (orphan) {
    reporter.warn(`${label} has the ID of ${describeHolder(orphan)}: deleting it revokes those credentials`);
  }
  warnOfUnchecked(reporter, others);
}

async function requireNoCollision(
  { reporter }: Session,
  index: HolderIndex,
  draft: Resource,
  instance: KubeObject | undefined,
): Promise<void> {
  const { holding, title } = draft.operator;
  if (holding.collision === undefined) return;
  const { records, unread } = await index.scan();
  const collisionWith = ({ record }: Pick<Orphan, "record">) => {
    const lost = asLostService(record, draft);
    // What never got an ID may not exist, and then nothing is in the way.
    return holding.idOf(lost) === undefined ? undefined : holding.collision?.(draft, lost, instance);
  };
  const colliding = records.filter(
    (record) => !record.closed && index.sourceOf(record)?.kind === draft.kind && collisionWith({ record }),
  );
  const orphan = primaryOrphanOf((await index.withPresence(colliding)).filter(isOrphan));
  if (orphan === undefined) {
    warnOfUnchecked(reporter, { unchecked: unread });
    return;
  }
  const outcome =
    collisionWith(orphan) === "takes-over"
      ? `${title} would take over the old ${draft.kind.role === "binding" ? "credentials" : "service"}, and create nothing`
      : "that name is still taken on the platform, so it would never be created";
  throw new Failure(`${labelFor(draft)} has the name of ${describeHolder(orphan)}: ${outcome}`, {
    advice: [
      await adoptInstead(index, orphan, draft),
      {
        say: `Or choose another name. If ${labelOfRecord(orphan.record)} is gone from the platform, close its record:`,
        run: svcat("forget", "orphan", ...(await argumentsForOrphan(index, orphan))),
      },
    ],
  });
}
