import { svcat } from "../../base/advice.ts";
import { second } from "../../base/duration.ts";
import { Failure, Interrupted, messageOf } from "../../base/errors.ts";
import { attempt, inParallel } from "../../base/in-parallel.ts";
import { isRetained } from "../../engine/delete.ts";
import {
  describeHolder,
  describeHolders,
  type HolderIndex,
  hasSameName,
  holderCheck,
  isOrphan,
  type ServiceRef,
  serviceOf,
  warnOfUnchecked,
} from "../../engine/holders.ts";
import { argumentsForOrphan } from "../../engine/ledger/orphan-names.ts";
import type { Orphan } from "../../engine/ledger/orphans.ts";
import { requireTrusted } from "../../engine/ledger/trust.ts";
import { type RunOptions, runSteps } from "../../engine/run-steps.ts";
import type { Session } from "../../engine/session.ts";
import { manifestOf, refOf, uidOf } from "../../k8s/objects.ts";
import type { AdoptionRequest } from "../../operators/interface/adoption.ts";
import type { Procedure, Write } from "../../operators/interface/steps.ts";
import { supported } from "../../operators/interface/unsupported.ts";
import type { Resource } from "../../operators/operator.ts";
import { heldByAnother } from "../../operators/shared/held-by-another.ts";
import { warnOfWithheld } from "../../operators/shared/parameters/inline-secrets.ts";
import { confirmConsequences } from "../confirm-consequences.ts";
import type { UseCaseContext } from "../context.ts";
import { readLedger } from "../find-orphan.ts";
import { withProgress } from "../progress.ts";
import { recordRetention } from "../retention/set-deletion-policy.ts";
import { type Adoptee, type AdopteeQuery, findAdoptee } from "./adoptee.ts";
import { adoptedPart, partsToAdopt } from "./parts.ts";

export type AdoptRequest = AdopteeQuery & Pick<RunOptions, "dryRun" | "timeout">;

export interface Adopted {
  /** In a dry run, this may be the object that would be created. */
  resource: Resource;
  written: Write[];
  /** The records that the adoption closes. */
  closed: Orphan[];
  /** What was adopted beneath a composite. Empty in a dry run. */
  parts: Resource[];
}

const undoTimeout = 30 * second;

/** The old records are closed last, so that the orphan stays listed if the adoption fails or is killed. */
export async function adopt(
  context: UseCaseContext,
  { dryRun, timeout, ...query }: AdoptRequest,
): Promise<Adopted> {
  const index = readLedger(context);
  const adopted = await takeOver(context, index, await findAdoptee(context, index, query), {
    dryRun,
    timeout,
  });
  for (const { record } of dryRun ? [] : adopted.closed) {
    if (record.uid !== uidOf(adopted.resource.object)) await context.ledger.close(record.uid, "adopted");
  }
  return adopted;
}

