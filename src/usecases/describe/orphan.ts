import { type CommandLine, inNamespace, svcat } from "../../base/advice.ts";
import { type HolderIndex, hasSameName, isOrphan, isSameHolder, serviceOf } from "../../engine/holders.ts";
import { type OrphanedService, orphanedService } from "../../engine/ledger/orphan-names.ts";
import type { Orphan } from "../../engine/ledger/orphans.ts";
import { adoptionArguments, canBeAdopted } from "../../engine/namesakes.ts";
import { isUnsupported } from "../../operators/interface/unsupported.ts";
import type { Resource } from "../../operators/operator.ts";
import type { UseCaseContext } from "../context.ts";
import { readLedger, requireOrphan } from "../find-orphan.ts";

export interface OrphanDescription {
  orphan: OrphanedService;
  /** Whoever else holds its service. */
  claims: (Resource | Orphan)[];
  nextSteps: { say: string; run: CommandLine }[];
  /** Its bindings come first, as a broker may refuse to delete an instance that still has some. */
  toDeleteByHand: Orphan[];
}

export async function describeOrphan(context: UseCaseContext, name: string): Promise<OrphanDescription> {
  const index = readLedger(context);
  const orphan = await orphanedService(index, await requireOrphan(context, index, name));
  const { objects, orphans } = orphan.others;
  const claims = [...objects, ...orphans.filter((other) => !isSameHolder(orphan, other))];
  const isShared = claims.length > 0;
  const service = serviceOf(orphan);
  const bindings = (service ? await index.bindingsOf(service) : []).filter(isOrphan);
  const toDeleteByHand = isShared ? [] : [...bindings, orphan];
  return { orphan, claims, nextSteps: await nextSteps(index, orphan, isShared), toDeleteByHand };
}

async function nextSteps(
  index: HolderIndex,
  orphan: OrphanedService,
  isShared: boolean,
): Promise<OrphanDescription["nextSteps"]> {
  const { record, source, others, presence } = orphan;
  const named = [orphan.name, ...inNamespace(record.object.namespace)];
  const isRetainedElsewhere = others.orphans.some(
    ({ record: other }) => other.action === "retained" && !hasSameName(other.object, record.object),
  );
  const adoption =
    canBeAdopted(orphan) && others.objects.length === 0 && !isRetainedElsewhere
      ? await adoptionArguments(index, orphan)
      : undefined;
  const canPurge =
    source?.kind.role === "instance" &&
    !isUnsupported(source.operator.adoption) &&
    !isUnsupported(source.operator.adoption.purge) &&
    presence === "gone" &&
    !isShared &&
    (others.unchecked.length === 0 || record.action !== "retained");
  const steps: [string, string[] | false | undefined][] = [
    ["To take it back:", adoption && ["adopt", ...adoption]],
    ["To have the broker delete it:", canPurge && ["purge", "orphan", ...named]],
    [
      isShared
        ? "To close this record, and leave the service to them:"
        : "To close the record once it is dealt with:",
      ["forget", "orphan", ...named],
    ],
  ];
  return steps.flatMap(([say, words]) => (words ? [{ say, run: svcat(...words) }] : []));
}
