import { tryOrReport } from "../../base/bulk.ts";
import { count } from "../../base/words.ts";
import type { Change, Consequence } from "../../engine/consequences/consequence.ts";
import { type Forecast, forecastChanges } from "../../engine/consequences/forecast.ts";
import { defaultStuckAfter } from "../../engine/diagnose.ts";
import { withWhatGoesAlong } from "../../engine/relatives.ts";
import type { CachedReader } from "../../operators/interface/reader.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelsFor } from "../../operators/shared/naming.ts";
import type { UseCaseContext } from "../context.ts";
import { consultLedger } from "../doctor/consult-ledger.ts";
import { type Finding, findingsOf } from "../doctor/findings.ts";
import { waitWithProgress } from "../wait/wait-with-progress.ts";
import { type ExecuteListener, type ExecuteRequest, executeAbandon, labeller } from "./execute.ts";
import { type Candidate, planAbandon } from "./plan.ts";
import { checkAdmission, checkRights } from "./preflight.ts";
import { applyRefusals, type Refusals } from "./refusals.ts";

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
  named: Resource[],
  request: AbandonRequest,
  listener: AbandonListener,
  reader: CachedReader = context.cachedReader(),
): Promise<void> {
  const { reporter, ui } = context;
  const { reason, keepSecrets, dryRun, timeout, stuck } = request;
  const { broker, olderThan: stuckAfter = defaultStuckAfter } = stuck ?? {};
  const resources = await withWhatGoesAlong(named, reader);
  const planned = await planAbandon(context, resources, { reader, reason, broker, stuckAfter });
  if (broker !== undefined && planned.length < resources.length) {
    const others = count(resources.length - planned.length, "stuck object");
    reporter.notice(`Left alone, as not known to be of broker ${broker}: ${others}.`);
  }

  let candidates = planned;
  const refuse = (refusals: Refusals): void => {
    const { rest, errors } = applyRefusals(candidates, refusals, labeller(context, request));
    for (const error of errors) listener.onError(error);
    candidates = rest;
  };
  refuse(new Map(planned.flatMap(({ resource, refusal }) => (refusal ? [[resource, refusal]] : []))));
  if (dryRun !== "client") {
    const remaining = candidates.map(({ resource }) => resource);
    await checkRights(context, remaining, keepSecrets);
    refuse(await checkAdmission(context, candidates, reader));
  }
  const changeOf = ({ resource, diagnosis }: Candidate): Change => ({
    action: "abandon",
    resource,
    keepsSecret: keepSecrets || noOwnSecretCodes.includes(diagnosis.cause?.code ?? ""),
  });
  let forecast: Forecast;
  do {
    forecast = await forecastChanges(context, candidates.map(changeOf), reader);
    refuse(new Map(forecast.refusals.map(({ resource, error }) => [resource, error])));
  } while (candidates.length < forecast.allowed.length);
  if (candidates.length === 0) return;

  const diagnoses = candidates.map(({ diagnosis }) => diagnosis);
  const causes = findingsOf(diagnoses, stuckAfter);
  // Under `--stuck -y` nobody is left time for a remedy, and vetting one means listing every instance.
  const findings =
    stuck && !dryRun && !ui.willAsk
      ? causes.map((finding) => ({ ...finding, advice: [] }))
      : await consultLedger(causes, forecast.holders);
  const consequences = [...forecast.consequences, ...deletionsUnderWay(candidates)];
  await listener.onPreview({ candidates, findings, consequences });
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

function deletionsUnderWay(candidates: Candidate[]): Consequence[] {
  const doubtful = candidates.filter(({ mayBeDeleted }) => mayBeDeleted).map(({ resource }) => resource);
  if (doubtful.length === 0) return [];
  const message = `the operator may be in the middle of deleting ${labelsFor(doubtful)}: abandoning stops only what it has not begun`;
  return [
    { level: "warn", message, advice: [{ say: "Afterwards, check at the broker what is still there." }] },
  ];
}
