import { type Advice, inNamespace, svcat } from "../../base/advice.ts";
import { messageOf } from "../../base/errors.ts";
import { attempt } from "../../base/in-parallel.ts";
import { type HolderIndex, hasSameName, isOrphan, isSameHolder, serviceOf } from "../../engine/holders.ts";
import { type OrphanedService, orphanedService } from "../../engine/ledger/orphan-names.ts";
import { queryFor } from "../../engine/ledger/orphan-query.ts";
import type { Orphan } from "../../engine/ledger/orphans.ts";
import { adoptionArguments, canBeAdopted } from "../../engine/namesakes.ts";
import { runSteps } from "../../engine/run-steps.ts";
import type { Existence } from "../../operators/interface/ledger.ts";
import { isUnsupported } from "../../operators/interface/unsupported.ts";
import type { Resource } from "../../operators/operator.ts";
import type { UseCaseContext } from "../context.ts";
import { readLedger, requireOrphan } from "../find-orphan.ts";

export interface OrphanDescription {
  orphan: OrphanedService;
  /** What its platform says of it. Undefined where the operator has no way to ask. */
  existence?: Existence;
  /** Whoever else holds its service. */
  claims: (Resource | Orphan)[];
  nextSteps: Advice[];
  /** Its bindings come first, as a broker may refuse to delete an instance that still has some. */
  toDeleteByHand: Orphan[];
}

export async function describeOrphan(
  context: UseCaseContext,
  name: string,
  { probe }: { probe: boolean },
): Promise<OrphanDescription> {
  const index = readLedger(context);
  const orphan = await orphanedService(index, await requireOrphan(context, index, name));
  const { objects, orphans } = orphan.others;
  const claims = [...objects, ...orphans.filter((other) => !isSameHolder(orphan, other))];
  const isShared = claims.length > 0;
  const service = serviceOf(orphan);
  const bindings = (service ? await index.bindingsOf(service) : []).filter(isOrphan);
  const existence = await existenceOf(context, index, orphan, probe);
  const toDeleteByHand = isShared || existence?.state === "gone" ? [] : [...bindings, orphan];
  const steps = await nextSteps(index, orphan, isShared, existence);
  return { orphan, existence, claims, nextSteps: steps, toDeleteByHand };
}

/** The record is still of use when its platform cannot be asked. */
async function existenceOf(
  context: UseCaseContext,
  index: HolderIndex,
  orphan: Orphan,
  mayProbe: boolean,
): Promise<Existence | undefined> {
  const findService = orphan.source?.operator.findService;
  if (findService === undefined) return undefined;
  const outcome = await attempt(async () => {
    const found = await findService(await queryFor(index, orphan), context);
    if (!mayProbe || found.state !== "unknown" || found.probe === undefined) return found;
    await runSteps(context, { ref: found.probe.ref }, found.probe.procedure);
    return found.probe.answer();
  });
  return "value" in outcome ? outcome.value : { state: "unknown", why: messageOf(outcome.error) };
}

async function nextSteps(
  index: HolderIndex,
  orphan: OrphanedService,
  isShared: boolean,
  existence: Existence | undefined,
): Promise<Advice[]> {
  const { record, source, others, presence } = orphan;
  const named = [orphan.name, ...inNamespace(record.object.namespace)];
  const isRetainedElsewhere = others.orphans.some(
    ({ record: other }) => other.action === "retained" && !hasSameName(other.object, record.object),
  );
  const adoption =
    canBeAdopted(orphan) && existence?.state !== "gone" && others.objects.length === 0 && !isRetainedElsewhere
      ? await adoptionArguments(index, orphan)
      : undefined;
  const canPurge =
    source !== undefined &&
    (existence?.state === "exists" || (source.kind.role === "instance" && existence?.state !== "gone")) &&
    !isUnsupported(source.operator.adoption) &&
    presence === "gone" &&
    !isShared &&
    (others.unchecked.length === 0 || record.action !== "retained");
  const steps: [string, string[] | false | undefined][] = [
    [
      "To have the operator find out whether it exists, through a short-lived object:",
      existence?.state === "unknown" && existence.probe && ["describe", "orphan", ...named, "--probe"],
    ],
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
