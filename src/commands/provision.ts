import { type Command, Option } from "commander";
import { dryRunSuffix } from "../base/dry-run.ts";
import { checkObjectName } from "../k8s/names.ts";
import { deletionPolicies } from "../operators/interface/retention.ts";
import { labelFor } from "../operators/shared/naming.ts";
import type { UseCaseContext } from "../usecases/context.ts";
import type { OutcomeListener } from "../usecases/outcome.ts";
import { type ProvisionRequest, provision } from "../usecases/provision/provision.ts";
import type { RetentionListener, RetentionOptions } from "../usecases/provision/retention.ts";
import type { CommandSpec } from "./cli/command-spec.ts";
import {
  booleanOption,
  choiceOption,
  countOption,
  dryRunOption,
  type ScopeFlag,
  scopeOption,
  waitOptions,
  yesOption,
} from "./flags/common.ts";
import { labelOption, readLabels } from "./flags/labels.ts";
import { givenOperatorFlags, operatorOptions } from "./flags/operator.ts";
import { isForPeople, type OutputFlags } from "./flags/output.ts";
import { type ParameterFlags, parameterOptions, readParameters, secretOption } from "./flags/parameters.ts";
import { backoffOption, checkRetryFlags } from "./flags/retry.ts";
import { guidePrompter } from "./provision/guide.ts";
import { resultOf } from "./set/deletion-policy.ts";
import { printOutcome } from "./views/outcome.ts";
import { outputOption } from "./views/print.ts";

interface Flags extends ParameterFlags, RetentionOptions, OutputFlags {
  class?: string;
  plan?: string;
  type?: string;
  broker?: string;
  scope?: ScopeFlag;
  kubeName: boolean;
  label: string[];
  update: boolean;
  yes: boolean;
}

export const provisionCommand: CommandSpec = {
  name: "provision",
  summary: "Create an instance of a service",
  description:
    "Create an instance of a service, by its type, its class, or its class and plan. With no plan, the default " +
    "plan is used. On a terminal, with none of these, you are asked. Running the same command again changes nothing.",
  operands: "<name>",
  options: () => [
    new Option("--type <type>", "The kind of service, such as mysql"),
    new Option("--class <class>", "The class of service"),
    new Option("--plan <plan>", "The plan, or CLASS/PLAN"),
    new Option("--broker <broker>", "Choose only among this broker's classes"),
    scopeOption(),
    booleanOption("-k, --kube-name", "The class and plan are given by their Kubernetes names", false),
    ...parameterOptions,
    secretOption,
    labelOption,
    booleanOption(
      "--update",
      "If it exists, bring it to this plan, these parameters and these labels",
      false,
    ),
    ...operatorOptions("provisioning"),
    choiceOption(
      "--deletion-policy <policy>",
      "With retain, wait, then let the service outlive the instance",
      deletionPolicies,
    ),
    countOption("--max-retries <count>", "While waiting, try a failed provision again this many times"),
    backoffOption(),
    ...waitOptions,
    yesOption,
    dryRunOption(),
    outputOption,
  ],
  examples: [
    ["Get a MySQL database on the default plan, and wait for it", "provision db --type mysql --wait"],
    [
      "Name the class and the plan, and pass parameters",
      "provision db --class mysql --plan small -p storageGB=20",
    ],
    ["See which plan and parameters it would get, and why", "provision db --type mysql --dry-run"],
    [
      "In CI: create it, or bring it to this state",
      "provision db --type mysql --label preview=pr-42 --update --wait",
    ],
    ["Choose from a list", "provision db"],
  ],
  async run(context, name: string, flags: Flags, command: Command) {
    checkObjectName(name, "instance");
    checkRetryFlags(flags, flags.wait || flags.deletionPolicy === "retain");
    const labels = readLabels(flags.label);
    const parameters = await readParameters(flags, context);
    const { dryRun, deletionPolicy, maxRetries, backoff } = flags;
    // An empty flag, as from an unset variable, is one not given.
    const request = {
      name,
      class: flags.class || undefined,
      plan: flags.plan || undefined,
      type: flags.type || undefined,
      broker: flags.broker || undefined,
      scope: flags.scope === "all" ? undefined : flags.scope,
      byKubeName: flags.kubeName,
      parameters,
      flags: givenOperatorFlags(command, "provisioning"),
      deletionPolicy,
      maxRetries,
      backoff,
      labels,
      update: flags.update,
    };
    const say = isForPeople(flags) ? context.io.print : context.io.tell;
    const retention: RetentionListener = {
      onStage: (resource, stage) => say(`${labelFor(resource)} ${stage}${dryRunSuffix(dryRun)}`),
      onRetained: (outcome) => say(`${labelFor(outcome.resource)} ${resultOf(outcome, "retain", dryRun)}`),
    };
    const prompter = context.prompter.available ? guidePrompter(context, command) : undefined;
    const useCase = (connected: UseCaseContext, whole: ProvisionRequest, listener: OutcomeListener) =>
      provision(connected, whole, { ...listener, ...retention }, prompter);
    await printOutcome(context, flags, useCase, request);
  },
};
