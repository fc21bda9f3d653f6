import type { Command } from "commander";
import { svcat } from "../../base/advice.ts";
import { dryRunSuffix } from "../../base/dry-run.ts";
import { Failure, UsageError } from "../../base/errors.ts";
import type { Draft } from "../../operators/interface/provisioning.ts";
import { type DeletionPolicy, deletionPolicies } from "../../operators/interface/retention.ts";
import { supported } from "../../operators/interface/unsupported.ts";
import type { Operator, Resource } from "../../operators/operator.ts";
import { argumentsFor, labelFor } from "../../operators/shared/naming.ts";
import { applyDeletionPolicy } from "../../usecases/retention/set-deletion-policy.ts";
import { retryUntilReady } from "../../usecases/retry/retry-until-ready.ts";
import type { Context } from "../cli/context.ts";
import { useCaseContext } from "../cli/use-case-context.ts";
import { choiceOption, countOption } from "../flags/common.ts";
import { backoffOption, policyFrom } from "../flags/retry.ts";
import { resultOf } from "../set/deletion-policy.ts";
import { withProgress } from "../shared/narrating.ts";
import { announce, finish, type Outcome, type OutcomeFlags } from "../shared/outcome.ts";
import { awaitAll } from "../shared/waiting.ts";
import { isForPeople, printData } from "../views/print.ts";

export interface RetentionFlags extends OutcomeFlags {
  deletionPolicy?: DeletionPolicy;
  maxRetries?: number;
  backoff?: number;
}

export function addRetentionFlags(command: Command): Command {
  return command
    .addOption(
      choiceOption(
        "--deletion-policy <policy>",
        "With retain, wait, then let the service outlive the instance",
        deletionPolicies,
      ),
    )
    .addOption(
      countOption("--max-retries <count>", "While waiting, try a failed provision again this many times"),
    )
    .addOption(backoffOption());
}

export function checkRetentionFlags(flags: RetentionFlags): void {
  policyFrom(flags);
  if (flags.maxRetries === undefined && flags.backoff !== undefined) {
    throw new UsageError("--backoff needs --max-retries", {
      advice: [{ say: "Say how often to try again." }],
    });
  }
  if (flags.maxRetries !== undefined && !flags.wait && flags.deletionPolicy !== "retain") {
    throw new UsageError("--max-retries needs --wait", {
      advice: [
        {
          say: "Add --wait. For retries with nobody waiting, see:",
          run: svcat("set", "retry-policy", "--help"),
        },
      ],
    });
  }
}

/** The request is on the object from the start, so that one which never comes into force shows as such. */
export function withDeletionPolicy(
  draft: Draft,
  operator: Operator,
  { deletionPolicy }: RetentionFlags,
): Draft {
  if (deletionPolicy !== "retain") return draft;
  return { ...draft, object: supported(operator.retention).requested?.(draft.object) ?? draft.object };
}

/** Ends `provision`: waits, with retries if asked for, and puts the deletion policy in force. */
export async function finishProvision(
  context: Context,
  flags: RetentionFlags,
  outcome: Outcome,
): Promise<void> {
  const { deletionPolicy, maxRetries, dryRun, timeout } = flags;
  const label = labelFor(outcome.resource);
  if (deletionPolicy === "delete") refuseIfRetained(outcome.resource);
  if (deletionPolicy !== "retain" && maxRetries === undefined) return finish(context, flags, outcome);

  const say = isForPeople(flags) ? context.io.print : context.io.tell;
  await announce(context, { ...flags, wait: true }, outcome);
  let { resource } = outcome;
  try {
    if (!dryRun) {
      resource = await awaitReady(context, flags, resource);
      say(`${label} is ready`);
    }
    if (deletionPolicy === "retain" && dryRun) {
      say(`${label} would be retained once ready${dryRunSuffix(dryRun)}`);
    } else if (deletionPolicy === "retain") {
      const retained = await applyDeletionPolicy(await useCaseContext(context), resource, "retain", {
        timeout,
      });
      resource = retained.resource;
      say(`${label} ${resultOf(retained, "retain", dryRun)}`);
    }
  } catch (error) {
    if (deletionPolicy === "retain" && resource.operator.facts(resource).deletionPolicy !== "retain") {
      context.io.warn(`${label} is NOT retained: deleting it would delete the service`, [
        {
          say: "Run the same command again, or once it is ready:",
          run: svcat("set", "deletion-policy", ...argumentsFor(resource), "retain"),
        },
      ]);
    }
    throw error;
  }
  await printData(context, flags, resource.object, [label]);
}

async function awaitReady(context: Context, flags: RetentionFlags, resource: Resource): Promise<Resource> {
  const { maxRetries, backoff, timeout } = flags;
  if (maxRetries === undefined) {
    const [ready = resource] = await awaitAll(context, [resource], "ready", timeout, {
      outcome: () => undefined,
    });
    return ready;
  }
  const useCase = await useCaseContext(context);
  const { resource: ready } = await withProgress(context, labelFor(resource), ({ onProgress }) =>
    retryUntilReady(useCase, resource, {
      overrides: { maxRetries, backoff },
      timeout,
      fromTheStart: true,
      onProgress,
    }),
  );
  return ready;
}

function refuseIfRetained(resource: Resource): void {
  if ((resource.operator.facts(resource).deletionPolicy ?? "delete") === "delete") return;
  throw new Failure(`${labelFor(resource)} already exists, and its deletion policy is retain`, {
    advice: [
      { say: "To change that:", run: svcat("set", "deletion-policy", ...argumentsFor(resource), "delete") },
    ],
  });
}
