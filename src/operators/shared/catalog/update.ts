import { priceNotice, whyUnread } from "../../../catalog/entries.ts";
import { UnknownName } from "../../../catalog/lookup.ts";
import { entriesOf } from "../../../catalog/parameters/merge.ts";
import { planInClass, requireMovableTo } from "../../../catalog/selection.ts";
import type { PatchOperation } from "../../../k8s/patch.ts";
import { pointer } from "../../../k8s/patch.ts";
import type { Subject } from "../../interface/kinds.ts";
import type { Provisioning, UpdateRequest } from "../../interface/provisioning.ts";
import type { ReadSession } from "../../interface/reader.ts";
import type { Procedure } from "../../interface/steps.ts";
import { type Plans, readCurrent } from "./current-plan.ts";
import { schemaRules, updateSchema } from "./defaults.ts";
import { withRules } from "./drafts.ts";
import { pointAdviceAt, snapshotAdvice } from "./notices.ts";

/** The operator's own update, with the new plan looked up and the parameters checked. */
export async function updateInstance(
  plans: Plans,
  own: Provisioning,
  resource: Subject,
  request: UpdateRequest,
  session: ReadSession,
): Promise<Procedure> {
  const { catalog, plan: current } = await readCurrent(plans, resource, session);
  if (current === undefined) {
    const why = whyUnread(catalog);
    if (why) session.reporter.warn(`nothing is checked, since ${why.message}`);
    return own.update(resource, request, session);
  }

  let plan = current;
  try {
    if (request.plan !== undefined) plan = planInClass(request.plan, current.class, catalog);
  } catch (error) {
    pointAdviceAt(plans.operator, error);
    if (!(error instanceof UnknownName)) throw error;
    const asItIs = await own.update(resource, request, session);
    if (!request.parameters.validate) return asItIs;
    error.advice.push(...snapshotAdvice(catalog, session.cachedReader().now), {
      say: "To send the name as it is, add --validate=false.",
    });
    throw error;
  }
  const named = plan === current ? undefined : plans.requestFor(plan, catalog);
  const rules = { ...schemaRules(plan, updateSchema(plan)), typesFrom: plan.schemas.create };
  const procedure = await own.update(resource, withRules({ ...request, plan: named?.plan }, rules), session);
  if (named === undefined) return procedure;

  requireMovableTo(plan);
  const price = priceNotice(plan);
  if (price) session.reporter.notice(price);
  const fields = entriesOf(named.spec ?? {}).map(
    ([field, value]): PatchOperation => ({ op: "add", path: pointer("spec", field), value }),
  );
  return async (object, reader) => {
    const step = await procedure(object, reader);
    return step.action === "patch" ? { ...step, patch: [...step.patch, ...fields] } : step;
  };
}
