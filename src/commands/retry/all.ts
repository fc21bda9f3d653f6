import { svcat } from "../../base/advice.ts";
import { dryRunSuffix } from "../../base/dry-run.ts";
import { Failure, messageOf } from "../../base/errors.ts";
import type { Result } from "../../base/in-parallel.ts";
import { count } from "../../base/words.ts";
import { namespaceOf } from "../../k8s/objects.ts";
import type { Resource } from "../../operators/operator.ts";
import { argumentsFor, labelFor } from "../../operators/shared/naming.ts";
import { describeAttempt, roughly } from "../../usecases/retry/describe.ts";
import { type DueOutcome, type RetryDueRequest, retryDue } from "../../usecases/retry/retry-due.ts";
import { AlreadyReported } from "../cli/already-reported.ts";
import type { Context } from "../cli/context.ts";
import { useCaseContext } from "../cli/use-case-context.ts";

/** An object that is refused, or has reached its limit, is reported but is no failure of this run. */
export async function retryAll(context: Context, request: RetryDueRequest, yes: boolean): Promise<void> {
  const { io } = context;
  const prefixOf = ({ object }: Resource): string =>
    request.allNamespaces ? `${namespaceOf(object)}: ` : "";
  const results: Result<DueOutcome>[] = [];
  const onOutcome = (resource: Resource, result: Result<DueOutcome>): void => {
    results.push(result);
    const prefix = prefixOf(resource);
    if ("value" in result) {
      show(context, resource, result.value, { prefix, suffix: dryRunSuffix(request.dryRun) });
    } else {
      const { error } = result;
      io.showError(
        new Failure(
          `${prefix}skipped ${labelFor(resource)}: ${messageOf(error)}`,
          error instanceof Failure ? error : { cause: error },
        ),
      );
    }
  };
  await retryDue(await useCaseContext(context, { yes }), request, {
    labelOf: (resource) => prefixOf(resource) + labelFor(resource),
    onOutcome,
  });

  const total = (...outcomes: DueOutcome["outcome"][]): number =>
    results.filter((result) => "value" in result && outcomes.includes(result.value.outcome)).length;
  const others = Object.entries({ "not due yet": total("not due"), "in progress": total("busy") }).filter(
    ([, amount]) => amount > 0,
  );
  io.notice(
    [
      `${count(total("retried", "restored"), "attempt")} ${request.dryRun ? "due" : "made"}`,
      ...others.map(([state, amount]) => `${amount} ${state}`),
    ].join(", "),
  );
  if (results.some((result) => "error" in result)) throw new AlreadyReported();
}

function show(
  { io, clock }: Context,
  resource: Resource,
  due: DueOutcome,
  { prefix, suffix }: { prefix: string; suffix: string },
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
