import { svcat } from "../../base/advice.ts";
import type { DryRun } from "../../base/dry-run.ts";
import { Failure } from "../../base/errors.ts";
import { keyOf, type PlanEntry, pathOf, scopeOf, titleOf } from "../../catalog/entries.ts";
import { conflictingDefaults, winnersAmong } from "../../catalog/marking-defaults.ts";
import { isStatusError, mayHaveLanded } from "../../k8s/errors.ts";
import { refOf } from "../../k8s/objects.ts";
import { unchanged } from "../../k8s/patch.ts";
import { supported } from "../../operators/interface/unsupported.ts";
import type { UseCaseContext } from "../context.ts";
import { operatorOf } from "./operator.ts";

/** What a write to the catalog works with. */
export interface Editor {
  context: UseCaseContext;
  dryRun?: DryRun;
}

const mostRounds = 10;

/**
 * After marking plans: lists again, and unmarks every loser among them and the defaults that they conflict
 * with. Returns those defaults that it unmarked, and throws if one of the claimed plans lost.
 */
export async function resolveDefaultConflicts(editor: Editor, claimed: PlanEntry[]): Promise<PlanEntry[]> {
  const keys = new Set(claimed.map(keyOf));
  const unmarked = new Map<string, PlanEntry>();
  let lastError: unknown;
  for (let round = 0; round < mostRounds; round++) {
    const plans = await plansBeside(editor.context, claimed);
    const ours = plans.filter((plan) => keys.has(keyOf(plan)));
    const contenders = new Set([...ours, ...ours.flatMap((plan) => conflictingDefaults(plan, plans))]);
    const winners = winnersAmong([...contenders]);
    try {
      for (const plan of [...contenders].filter((each) => each.isDefault && !winners.includes(each))) {
        await unmark(editor, plan);
        unmarked.set(keyOf(plan), plan);
      }
    } catch (error) {
      // The plan changed since the list, perhaps to a higher rank, so the verdict on it no longer holds.
      if (!isStatusError(error, "conflict", "not-found") && !mayHaveLanded(error)) throw error;
      lastError = error;
      continue;
    }
    const loser = claimed.find((plan) => !winners.some((winner) => keyOf(winner) === keyOf(plan)));
    if (loser !== undefined) throw lost(loser, conflictingDefaults(loser, winners)[0]);
    return [...unmarked.values()];
  }
  throw new Failure("the earlier default could not be unmarked, so there are two for now", {
    details: lastError instanceof Error ? [lastError.message] : [],
    advice: [{ say: "Run the same command again to finish." }],
    cause: lastError,
  });
}

async function plansBeside(context: UseCaseContext, plans: PlanEntry[]): Promise<PlanEntry[]> {
  const places = new Map(plans.map((plan) => [`${plan.operator}/${plan.namespace}`, plan]));
  const catalogs = await Promise.all(
    [...places.values()].map((plan) =>
      supported(operatorOf(context, plan).catalog).read(context, {
        namespace: plan.namespace,
        scope: scopeOf(plan),
        brief: true,
      }),
    ),
  );
  return catalogs.flatMap((catalog) => catalog.plans);
}

export async function unmark({ context, dryRun }: Editor, plan: PlanEntry): Promise<void> {
  if (dryRun === "client") return;
  const { store, markOnClass } = supported(operatorOf(context, plan).settings);
  const { kind, object } = markOnClass ? plan.class : plan;
  const operations = markOnClass?.(plan, object, "yield") ?? store(plan, { defaultRank: undefined });
  await context.cluster.patch(refOf(kind, object), [...unchanged(object), ...operations], {
    dryRun: dryRun === "server",
  });
}

function lost(plan: PlanEntry, winner: PlanEntry | undefined): Failure {
  const message = winner
    ? `someone else made ${pathOf(winner)} the default at the same time, so ${titleOf(plan)} is not`
    : `someone else unmarked or removed ${titleOf(plan)} at the same time`;
  return new Failure(message, {
    advice: [{ say: "See the defaults as they are now:", run: svcat("get", "plans", "--default") }],
  });
}
