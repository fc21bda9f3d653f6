import { svcat } from "../../base/advice.ts";
import type { DryRun } from "../../base/dry-run.ts";
import { Failure } from "../../base/errors.ts";
import { isActive, keyOf, type PlanEntry, priceNotice, scopeOf } from "../../catalog/entries.ts";
import { lookUp } from "../../catalog/lookup.ts";
import { CatalogForbidden, within } from "../../catalog/selection.ts";
import type { Session } from "../../engine/session.ts";
import type { InstanceRequest } from "../../operators/interface/provisioning.ts";
import { supported } from "../../operators/interface/unsupported.ts";
import type { Operator } from "../../operators/operator.ts";
import { type AnsweredParameters, type AskParameter, askParameters } from "./ask-parameters.ts";

type ExactPlanQuery = Pick<InstanceRequest, "broker" | "scope" | "byKubeName"> & {
  class: string;
  plan: string;
};

/** The questions of a guided provision. */
export interface GuidePrompter {
  choosePlan(plans: PlanEntry[]): Promise<PlanEntry>;
  /** Throws `Declined` unless the user agrees. Nobody can have agreed in advance to a price not yet seen. */
  confirmPrice(notice: string): Promise<void>;
  askParameter: AskParameter;
  onAnswered(request: InstanceRequest & ExactPlanQuery, answers: AnsweredParameters): void;
}

/** Completes a request that names no service, from the user's answers. */
export async function guide(
  session: Session,
  operator: Operator,
  request: InstanceRequest & { dryRun?: DryRun },
  prompter: GuidePrompter,
): Promise<InstanceRequest> {
  const { namespace, scope } = request;
  const provisioning = supported(operator.provisioning);
  const query = provisioning.queryOf?.(request) ?? request;
  const brokers = query.broker === undefined ? [] : [query.broker];
  const catalog = await supported(operator.catalog).read(session, {
    namespace,
    scope,
    brokers,
    onlyNamedBrokers: true,
  });
  const plans = within(catalog, query).plans.filter(isActive);
  const errors = (catalog.brokers ?? []).flatMap(({ error }) => error ?? []);
  if (plans.length === 0 && errors[0]) throw errors[0];
  for (const { message, advice } of errors) session.reporter.warn(message, advice);
  if (plans.length === 0) {
    if (catalog.gaps[0]) throw new CatalogForbidden(catalog.gaps[0].scope);
    throw new Failure("no plan is on offer", {
      advice: [{ say: "See the brokers:", run: svcat("get", "brokers") }],
    });
  }
  const plan = await prompter.choosePlan(plans);
  const price = !request.dryRun && priceNotice(plan);
  if (price) await prompter.confirmPrice(price);
  const answers = await askParameters(session, provisioning, plan, request, prompter.askParameter);
  const completed = { ...request, ...planQueryFor(plan, catalog.plans), parameters: answers.parameters };
  prompter.onAnswered(completed, answers);
  return completed;
}

/** The fewest words that lead to this plan and no other. */
function planQueryFor(plan: PlanEntry, all: PlanEntry[]): ExactPlanQuery {
  const names = {
    class: plan.class.name,
    plan: plan.name,
    broker: undefined,
    scope: undefined,
    byKubeName: false,
  };
  const classes = [...new Set(all.map((each) => each.class))];
  const namesakes = lookUp(classes, names.class).filter((other) => keyOf(other) !== keyOf(plan.class));
  const sharesName = all.some(
    (other) => other !== plan && other.class === plan.class && other.name === plan.name && isActive(other),
  );
  if (!sharesName && namesakes.length === 0 && !plan.isOnRequest) return names;
  if (!sharesName && namesakes.every(({ broker }) => broker !== plan.broker))
    return { ...names, broker: plan.broker };
  return {
    ...names,
    class: plan.class.kubeName,
    plan: plan.kubeName,
    scope: scopeOf(plan),
    byKubeName: true,
  };
}
