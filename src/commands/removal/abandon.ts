import { svcat } from "../../base/advice.ts";
import { dryRunSuffix } from "../../base/dry-run.ts";
import { formatDuration } from "../../base/duration.ts";
import { Failure } from "../../base/errors.ts";
import { count, listOf } from "../../base/words.ts";
import { createCachedReader } from "../../engine/cached-reader.ts";
import type { Change } from "../../engine/consequences/consequence.ts";
import { forecastChanges } from "../../engine/consequences/forecast.ts";
import { defaultStuckAfter } from "../../engine/diagnose.ts";
import { idsOf } from "../../engine/ledger/record.ts";
import type { ServiceKind } from "../../operators/interface/kinds.ts";
import { foreignFinalizers } from "../../operators/interface/kinds.ts";
import type { CachedReader } from "../../operators/interface/reader.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFrom, labelsFor } from "../../operators/shared/naming.ts";
import { type AbandonResult, executeAbandon } from "../../usecases/abandon/execute.ts";
import { type Candidate, planAbandon } from "../../usecases/abandon/plan.ts";
import { preflight } from "../../usecases/abandon/preflight.ts";
import { findTerminating } from "../../usecases/abandon/stuck.ts";
import type { Context } from "../cli/context.ts";
import type { RemovalFlags } from "../flags/removal.ts";
import { chosenOperators } from "../flags/targets.ts";
import { confirm, confirmByTyping } from "../shared/confirm.ts";
import { ledgerFor } from "../shared/ledger.ts";
import { awaitAll } from "../shared/waiting.ts";
import { showPreview } from "./preview.ts";
import type { ErrorCollector } from "./tally.ts";

/** Up to so many classes or plans are read one by one, which is quicker than listing them with their schemas. */
const singleReads = 256;

const hasNoOwnSecret = ["secret-has-other-owner", "secret-missing"];

export async function abandonStuck(
  context: Context,
  accepts: (kind: ServiceKind) => boolean,
  flags: RemovalFlags,
  errors: ErrorCollector,
): Promise<void> {
  const { io } = context;
  const session = await context.session();
  const namespace = flags.allNamespaces ? undefined : session.cluster.namespace;
  const { olderThan = defaultStuckAfter, selector: labelSelector } = flags;
  const { stuck, young, heldByOthers } = await findTerminating(session, chosenOperators(context), {
    namespace,
    labelSelector,
    olderThan,
    accepts,
  });
  if (young.length > 0)
    io.notice(
      `Left to run, as terminating for less than --older-than ${formatDuration(olderThan)}: ${labelsFor(young)}.`,
    );
  if (heldByOthers.length > 0) {
    const holders = [...new Set(heldByOthers.flatMap(foreignFinalizers))];
    io.warn(
      `only other controllers' finalizers (${listOf(holders)}) hold ${labelsFor(heldByOthers)}, and those are never touched`,
    );
  }
  await abandon(context, stuck, flags, errors, createCachedReader(session, { namespace, singleReads }));
}

