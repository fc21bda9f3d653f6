import { Failure } from "../../base/errors.ts";
import { attempt } from "../../base/in-parallel.ts";
import { listOf } from "../../base/words.ts";
import type { Entry } from "../../catalog/entries.ts";
import { discoverAll, undiscovered } from "../../engine/discover-kinds.ts";
import { installedOperators, requireInstalled } from "../../engine/locate.ts";
import { apiVersionOf } from "../../k8s/objects.ts";
import { isUnsupported, supported } from "../../operators/interface/unsupported.ts";
import type { Operator } from "../../operators/operator.ts";
import type { UseCaseContext } from "../context.ts";

export interface Answer<T> {
  operator: Operator;
  answer: T;
}

/**
 * Asks each operator whose catalog is meant: the default one wherever it is installed, else all that are.
 * The likeliest is asked while discovery is still out, so `ask` must do no harm where its operator is absent.
 */
export async function askCatalogs<T>(
  context: UseCaseContext,
  ask: (operator: Operator) => Promise<T>,
  { namesOthers = true } = {},
): Promise<Answer<T>[]> {
  const able = context.operators.filter(({ catalog }) => !isUnsupported(catalog));
  if (able.length === 0) supported((context.operators[0] as Operator).catalog);
  const likeliest = context.wantsAllOperators ? undefined : able.find(({ isDefault }) => isDefault);
  const [early, served] = await Promise.all([
    likeliest && attempt(() => ask(likeliest)),
    attempt(() => context.cluster.servedApis()),
  ]);
  const isServed = ({ kinds }: Operator): boolean =>
    "error" in served || kinds.some((kind) => served.value.has(apiVersionOf(kind)));

  if (likeliest && early && isServed(likeliest)) {
    const others =
      "error" in served ? [] : [...able.filter(isServed), ...(await undiscovered(context, able))];
    if (namesOthers) nameOthers(context, likeliest, others);
    if ("error" in early) throw early.error;
    return [{ operator: likeliest, answer: early.value }];
  }
  const meant = await installedOperators(context, await discoverAll(context, able));
  if (meant.length === 0) await refuseAll(context);
  return Promise.all(meant.map(async (operator) => ({ operator, answer: await ask(operator) })));
}

function nameOthers({ reporter }: UseCaseContext, meant: Operator, installed: Operator[]): void {
  const ids = installed.filter((operator) => operator !== meant).map(({ id }) => id);
  if (ids.length === 0) return;
  reporter.notice(
    `This is the catalog of ${meant.title}. For the others, add --operator ${listOf([...ids, "all"], "or")}.`,
  );
}

async function refuseAll(context: UseCaseContext): Promise<never> {
  const installed = await requireInstalled(context, context.operators);
  const refusals = installed.map(({ catalog }) => catalog).filter(isUnsupported);
  throw new Failure(`no operator on ${context.cluster.server} has a catalog`, {
    details: refusals.map(({ unsupported }) => unsupported),
    advice: [{ say: "Check that this is the cluster you mean, and choose another with --context." }],
  });
}

export function operatorOf({ operators }: UseCaseContext, entry: Pick<Entry, "operator">): Operator {
  return operators.find(({ id }) => id === entry.operator) as Operator;
}
