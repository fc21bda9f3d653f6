import { isUnsupported } from "../operators/interface/unsupported.ts";
import type { Operator } from "../operators/operator.ts";
import { installedOperators, whichOperator } from "./locate.ts";
import type { Session } from "./session.ts";

/**
 * The operator that a command about no particular object means. If none has the capability, it is one whose
 * refusal can be shown. The cluster is asked only when several have it.
 */
export async function defaultOperator(
  session: Session,
  operators: Operator[],
  capability: "catalog" | "resolving",
): Promise<Operator> {
  const able = operators.filter((operator) => !isUnsupported(operator[capability]));
  const installed = able.length > 1 ? await installedOperators(session, able) : [];
  const candidates = [installed, able, operators].find(({ length }) => length > 0) ?? [];
  const [only, ...others] = candidates;
  const meant = others.length === 0 ? only : candidates.find(({ isDefault }) => isDefault);
  if (meant === undefined) throw whichOperator("this could be meant for", candidates);
  return meant;
}
