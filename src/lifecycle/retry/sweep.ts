import { svcat } from "../../base/advice.ts";
import { type BulkOptions, changeAll } from "../../base/bulk.ts";
import type { DryRun } from "../../base/dry-run.ts";
import { second } from "../../base/duration.ts";
import { Failure, TimedOut } from "../../base/errors.ts";
import { attempt, inParallel, type Result } from "../../base/in-parallel.ts";
import type { Query } from "../../k8s/cluster.ts";
import { addressOf, annotationOf, isTerminating } from "../../k8s/objects.ts";
import { readableMessage } from "../../operators/messages.ts";
import { argumentsFor, labelFor } from "../../operators/naming.ts";
import { isUnsupported, type Operator, type Resource } from "../../operators/operator.ts";
import type { Prospect, RetryPolicy } from "../../operators/retrying.ts";
import type { Session } from "../../operators/session.ts";
import { done } from "../../operators/steps.ts";
import { createSurvey } from "../../operators/survey.ts";
import type { Consequence } from "../consequences/consequence.ts";
import { foresee } from "../consequences/foresee.ts";
import { createHolderIndex } from "../holders.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { collectResources, sourcesOf } from "../locate.ts";
import { Refused, runSteps } from "../run-steps.ts";
import { assess, forgetAttempts, makeAttempt, policyFor } from "./attempt.ts";
import { changeOf } from "./change.ts";
import { discard, findSpares, finishReplacing, isObsolete, type Spare } from "./spare.ts";
import { isSpent, policyKey, type RetryState, readState, stateKey } from "./stored.ts";

export type Swept =
  | {
      outcome: "retried";
      operation: string;
      state: RetryState;
      policy: RetryPolicy;
      error?: string;
      isPending: boolean;
    }
  | { outcome: "not due" | "spent"; state: RetryState | undefined }
  | ({ outcome: "refused" } & Omit<Extract<Prospect, { outlook: "refused" }>, "outlook">)
  /** `restored`: created anew from what a killed run left. `busy`: the operator or another run is at it. */
  | { outcome: "restored" | "busy" | "well" };

export interface SweepOptions extends BulkOptions<Resource, Swept> {
  query: Pick<Query, "namespace" | "labelSelector">;
  flags: RetryPolicy;
  dryRun?: DryRun;
  timeout: number;
  /** Called once, before the first write, and throws to stop the run. */
  approve(consequences: Consequence[]): Promise<void>;
}

type Retriable = Extract<Prospect, { outlook: "retriable" }>;

/** A deletion that takes longer is left for the next run to follow up. */
const patience = 10 * second;

/** An operator that keeps a policy also applies it; a new budget on every run would void its limit. */
function isSwept({ retrying }: Operator): boolean {
  return !isUnsupported(retrying) && retrying.ownPolicy === undefined;
}

function ifOfInterest(resource: Resource): Resource | undefined {
  const isMarked = [policyKey, stateKey].some((key) => annotationOf(resource.object, key) !== undefined);
  return isMarked || resource.operator.status(resource).phase !== "ready" ? resource : undefined;
}

