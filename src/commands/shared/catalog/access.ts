import { Failure } from "../../../base/errors.ts";
import { CatalogHidden } from "../../../catalog/selection.ts";
import { defaultOperator } from "../../../engine/default-operator.ts";
import { installedOperators } from "../../../engine/locate.ts";
import type { Session } from "../../../engine/session.ts";
import { isStatusError, NotInstalled } from "../../../k8s/errors.ts";
import { isUnsupported, supported } from "../../../operators/interface/unsupported.ts";
import type { Operator } from "../../../operators/operator.ts";
import type { Editor } from "../../../usecases/catalog/editor.ts";
import type { Context } from "../../cli/context.ts";
import { chosenOperators } from "../../flags/targets.ts";

export interface CatalogAccess extends Editor {
  operator: Operator;
}

/** Runs `work` with the operator that keeps a catalog. Whether it is installed is asked only after a refusal. */
export async function withCatalog(
  context: Context,
  { dryRun }: Pick<Editor, "dryRun">,
  work: (access: CatalogAccess) => Promise<void>,
): Promise<void> {
  const operators = chosenOperators(context);
  const session = await context.session();
  const operator = await defaultOperator(session, operators, "catalog");
  const cataloguing = {
    ...supported(operator.catalog),
    ...supported(operator.settings),
    ...supported(operator.brokers),
  };
  try {
    await work({ session, operator, cataloguing, dryRun });
  } catch (error) {
    // RBAC refuses even kinds that do not exist.
    if (
      error instanceof NotInstalled ||
      error instanceof CatalogHidden ||
      isStatusError(error, "forbidden")
    ) {
      await refuseIfNotInstalled(session, operator, operators);
    }
    throw error;
  }
}

async function refuseIfNotInstalled(
  session: Session,
  wanted: Operator,
  operators: Operator[],
): Promise<void> {
  const installed = await installedOperators(session, operators);
  if (installed.includes(wanted)) return;
  const refusals = installed.map(({ catalog }) => catalog).filter(isUnsupported);
  throw new Failure(`${wanted.title} is not installed on ${session.cluster.server}`, {
    details: refusals.map(({ unsupported }) => unsupported),
    advice: [
      ...refusals.flatMap(({ advice = [] }) => advice),
      { say: "Check that this is the cluster you mean, and choose another with --context." },
    ],
  });
}
