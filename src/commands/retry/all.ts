import { svcat } from "../../base/advice.ts";
import { dryRunSuffix } from "../../base/dry-run.ts";
import { Failure, messageOf } from "../../base/errors.ts";
import { count } from "../../base/words.ts";
import { namespaceOf } from "../../k8s/objects.ts";
import type { Resource } from "../../operators/operator.ts";
import { argumentsFor, labelFor } from "../../operators/shared/naming.ts";
import { describeAttempt, roughly } from "../../usecases/retry/describe.ts";
import { type DueOutcome, type RetryDueRequest, retryDue } from "../../usecases/retry/retry-due.ts";
import { AlreadyReported } from "../cli/already-reported.ts";
import type { Context } from "../cli/context.ts";

/** An object that is refused, or has reached its limit, is reported but is no failure of this run. */
export async function retryAll(context: Context, request: RetryDueRequest, yes?: boolean): Promise<void> {
  const { io } = context;
  const prefixOf = ({ object }: Resource): string =>
    request.allNamespaces ? `${namespaceOf(object)}: ` : "";
  const outcomes: (DueOutcome["outcome"] | "error")[] = [];
  await retryDue(await context.useCase({ yes }), request, {
    labelOf: (resource) => prefixOf(resource) + labelFor(resource),
    onOutcome(resource, result) {
      outcomes.push("value" in result ? result.value.outcome : "error");
      const prefix = prefixOf(resource);
      if ("value" in result)
        return show(context, resource, result.value, prefix, dryRunSuffix(request.dryRun));
      const { error } = result;
      const message = `${prefix}skipped ${labelFor(resource)}: ${messageOf(error)}`;
      io.showError(new Failure(message, error instanceof Failure ? error : { cause: error }));
    },
  });

  const total = (wanted: DueOutcome["outcome"]): number => outcomes.filter((each) => each === wanted).length;
  const summary = [
    `${count(total("retried") + total("restored"), "attempt")} ${request.dryRun ? "due" : "made"}`,
  ];
  if (total("not due") > 0) summary.push(`${total("not due")} not due yet`);
  if (total("busy") > 0) summary.push(`${total("busy")} in progress`);
  io.notice(summary.join(", "));
  if (outcomes.includes("error")) throw new AlreadyReported();
}

function show(
  { io, clock }: Context,
  resource: Resource,
  due: DueOutcome,
  prefix: string,
  suffix: string,
): void {
  const label = prefix + labelFor(resource);
  if (due.outcome === "restored") io.print(`${label} created anew, finishing an earlier attempt${suffix}`);
  if (due.outcome === "refused") io.warn(prefix + due.reason, due.advice);
  if (due.outcome === "spent" && due.state !== undefined) {
    io.warn(`${label} has reached its limit of ${count(due.state.attempts, "attempt")}`, [
      { say: "Once the cause is mended:", run: svcat("retry", ...argumentsFor(resource)) },
    ]);
  }
  if (due.outcome !== "retried") return;
  const { operation, state, policy, error, isPending } = due;
  const next =
    state.attempts === policy.maxRetries
      ? "this is the last attempt"
      : `if it fails again, the next attempt is due in ${roughly(state.next - clock.now())}`;
  io.print(`${label} retried (${describeAttempt(state.attempts, policy)})${suffix}`);
  io.notice(`${label}: the ${operation} had failed${error ? ` (${error})` : ""}; ${next}`);
  if (isPending) io.warn(`${label} is still being deleted; a later run creates it anew`);
}
