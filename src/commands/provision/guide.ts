// The questions that `provision NAME` asks on a terminal.

import type { Command, Option } from "commander";
import { svcat } from "../../base/advice.ts";
import { formatDuration } from "../../base/duration.ts";
import { Failure } from "../../base/errors.ts";
import {
  isActive,
  keyOf,
  type PlanEntry,
  pathOf,
  priceNotice,
  priceOf,
  scopeOf,
} from "../../catalog/entries.ts";
import { lookUp } from "../../catalog/lookup.ts";
import { search, searchableOf } from "../../catalog/search.ts";
import { CatalogHidden, type PlanQuery, within } from "../../catalog/selection.ts";
import type { InstanceRequest } from "../../operators/interface/provisioning.ts";
import { isUnsupported, supported } from "../../operators/interface/unsupported.ts";
import type { Operator } from "../../operators/operator.ts";
import type { Context } from "../cli/context.ts";
import { confirm } from "../shared/confirm.ts";
import { askParameters, csvItem } from "./ask-parameters.ts";

const choosingFlags = ["class", "plan", "type", "broker", "scope", "kubeName"];
const inlineFlags = ["param", "paramsJson", "paramsFile"];

export function needsGuide(request: InstanceRequest, operator: Operator, { prompter }: Context): boolean {
  const isUnsaid = (request.class ?? request.plan ?? request.type) === undefined;
  return isUnsaid && prompter.available && !isUnsupported(operator.catalog);
}

export async function guide(
  request: InstanceRequest,
  operator: Operator,
  command: Command,
  context: Context,
): Promise<InstanceRequest> {
  const { io, prompter } = context;
  const { namespace, scope } = request;
  const catalog = await supported(operator.catalog).read(await context.session(), { namespace, scope });
  const plans = within(catalog, request).plans.filter(isActive);
  if (plans.length === 0) {
    if (catalog.gaps[0]) throw new CatalogHidden(catalog.gaps[0].scope);
    throw new Failure("no plan is on offer", {
      advice: [{ say: "See the brokers:", run: svcat("get", "brokers") }],
    });
  }
  const plan = await prompter.search("Which plan? Type to search:", (typed) =>
    search(plans, typed, searchableOf).map((value) => ({
      label: labelOf(value),
      description: [value.class.description, value.description].filter(Boolean).join(": "),
      value,
    })),
  );
  const price = !command.opts().dryRun && priceNotice(plan);
  if (price) await confirm(context, { yes: false, question: `${price} Go on?` });
  const answered = await askParameters(plan, request, context);
  const planQuery = planQueryFor(plan, catalog.plans);
  const words = [
    ...["provision", request.name, "--class", planQuery.class, "--plan", planQuery.plan],
    ...(planQuery.broker ? ["--broker", planQuery.broker] : []),
    ...(planQuery.scope ? ["--scope", planQuery.scope] : []),
    ...(planQuery.byKubeName ? ["--kube-name"] : []),
    ...answered.words,
    ...givenFlags(command, [...choosingFlags, ...(answered.replacesInline ? inlineFlags : [])]),
    ...["-n", namespace],
  ];
  io.advise([{ say: "To do this without the questions:", run: svcat(...words) }]);
  return {
    ...request,
    ...planQuery,
    parameters: answered.parameters,
  };
}

function labelOf(plan: PlanEntry): string {
  const marks = [
    priceOf(plan),
    plan.isDefault ? "default" : plan.isSuggested && "suggested",
    `broker ${plan.broker}`,
    plan.namespace !== undefined && "this namespace",
  ];
  return `${pathOf(plan)} (${marks.filter(Boolean).join(", ")})`;
}

/** The fewest words that lead to this plan and no other. */
function planQueryFor(
  plan: PlanEntry,
  all: PlanEntry[],
): Pick<InstanceRequest, keyof PlanQuery> & { class: string; plan: string } {
  const names = {
    class: plan.class.name,
    plan: plan.name,
    broker: undefined,
    scope: undefined,
    byKubeName: false,
  };
  const classes = [...new Set(all.map((each) => each.class))];
  const rivals = lookUp(classes, names.class).filter((other) => keyOf(other) !== keyOf(plan.class));
  const hasTwin = all.some(
    (other) => other !== plan && other.class === plan.class && other.name === plan.name && isActive(other),
  );
  if (!hasTwin && rivals.length === 0) return names;
  if (!hasTwin && rivals.every(({ broker }) => broker !== plan.broker))
    return { ...names, broker: plan.broker };
  return {
    ...names,
    class: plan.class.kubeName,
    plan: plan.kubeName,
    scope: scopeOf(plan),
    byKubeName: true,
  };
}

/** The command's own flags as they were given, apart from those that the answers replace. */
function givenFlags(command: Command, replaced: string[]): string[] {
  return command.options.flatMap((option) => {
    const key = option.attributeName();
    if (command.getOptionValueSource(key) !== "cli" || replaced.includes(key)) return [];
    const value: unknown = command.getOptionValue(key);
    if (Array.isArray(value))
      return value.map((item) => `${option.long}=${key === "param" ? item : csvItem(item)}`);
    if (value === true) return [`${option.long}`];
    return value === undefined ? [] : [`${option.long}=${formatFlagValue(option, value)}`];
  });
}

function formatFlagValue(option: Option, value: unknown): string {
  if (typeof value !== "number" || !option.flags.includes("<duration>")) return String(value);
  return Number.isFinite(value) ? formatDuration(value) : "-1";
}