/** Makes each attempt that is due, without waiting for how it turns out. One outcome for each object, in order. */
export async function sweep(
  session: Session,
  ledger: Ledger,
  operators: Operator[],
  options: SweepOptions,
): Promise<void> {
  const { query, flags, dryRun } = options;
  const sources = sourcesOf(
    operators.filter(isSwept),
    ({ role }) => role !== "broker" && role !== "environment",
  );
  if (sources.length === 0) {
    throw new Failure(`${operators[0]?.title} applies its retry policies itself, and needs no retry --all`, {
      advice: [
        {
          say: "Retry an object by name, or set a policy. To see how:",
          run: svcat("set", "retry-policy", "--help"),
        },
      ],
    });
  }
  const [{ items }, spares] = await Promise.all([
    collectResources(session, sources, query, ifOfInterest),
    findSpares(session, operators, query.namespace),
  ]);
  const holders = createHolderIndex(session, { scan: () => ledger.scan({ warn: true }) }, operators);

  /** False while the old object is still there. */
  const complete = async (spare: Spare, timeout: number): Promise<boolean> => {
    const { kind, object } = spare.resource;
    try {
      await runSteps(
        session,
        { address: addressOf(kind, object), uid: spare.replaces.uid },
        (old) => (old ? { action: "wait", for: "its deletion" } : done),
        { timeout },
      );
    } catch (error) {
      if (error instanceof TimedOut) return false;
      throw error;
    }
    await finishReplacing(session, spare);
    return true;
  };

  const tidy = async (spare: Spare): Promise<Swept> => {
    const present = await session.cluster.get(addressOf(spare.resource.kind, spare.resource.object));
    if (present === undefined) {
      if (!dryRun) await finishReplacing(session, spare);
      return { outcome: "restored" };
    }
    if (isObsolete(spare, present) && !dryRun) await discard(session, spare);
    return { outcome: "well" };
  };

  const decide = async (resource: Resource): Promise<Swept | Retriable> => {
    const prospect = await assess(resource, flags, { survey: createSurvey(session), holders });
    if (prospect.outlook === "well" || prospect.outlook === "busy") return { outcome: prospect.outlook };
    if (prospect.outlook === "refused") return { outcome: "refused", ...prospect };
    if (isUnaskedDeletion(resource)) return leaveDeletion(resource);
    const state = readState(resource);
    if (isSpent(policyFor(resource, flags), state)) return { outcome: "spent", state };
    if (state && state.next > session.clock.now()) return { outcome: "not due", state };
    return prospect;
  };

  const decisions = new Map(
    await inParallel(items, async (resource) => [resource, await attempt(() => decide(resource))] as const),
  );
  const changes = [...decisions].flatMap(([resource, decision]) =>
    "value" in decision && "attempt" in decision.value
      ? (changeOf(resource, decision.value.attempt) ?? [])
      : [],
  );
  const { consequences, refusals } = await foresee(session, ledger, changes);
  for (const { resource, error } of refusals) {
    const value = error instanceof Refused && refusedBy(error);
    decisions.set(resource, value ? { value } : { error });
  }
  await options.approve(consequences);
  const deadline = session.clock.now() + options.timeout;

  const visit = async (resource: Resource, decision: Result<Swept | Retriable>): Promise<Swept> => {
    if ("error" in decision) throw decision.error;
    // A long run must not replace an object on the strength of what it saw at its start.
    const isReplaced = "attempt" in decision.value && decision.value.attempt.by === "replacing";
    const prospect = isReplaced ? await decide(resource) : decision.value;
    if ("outcome" in prospect) {
      if (prospect.outcome === "well" && !dryRun) await forgetAttempts(session, resource);
      return prospect;
    }
    const policy = policyFor(resource, flags);
    const state = readState(resource);
    const made = await makeAttempt(
      session,
      resource,
      { attempt: prospect.attempt, number: (state?.attempts ?? 0) + 1, policy },
      { dryRun },
    );
    if (!made.isOurs) return { outcome: "busy" };
    const timeout = Math.min(patience, deadline - session.clock.now());
    const isPending = made.spare !== undefined && !dryRun && !(await complete(made.spare, timeout));
    const { message } = resource.operator.status(resource);
    return {
      outcome: "retried",
      operation: prospect.operation,
      state: made.state,
      policy,
      error: message && readableMessage(message),
      isPending,
    };
  };

  const work = [
    ...spares.map((spare) => ({ resource: spare.resource, run: () => tidy(spare) })),
    ...[...decisions].map(([resource, decision]) => ({ resource, run: () => visit(resource, decision) })),
  ];
  await changeAll(work, ({ run }) => run(), {
    labelOf: ({ resource }) => options.labelOf(resource),
    onOutcome: ({ resource }, outcome) => options.onOutcome(resource, outcome),
  });
}

function refusedBy({ message, advice }: Refused): Swept {
  return { outcome: "refused", reason: message, advice };
}

/** By the time that an operator gives up, days have passed, and someone may have come to rely on the service. */
function isUnaskedDeletion({ kind, object }: Resource): boolean {
  return kind.role !== "binding" && isTerminating(object) && annotationOf(object, policyKey) === undefined;
}

function leaveDeletion(resource: Resource): Swept {
  return {
    outcome: "refused",
    reason: `the deletion of ${labelFor(resource)} is started again only by name, or under a retry policy`,
    advice: [{ say: "To delete it and its data:", run: svcat("retry", ...argumentsFor(resource)) }],
  };
}
