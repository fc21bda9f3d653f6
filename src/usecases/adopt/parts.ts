// A composite is adopted with the orphans that were beneath it.

import { Failure } from "../../base/errors.ts";
import { type HolderIndex, isSameService } from "../../engine/holders.ts";
import { asLostService, requireLostService } from "../../engine/ledger/orphans.ts";
import type { Session } from "../../engine/session.ts";
import { supported } from "../../operators/interface/unsupported.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFor } from "../../operators/shared/naming.ts";
import type { Adoptee } from "./adoptee.ts";

export type Part = Required<Adoptee> & { request: Required<Pick<Adoptee["request"], "lost">> };

/** At any depth, each before its owner. They move with it to another namespace. */
export async function partsToAdopt(
  index: HolderIndex,
  whole: Adoptee,
  above: string[] = [],
): Promise<Part[]> {
  const { operator, request } = whole;
  const { isPartOf } = supported(operator.adoption);
  const composite = request.lost;
  if (!isPartOf || !composite?.ref.kind.isComposite) return [];
  const path = [...above, composite.uid];
  const orphans = await index.openRecords((record) => {
    const source = index.sourceOf(record);
    return (
      source?.operator === operator &&
      !path.includes(record.uid) &&
      isPartOf(asLostService(record, source), composite)
    );
  });
  const parts: Part[] = [];
  for (const orphan of orphans.filter(({ presence }) => presence !== "present")) {
    const { lost } = requireLostService(orphan);
    const movesAlong = lost.ref.kind.namespaced && lost.ref.namespace === composite.ref.namespace;
    const ref = movesAlong ? { ...lost.ref, namespace: request.ref.namespace } : lost.ref;
    const part = { operator, orphan, request: { ref, lost } };
    parts.push(...(await partsToAdopt(index, part, path)), part);
  }
  return parts;
}

/** The part as its composite has left it, which may have changed its policy, or even its service. */
export async function adoptedPart(
  { cluster }: Session,
  { operator, orphan, request: { ref } }: Part,
): Promise<Resource> {
  const resource = {
    operator,
    kind: ref.kind,
    object: (await cluster.get(ref)) ?? { metadata: { name: ref.name } },
  };
  if (ref.kind.isComposite || isSameService(resource, orphan)) return resource;
  throw new Failure(
    `the composite is back, but its ${labelFor(resource)} no longer stands for the old service`,
    {
      details: ["It may have made a new, empty one. The old one's record stays open."],
      advice: [{ say: "See how its Composition names it." }],
    },
  );
}