export async function abandon(
  context: Context,
  resources: Resource[],
  flags: RemovalFlags,
  errors: ErrorCollector,
  shared?: CachedReader,
): Promise<void> {
  const session = await context.session();
  const reader = shared ?? createCachedReader(session);
  const ledger = await ledgerFor(context);
  const { reason, broker, olderThan: stuckAfter, dryRun } = flags;
  const planned = await planAbandon(session, ledger, resources, { reader, reason, broker, stuckAfter });
  if (broker !== undefined && planned.length < resources.length) {
    const others = count(resources.length - planned.length, "stuck object");
    context.io.notice(`Left alone, as not known to be of broker ${broker}: ${others}.`);
  }
  const keepSecrets = flags.keepSecret === true;
  const possible = withoutRefused(planned, errors);
  const changes = possible.map(
    ({ resource, diagnosis }): Change => ({
      action: "abandon",
      resource,
      keepsSecret: keepSecrets || hasNoOwnSecret.includes(diagnosis.cause?.code ?? ""),
    }),
  );
  const { allowed, consequences, refusals, holders } = await forecastChanges(
    session,
    ledger,
    changes,
    reader,
  );
  for (const { error } of refusals) errors.fail(error);
  const chosen = new Set(allowed.map(({ resource }) => resource));
  const candidates = possible.filter(({ resource }) => chosen.has(resource));
  if (candidates.length === 0) {
    if (flags.stuck && resources.length === 0) context.io.notice("Nothing is stuck that could be abandoned.");
    return;
  }

  if (dryRun !== "client") await preflight(session, [...chosen], { reader, keepSecrets });
  await showPreview(context.io, session.cluster, candidates, consequences, holders, stuckAfter);
  if (!dryRun) await askToAbandon(context, candidates.length, flags);

  const report = await startReport(context, candidates.length, flags);
  const held: Resource[] = [];
  const labelOf = ({ resource }: Candidate): string =>
    labelFrom(flags.allNamespaces ? undefined : session.cluster.namespace, resource);
  try {
    await executeAbandon(session, ledger, candidates, {
      reader,
      dryRun,
      keepSecrets,
      labelOf,
      onOutcome(candidate, outcome) {
        const label = labelOf(candidate);
        if ("error" in outcome) errors.fail(naming(label, outcome.error));
        else if (outcome.value.remains && !dryRun) held.push(outcome.value.remains);
        report.add(label, "value" in outcome ? outcome.value : undefined);
      },
    });
  } finally {
    report.end();
  }
  if (flags.wait)
    await errors.try(() => awaitAll(context, held, "deleted", flags.timeout, { outcome: () => undefined }));
}

/** What depends on a refused object stays too: letting it go could set off the deletion that was refused. */
function withoutRefused(planned: Candidate[], errors: ErrorCollector): Candidate[] {
  const isRefused = ({ refusal, parent }: Candidate): boolean =>
    refusal !== undefined || (parent !== undefined && isRefused(parent));
  for (const { refusal } of planned) if (refusal) errors.fail(refusal);
  return planned.filter((candidate) => !isRefused(candidate));
}

function askToAbandon(context: Context, amount: number, { yes, stuck }: RemovalFlags): Promise<void> {
  if (!stuck) return confirm(context, { yes, question: "Are you sure?" });
  const question = `Are you sure? Type the number of objects, ${amount}, to abandon them:`;
  return confirmByTyping(context, { yes, question, expected: String(amount) });
}

function naming(label: string, error: unknown): unknown {
  if (!(error instanceof Failure)) return error;
  return new Failure(`${label} was not abandoned: ${error.message}`, {
    details: error.details,
    advice: error.advice,
    cause: error,
  });
}

interface Report {
  /** Undefined for a failure, which has been shown already. */
  add(label: string, released: AbandonResult | undefined): void;
  end(): void;
}

async function startReport({ io }: Context, total: number, { dryRun, stuck }: RemovalFlags): Promise<Report> {
  const progress = stuck && !dryRun ? await io.progress(`Abandoning ${count(total, "object")}`) : undefined;
  // In a pipe every update is a line, so there are about ten.
  const stride = Math.ceil(total / 10);
  let seen = 0;
  let abandoned = 0;
  return {
    add(label, released) {
      if (released)
        io.print(dryRun ? `${label} abandoned${dryRunSuffix(dryRun)}` : outcomeOf(label, released));
      if (released?.record) abandoned++;
      if (++seen % stride === 0 && total > 10) progress?.update(`Abandoning: ${seen} of ${total}`);
    },
    end() {
      progress?.stop();
      if (dryRun || abandoned === 0) return;
      const atLeast = seen < total ? "at least " : "";
      const extent = total > 1 ? `Abandoned ${atLeast}${abandoned} of ${count(total, "object")}. ` : "";
      io.advise([
        { say: `${extent}The ledger lists what may still cost money:`, run: svcat("get", "orphans", "-A") },
      ]);
    },
  };
}

function outcomeOf(label: string, { record, remains, keptSecret }: AbandonResult): string {
  const holders =
    remains && `still held by another controller's finalizer: ${listOf(foreignFinalizers(remains))}`;
  if (record === undefined) return `${label} needed no abandoning; it is ${holders ?? "gone already"}`;
  const notes = [
    holders && `it is ${holders}`,
    keptSecret && `its Secret "${keptSecret}" is kept`,
    idsOf(record),
  ];
  return [`${label} abandoned`, ...notes.filter(Boolean)].join("; ");
}
