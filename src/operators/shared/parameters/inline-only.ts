import { UsageError } from "../../../base/errors.ts";
import type { ParameterInput } from "../../../catalog/parameters/input.ts";
import type { ServiceKind } from "../../interface/kinds.ts";
import type { PlanNaming } from "../../interface/plan-naming.ts";
import type { Provisioning } from "../../interface/provisioning.ts";
import { withRules } from "../catalog/drafts.ts";

/** Applies `inlineOnly`, so that an operator's own `draft` and `update` need not know of Secrets. */
export function refusingSecrets(own: Provisioning, { kindOf }: PlanNaming): Provisioning {
  const { inlineOnly } = own;
  if (inlineOnly === undefined) return own;
  const { advice } = inlineOnly;
  const refusal = (kind: ServiceKind): UsageError => new UsageError(inlineOnly.refusal(kind), { advice });
  const advised = <T extends { parameters: ParameterInput }>(request: T): T =>
    withRules(request, { ...request.parameters.planRules, secretAdvice: advice });
  return {
    ...own,
    async draft(request, existing, session) {
      const { parameters, chosenPlan } = request;
      if (parameters.secrets.length > 0)
        throw refusal((chosenPlan && kindOf?.(chosenPlan)) ?? own.kindFor(request));
      return own.draft(advised(request), existing, session);
    },
    async update(resource, request, session) {
      // The operator may refuse any update of this object, which says more.
      const procedure = await own.update(resource, advised(request), session);
      if (request.parameters.secrets.length > 0) throw refusal(resource.kind);
      return procedure;
    },
  };
}
