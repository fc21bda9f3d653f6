import { svcat } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import {
  describeHolder,
  describeHolders,
  describeUnchecked,
  type HolderIndex,
  hasSameName,
  isOrphan,
  type ServiceRef,
} from "../../engine/holders.ts";
import type { Ledger } from "../../engine/ledger/ledger.ts";
import { argumentsForOrphan } from "../../engine/ledger/orphan-names.ts";
import { asLostService, type Orphan } from "../../engine/ledger/orphans.ts";
import { labelOfRecord } from "../../engine/ledger/record.ts";
import { requireBelievable } from "../../engine/ledger/trust.ts";
import { rivalCheck } from "../../engine/rival-check.ts";
import { type RunOptions, runSteps } from "../../engine/run-steps.ts";
import { refOf, uidOf } from "../../k8s/objects.ts";
import { heldByAnother } from "../../operators/held.ts";
import type { AdoptionRequest, LostService } from "../../operators/keeping.ts";
import { type Operator, type Resource, supported } from "../../operators/operator.ts";
import { warnOfWithheld } from "../../operators/secret-parameters.ts";
import type { Session } from "../../operators/session.ts";
import type { Write } from "../../operators/steps.ts";
import { recordRetention } from "../retention/set-deletion-policy.ts";

export interface Adoptee {
  operator: Operator;
  request: AdoptionRequest;
  /** Undefined for a service that has no open record. */
  orphan: Orphan | undefined;
}

export interface Adopted {
  /** In a dry run, this may be the object that would be created. */
  resource: Resource;
  written: Write[];
  /** The records that the adoption closes. */
  settled: Orphan[];
}

export function lostServiceOf({ record, source }: Orphan): { operator: Operator; lost: LostService } {
  if (source === undefined) {
    throw new Failure(
      `${labelOfRecord(record)} belonged to the operator ${record.operator}, which is not known here`,
      {
        advice: [
          { say: "Upgrade kubectl svcat. See its record:", run: svcat("describe", "orphan", record.uid) },
        ],
      },
    );
  }
  return { operator: source.operator, lost: asLostService(record, source) };
}

/** Refuses to take a service from another holder, and returns the records that are settled by taking it. */
async function claim(
  { reporter }: Session,
  index: HolderIndex,
  { operator, request: { ref }, orphan }: Adoptee,
  service: ServiceRef | undefined,
): Promise<Orphan[]> {
  const own = orphan && orphan.presence !== "present" ? [orphan] : [];
  if (service === undefined) return own;
  const others = await (own[0] ? index.othersOf(own[0]) : index.holdersOf(service, [ref.namespace]));
  const doubt = describeUnchecked(others);
  if (doubt !== undefined) reporter.warn(doubt);

  const rivals = others.objects.filter(({ kind, object }) => !hasSameName(refOf(kind, object), ref));
  const [rival] = rivals;
  if (rival && operator.holding.isShareable) {
    reporter.warn(
      `it is also held by ${describeHolders({ objects: rivals, orphans: [] })}: they share its data`,
    );
  } else if (rival && rivals.length === others.objects.length) {
    // With an object of our own there, the operator's steps refuse, and take that object away first.
    const { reason, advice } = heldByAnother(rival, service.id, operator.holding);
    throw new Failure(reason, { advice });
  }

  const ours = [ref, ...own.map(({ record }) => record.object)];
  const keeper = others.orphans.find(
    (other) =>
      isOrphan(other) &&
      other.record.action === "retained" &&
      !ours.some((one) => hasSameName(one, other.record.object)),
  );
  if (keeper && !operator.holding.isShareable) {
    throw new Failure(`the service is not adopted, because ${describeHolder(keeper)} holds it too`, {
      advice: [
        {
          say: "If that one no longer needs it, close its record, and run this again:",
          run: svcat("forget", "orphan", ...(await argumentsForOrphan(index, keeper))),
        },
      ],
    });
  }
  return [...own, ...others.orphans.filter((other) => other !== keeper && other.presence !== "present")];
}

/** The old records are closed last, so that the orphan stays listed if the adoption fails or is killed. */
export async function adopt(
  session: Session,
  ledger: Ledger,
  index: HolderIndex,
  adoptee: Adoptee,
  options: Pick<RunOptions, "dryRun" | "timeout" | "onStep">,
): Promise<Adopted> {
  const { operator, request } = adoptee;
  const { ref, lost, externalId } = request;
  const adoption = supported(operator.adoption);
  if (adoptee.orphan) await requireBelievable(session, index, adoptee.orphan);
  const id = lost ? operator.holding.idOf(lost) : externalId;
  const service = id === undefined ? undefined : { operator, kind: ref.kind, id };
  const settled = await claim(session, index, adoptee, service);
  const checkRivals = rivalCheck(session, service, [lost?.ref.namespace]);
  const procedure = await adoption.prepare(request, session, checkRivals);
  if (lost) warnOfWithheld(lost.manifest, session.reporter);
  const { object, written } = await runSteps(session, { ref }, procedure, options);
  const drafted = written.find((write) => write.action === "create")?.object ?? {};
  const resource = { operator, kind: ref.kind, object: object ?? drafted };
  if (options.dryRun) return { resource, written, settled };
  if (operator.facts(resource).deletionPolicy === "retain") await recordRetention(session, ledger, resource);
  for (const { record } of settled) {
    if (record.uid !== uidOf(resource.object)) await ledger.close(record.uid, "adopted");
  }
  return { resource, written, settled };
}