/** All of an adoption but the closing of the old records. */
export async function takeOver(
  context: UseCaseContext,
  index: HolderIndex,
  adoptee: Adoptee,
  { dryRun, timeout }: Pick<RunOptions, "dryRun" | "timeout">,
): Promise<Adopted> {
  const { operator, request } = adoptee;
  const { ref, lost, externalId } = request;
  const adoption = supported(operator.adoption);
  if (adoptee.orphan) await requireTrusted(context, index, adoptee.orphan);
  const id = lost ? operator.holding.idOf(lost) : externalId;
  const service = id === undefined ? undefined : { operator, kind: ref.kind, id };
  const closed = await requireAdoptable(context, index, adoptee, service);
  const parts = await partsToAdopt(index, adoptee);
  for (const part of parts) {
    await requireTrusted(context, index, part.orphan);
    closed.push(...(await requireAdoptable(context, index, part, serviceOf(part.orphan))));
  }
  const checkHolders = holderCheck(context, service, [lost?.ref.namespace]);
  const formerUids = closed.map(({ record }) => record.uid);
  const isDryRun = dryRun !== undefined;
  const procedure = await adoption.prepare(
    { ...request, formerUids, isDryRun, parts: parts.map((part) => part.request) },
    context,
    checkHolders,
  );
  if (lost) warnOfWithheld(lost.manifest, context.reporter);
  const warnings = (procedure.warnings ?? []).map((message) => ({ level: "ask", message }) as const);
  await confirmConsequences(context, warnings, dryRun);
  const { object, written } = await withProgress(context, `${ref.kind.noun}/${ref.name}`, ({ onStep }) =>
    runSteps(context, { ref }, procedure, { dryRun, timeout, onStep }),
  ).catch(async (error) => {
    if (procedure.undo && !dryRun && !(error instanceof Interrupted))
      await undo(context, ref, procedure.undo);
    throw error;
  });
  const drafted = written.find((write) => write.action === "create" && write.kind === ref.kind);
  const planned = drafted?.action === "create" ? drafted.object : manifestOf(ref.kind, ref, {});
  const resource = { operator, kind: ref.kind, object: object ?? planned };
  if (dryRun) return { resource, written, closed, parts: [] };
  const adoptedParts = await inParallel(parts, (part) => adoptedPart(context, part));
  for (const each of [...adoptedParts, resource].filter(isRetained)) await recordRetention(context, each);
  return { resource, written, closed, parts: adoptedParts };
}

/** A failure here must not hide the one that led to it. */
async function undo(session: Session, ref: AdoptionRequest["ref"], procedure: Procedure): Promise<void> {
  const label = `${ref.kind.noun}/${ref.name}`;
  const outcome = await attempt(() => runSteps(session, { ref }, procedure, { timeout: undoTimeout }));
  if ("error" in outcome)
    session.reporter.warn(`the unfinished ${label} may be left: ${messageOf(outcome.error)}`);
  else if (outcome.value.written.length > 0)
    session.reporter.notice(`The unfinished ${label} was taken away again. The orphan stays listed.`);
}

/** Refuses to take a service from another holder, and returns the records that are closed by taking it. */
async function requireAdoptable(
  { reporter }: Session,
  index: HolderIndex,
  { operator, request: { ref }, orphan }: Adoptee,
  service: ServiceRef | undefined,
): Promise<Orphan[]> {
  const own = orphan && orphan.presence !== "present" ? [orphan] : [];
  if (service === undefined) return own;
  const others = await (own[0] ? index.othersOf(own[0]) : index.holdersOf(service, [ref.namespace]));
  warnOfUnchecked(reporter, others);

  const otherObjects = others.objects.filter(({ kind, object }) => !hasSameName(refOf(kind, object), ref));
  const [holder] = otherObjects;
  if (holder && operator.holding.isShareable) {
    reporter.warn(
      `it is also held by ${describeHolders({ objects: otherObjects, orphans: [] })}: they share its data`,
    );
  } else if (holder && otherObjects.length === others.objects.length) {
    // With an object of our own there, the operator's steps refuse, and take that object away first.
    const { reason, advice } = heldByAnother(holder, service.id, operator.holding);
    throw new Failure(reason, { advice });
  }

  const ours = [ref, ...own.map(({ record }) => record.object)];
  const retained = others.orphans.find(
    (other) =>
      isOrphan(other) &&
      other.record.action === "retained" &&
      !ours.some((one) => hasSameName(one, other.record.object)),
  );
  if (retained && !operator.holding.isShareable) {
    throw new Failure(`the service is not adopted, because ${describeHolder(retained)} holds it too`, {
      advice: [
        {
          say: "If that one no longer needs it, close its record, and run this again:",
          run: svcat("forget", "orphan", ...(await argumentsForOrphan(index, retained))),
        },
      ],
    });
  }
  return [...own, ...others.orphans.filter((other) => other !== retained && other.presence !== "present")];
}
