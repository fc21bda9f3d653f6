import { svcat } from "../../base/advice.ts";
import { dryRunSuffix } from "../../base/dry-run.ts";
import { Failure, messageOf } from "../../base/errors.ts";
import type { Result } from "../../base/in-parallel.ts";
import { count } from "../../base/words.ts";
import { namespaceOf } from "../../k8s/objects.ts";
import { argumentsFor, labelFor } from "../../operators/naming.ts";
import type { Resource } from "../../operators/operator.ts";
import { describeAttempt, roughly } from "../../usecases/retry/describe.ts";
import { type DueOutcome, type RetryDueOptions, retryDue } from "../../usecases/retry/retry-due.ts";
import { AlreadyReported } from "../cli/already-reported.ts";
import type { Context } from "../cli/context.ts";
import { chosenOperators } from "../flags/targets.ts";
import { confirmConsequences } from "../shared/consequences.ts";
import { ledgerFor } from "../shared/ledger.ts";

interface Options extends Pick<RetryDueOptions, "flags" | "dryRun" | "timeout"> {
  yes: boolean;
  allNamespaces: boolean;
  selector: string | undefined;
}

/** An object that is refused, or has reached its limit, is reported but is no failure of this run. */
export async function retryAll(context: Context, options: Options): Promise<void> {
  const { io } = context;
  const [session, ledger] = await Promise.all([context.session(), ledgerFor(context)]);
  const query = {
    namespace: options.allNamespaces ? undefined : session.cluster.namespace,
    labelSelector: options.selector,
  };
  const prefixOf = ({ object }: Resource): string =>
    options.allNamespaces ? `${namespaceOf(object)}: ` : "";
  const results: Result<DueOutcome>[] = [];
  const onOutcome = (resource: Resource, result: Result<DueOutcome>): void => {
    results.push(result);
    const prefix = prefixOf(resource);
    if ("value" in result) {
      show(context, resource, result.value, { prefix, suffix: dryRunSuffix(options.dryRun) });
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
  await retryDue(session, ledger, chosenOperators(context), {
    ...options,
    query,
    approve: (consequences) => confirmConsequences(context, consequences, options),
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
      `${count(total("retried", "restored"), "attempt")} ${options.dryRun ? "due" : "made"}`,
      ...others.map(([state, amount]) => `${amount} ${state}`),
    ].join(", "),
  );
  if (results.some((result) => "error" in result)) throw new AlreadyReported();
}

function show(
  { io, clock }: Context,
  resource: Resource,
  swept: DueOutcome,
  { prefix, suffix }: { prefix: string; suffix: string },
): void {
  const label = prefix + labelFor(resource);
  if (swept.outcome === "restored") io.print(`${label} created anew, finishing an earlier attempt${suffix}`);
  if (swept.outcome === "refused") io.warn(prefix + swept.reason, swept.advice);
  if (swept.outcome === "spent" && swept.state !== undefined) {
    io.warn(`${label} has reached its limit of ${count(swept.state.attempts, "attempt")}`, [
      { say: "Once the cause is mended:", run: svcat("retry", ...argumentsFor(resource)) },
    ]);
  }
  if (swept.outcome !== "retried") return;
  const { operation, state, policy, error, isPending } = swept;
  const next =
    state.attempts === policy.maxRetries
      ? "this is the last attempt"
      : `if it fails again, the next attempt is due in ${roughly(state.next - clock.now())}`;
  io.print(`${label} retried (${describeAttempt(state.attempts, policy)})${suffix}`);
  io.notice(`${label}: the ${operation} had failed${error ? ` (${error})` : ""}; ${next}`);
  if (isPending) io.warn(`${label} is still being deleted; a later run creates it anew`);
}
