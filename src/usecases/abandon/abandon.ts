import { type ErrorListener, tryOrReport } from "../../base/bulk.ts";
import type { DryRun } from "../../base/dry-run.ts";
import { Failure } from "../../base/errors.ts";
import { count } from "../../base/words.ts";
import type { Change, Consequence } from "../../engine/consequences/consequence.ts";
import { forecastChanges } from "../../engine/consequences/forecast.ts";
import { defaultStuckAfter } from "../../engine/diagnose.ts";
import type { Role } from "../../operators/interface/kinds.ts";
import type { CachedReader } from "../../operators/interface/reader.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFrom } from "../../operators/shared/naming.ts";
import type { UseCaseContext } from "../context.ts";
import { consultLedger } from "../doctor/consult-ledger.ts";
import { type Finding, findingsOf } from "../doctor/findings.ts";
import { waitWithProgress } from "../wait/wait-with-progress.ts";
import { type AbandonResult, executeAbandon } from "./execute.ts";
import { type Candidate, planAbandon } from "./plan.ts";
import { preflight } from "./preflight.ts";

export interface AbandonRequest {
  /** For the ledger. */
  reason?: string;
  keepSecrets: boolean;
  dryRun?: DryRun;
  /** For objects that other controllers' finalizers still hold. */
  wait: boolean;
  timeout: number;
  /** Set when the objects are chosen for being stuck, and not by name. */
  stuck?: { olderThan: number; allNamespaces: boolean; selector?: string; broker?: string; role?: Role };
}

export interface AbandonPreview {
  candidates: Candidate[];
  /** Why they are stuck. */
  findings: Finding[];
  consequences: Consequence[];
}

export interface AbandonListener extends ErrorListener {
  /** Called before the question. */
  onPreview(preview: AbandonPreview): Promise<void>;
  onAbandoned(label: string, result: AbandonResult): void;
  /** After Ctrl-C too, when fewer than all may have been answered. */
  onAbandonEnd(counts: { total: number; answered: number; abandoned: number }): void;
}

const noOwnSecretCodes = ["secret-has-other-owner", "secret-missing"];

/** Drops the objects without telling their brokers, once the user has seen them and agreed. */
export async function abandon(
  context: UseCaseContext,
  resources: Resource[],
  request: AbandonRequest,
  listener: AbandonListener,
  reader: CachedReader = context.cachedReader(),
): Promise<void> {
  const { reporter, ui } = context;
  const { reason, keepSecrets, dryRun, timeout, stuck } = request;
  const { broker, olderThan: stuckAfter = defaultStuckAfter } = stuck ?? {};
  const planned = await planAbandon(context, resources, { reader, reason, broker, stuckAfter });
  if (broker !== undefined && planned.length < resources.length) {
    const others = count(resources.length - planned.length, "stuck object");
    reporter.notice(`Left alone, as not known to be of broker ${broker}: ${others}.`);
  }
  for (const { refusal } of planned) if (refusal) listener.onError(refusal);
  const possible = planned.filter((candidate) => !isRefused(candidate));

  const changes = possible.map(
    ({ resource, diagnosis }): Change => ({
      action: "abandon",
      resource,
      keepsSecret: keepSecrets || noOwnSecretCodes.includes(diagnosis.cause?.code ?? ""),
    }),
  );
  const forecast = await forecastChanges(context, changes, reader);
  for (const { error } of forecast.refusals) listener.onError(error);
  const allowed = new Set(forecast.allowed.map(({ resource }) => resource));
  const candidates = possible.filter(({ resource }) => allowed.has(resource));
  if (candidates.length === 0) return;

  if (dryRun !== "client") await preflight(context, [...allowed], { reader, keepSecrets });
  const diagnoses = candidates.map(({ diagnosis }) => diagnosis);
  const findings = await consultLedger(findingsOf(diagnoses, stuckAfter), forecast.holders);
  await listener.onPreview({ candidates, findings, consequences: forecast.consequences });
  if (!dryRun) {
    const total = String(candidates.length);
    if (stuck)
      await ui.confirm(`Are you sure? Type the number of objects, ${total}, to abandon them:`, total);
    else await ui.confirm("Are you sure?");
  }

  const held = await executeWithProgress(context, candidates, request, listener, reader);
  if (request.wait)
    await tryOrReport(listener, () => waitWithProgress(context, held, "deleted", { timeout }));
}

/** What depends on a refused object stays too: abandoning it could set off the deletion that was refused. */
function isRefused({ refusal, parent }: Candidate): boolean {
  return refusal !== undefined || (parent !== undefined && isRefused(parent));
}

/** Returns the objects that other controllers' finalizers still hold. */
async function executeWithProgress(
  context: UseCaseContext,
  candidates: Candidate[],
  { dryRun, keepSecrets, stuck }: AbandonRequest,
  listener: AbandonListener,
  reader: CachedReader,
): Promise<Resource[]> {
  const total = candidates.length;
  const progress =
    stuck && !dryRun ? await context.ui.progress(`Abandoning ${count(total, "object")}`) : undefined;
  // In a pipe every update is a line, so there are about ten.
  const stride = Math.ceil(total / 10);
  const labelOf = ({ resource }: Candidate): string =>
    labelFrom(stuck?.allNamespaces ? undefined : context.cluster.namespace, resource);
  const held: Resource[] = [];
  let answered = 0;
  let abandoned = 0;
  try {
    await executeAbandon(context, candidates, {
      reader,
      dryRun,
      keepSecrets,
      labelOf,
      onOutcome(candidate, outcome) {
        if ("error" in outcome) {
          listener.onError(notAbandoned(labelOf(candidate), outcome.error));
        } else {
          if (outcome.value.remains && !dryRun) held.push(outcome.value.remains);
          if (outcome.value.record) abandoned++;
          listener.onAbandoned(labelOf(candidate), outcome.value);
        }
        if (++answered % stride === 0 && total > 10) progress?.update(`Abandoning: ${answered} of ${total}`);
      },
    });
  } finally {
    progress?.stop();
    listener.onAbandonEnd({ total, answered, abandoned });
  }
  return held;
}

function notAbandoned(label: string, error: unknown): unknown {
  if (!(error instanceof Failure)) return error;
  const { message, details, advice } = error;
  return new Failure(`${label} was not abandoned: ${message}`, { details, advice, cause: error });
}
