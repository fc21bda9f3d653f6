import { Failure } from "../../base/errors.ts";
import { CatalogForbidden } from "../../catalog/selection.ts";
import { defaultOperator } from "../../engine/default-operator.ts";
import { installedOperators } from "../../engine/locate.ts";
import { isStatusError, NotInstalled } from "../../k8s/errors.ts";
import { isUnsupported } from "../../operators/interface/unsupported.ts";
import type { Operator } from "../../operators/operator.ts";
import type { UseCaseContext } from "../context.ts";

/** Runs `work` with the operator whose catalog is meant. Whether it is installed is asked only after a refusal. */
export async function withCatalogOperator<T>(
  context: UseCaseContext,
  work: (operator: Operator) => Promise<T>,
): Promise<T> {
  const operator = await defaultOperator(context, context.operators, "catalog");
  try {
    return await work(operator);
  } catch (error) {
    // RBAC refuses even kinds that do not exist.
    const mayBeAbsent =
      error instanceof NotInstalled || error instanceof CatalogForbidden || isStatusError(error, "forbidden");
    if (!mayBeAbsent) throw error;
    const installed = await installedOperators(context, context.operators);
    if (installed.includes(operator)) throw error;
    const refusals = installed.map(({ catalog }) => catalog).filter(isUnsupported);
    throw new Failure(`${operator.title} is not installed on ${context.cluster.server}`, {
      details: refusals.map(({ unsupported }) => unsupported),
      advice: [
        ...refusals.flatMap(({ advice = [] }) => advice),
        { say: "Check that this is the cluster you mean, and choose another with --context." },
      ],
    });
  }
}
