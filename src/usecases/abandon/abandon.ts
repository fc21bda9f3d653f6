import { tryOrReport } from "../../base/bulk.ts";
import { count } from "../../base/words.ts";
import type { Change, Consequence } from "../../engine/consequences/consequence.ts";
import { forecastChanges } from "../../engine/consequences/forecast.ts";
import { defaultStuckAfter } from "../../engine/diagnose.ts";
import type { CachedReader } from "../../operators/interface/reader.ts";
import type { Resource } from "../../operators/operator.ts";
import type { UseCaseContext } from "../context.ts";
import { consultLedger } from "../doctor/consult-ledger.ts";
import { type Finding, findingsOf } from "../doctor/findings.ts";
import { waitWithProgress } from "../wait/wait-with-progress.ts";
import { type ExecuteListener, type ExecuteRequest, executeAbandon } from "./execute.ts";
import { type Candidate, planAbandon } from "./plan.ts";
import { preflight } from "./preflight.ts";

export interface AbandonRequest extends ExecuteRequest {
  /** For the ledger. */
  reason?: string;
  /** For objects that other controllers' finalizers still hold. */
  wait: boolean;
  timeout: number;
}

export interface AbandonPreview {
  candidates: Candidate[];
  /** Why they are stuck. */
  findings: Finding[];
  consequences: Consequence[];
}

export interface AbandonListener extends ExecuteListener {
  /** Called before the question. */
  onPreview(preview: AbandonPreview): Promise<void>;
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

  const held = await executeAbandon(context, candidates, request, listener, reader);
  if (request.wait)
    await tryOrReport(listener, () => waitWithProgress(context, held, "deleted", { timeout }));
}

/** What depends on a refused object stays too: abandoning it could set off the deletion that was refused. */
function isRefused({ refusal, parent }: Candidate): boolean {
  return refusal !== undefined || (parent !== undefined && isRefused(parent));
}
