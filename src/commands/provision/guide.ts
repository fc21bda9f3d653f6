// The questions that `provision NAME` asks on a terminal.

import type { Command, Option } from "commander";
import { svcat } from "../../base/advice.ts";
import { formatDuration } from "../../base/duration.ts";
import { isMarkedDefault, type PlanEntry, pathOf, priceOf } from "../../catalog/entries.ts";
import { formatSecretKey } from "../../catalog/parameters/input.ts";
import { search } from "../../catalog/search.ts";
import type { GuidePrompter } from "../../usecases/provision/guide.ts";
import type { Context } from "../cli/context.ts";
import { userInterface } from "../cli/user-interface.ts";

const choosingFlags = ["class", "plan", "type", "broker", "scope", "kubeName"];
const inlineFlags = ["param", "paramsJson", "paramsFile"];

export function guidePrompter(context: Context, command: Command): GuidePrompter {
  const { io, prompter } = context;
  return {
    choosePlan: (plans) =>
      prompter.search("Which plan? Type to search:", (typed) =>
        search(plans, typed).map((value) => ({
          label: labelOf(value),
          description: [value.class.description, value.description].filter(Boolean).join(": "),
          value,
        })),
      ),
    confirmPrice: (notice) => userInterface(context, false).confirm(`${notice} Go on?`),
    askParameter: ({ name, hint, isSecret }, check) =>
      prompter.input(hint ? `${name} (${hint}):` : `${name}:`, { isSecret, check }),
    onAnswered(request, { assignments, secret, inline, hasInlineSecret }) {
      if (hasInlineSecret) return;
      const run = svcat(
        ...["provision", request.name, "--class", request.class, "--plan", request.plan],
        ...(request.broker ? ["--broker", request.broker] : []),
        ...(request.scope ? ["--scope", request.scope] : []),
        ...(request.byKubeName ? ["--kube-name"] : []),
        ...(inline
          ? ["--params-json", JSON.stringify(inline)]
          : assignments.flatMap((assignment) => ["--param", csvItem(assignment)])),
        ...(secret ? ["--secret", formatSecretKey(secret)] : []),
        ...givenFlags(command, [...choosingFlags, ...(inline ? inlineFlags : [])]),
        ...["-n", request.namespace],
      );
      io.advise([{ say: "To do this without the questions:", run }]);
    },
  };
}

function labelOf(plan: PlanEntry): string {
  const marks = [
    priceOf(plan),
    isMarkedDefault(plan) ? "default" : plan.isSuggested && "suggested",
    `broker ${plan.broker}`,
    plan.namespace !== undefined && "this namespace",
  ];
  return `${pathOf(plan)} (${marks.filter(Boolean).join(", ")})`;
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

function csvItem(text: string): string {
  return /[",]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
