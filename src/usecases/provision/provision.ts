import { inNamespace, svcat } from "../../base/advice.ts";
import { namesNoService } from "../../catalog/selection.ts";
import { ownKind } from "../../engine/discover-kinds.ts";
import { createHolderIndex } from "../../engine/holders.ts";
import type { InstanceRequest } from "../../operators/interface/provisioning.ts";
import { isUnsupported, supported } from "../../operators/interface/unsupported.ts";
import type { Resource } from "../../operators/operator.ts";
import type { UseCaseContext } from "../context.ts";
import { type OutcomeListener, reportAndWait } from "../outcome.ts";
import { chooseOperator } from "./choose-operator.ts";
import { converge } from "./converge.ts";
import { ensureCreated } from "./create.ts";
import { type GuidePrompter, guide } from "./guide.ts";
import type { Labels } from "./labels.ts";
import { checkForOrphans } from "./orphans.ts";
import { createParameterSecret } from "./parameter-secret.ts";
import {
  type RetentionListener,
  type RetentionOptions,
  refuseIfRetained,
  waitAndRetain,
  withDeletionPolicy,
} from "./retention.ts";

export type ProvisionRequest = Omit<InstanceRequest, "namespace"> &
  RetentionOptions & {
    labels: Labels;
    /** An instance that differs is changed, and not refused. */
    update: boolean;
  };

/** With a prompter, a request that names no service is completed by asking. */
export async function provision(
  context: UseCaseContext,
  request: ProvisionRequest,
  listener: OutcomeListener & RetentionListener,
  prompter?: GuidePrompter,
): Promise<Resource> {
  const { name, dryRun, deletionPolicy } = request;
  const { namespace } = context.cluster;
  const given = { ...request, namespace };
  const reader = context.cachedReader();
  const { operator, explain } = await chooseOperator(context, reader, given);
  const provisioning = supported(operator.provisioning);
  if (deletionPolicy === "retain") supported(operator.retention);
  const needsGuide =
    namesNoService(provisioning.queryOf?.(given) ?? given) && !isUnsupported(operator.catalog);
  const wanted = needsGuide && prompter ? await guide(context, operator, given, prompter) : given;

  const chosen =
    (await provisioning.chooseKind?.(wanted, context).catch(explain)) ?? provisioning.kindFor(wanted);
  const kind = ownKind(operator, chosen);
  const index = createHolderIndex(context, context.ledger, context.allOperators);
  const outcome = await ensureCreated(context, reader, {
    operator,
    ref: { kind, namespace, name },
    draft: async (existing) => {
      const drafting = provisioning.draft(wanted, existing, context).catch(explain);
      const [drafted] = await Promise.all([drafting, existing ?? index.scan()]);
      if (!existing)
        await checkForOrphans(context, index, { operator, kind, object: drafted.object }, dryRun);
      const { newSecret } = wanted.parameters;
      if (!existing && newSecret) await createParameterSecret(context, newSecret, dryRun);
      return existing ? drafted : withDeletionPolicy(drafted, operator, request);
    },
    update: request.update
      ? (existing, mismatch) =>
          converge(context, existing, mismatch, {
            ...request,
            ...wanted,
            wait: request.wait || deletionPolicy === "retain",
          })
      : undefined,
    labels: request.labels,
    // A label may be what a clean-up selects by, so an instance that exists gets one only on request.
    relabels: request.update,
    dryRun,
    ifDifferent: [
      {
        say: "Choose another name, or look at the one that is there:",
        run: svcat(
          "describe",
          ...(kind.discovered ? [`${kind.noun}/${name}`] : ["instance", name]),
          ...inNamespace(namespace),
        ),
      },
      request.update
        ? { say: "--update changes only the plan, the labels and the parameters that can be changed." }
        : {
            say: "Add --update to bring it to this state. To change its plan or parameters, see:",
            run: svcat("update", "instance", "--help"),
          },
    ],
  });

  const { resource } = outcome;
  if (deletionPolicy === "delete") refuseIfRetained(resource);
  if (deletionPolicy !== "retain" && request.maxRetries === undefined)
    return reportAndWait(context, outcome, request, listener);
  await listener.onOutcome(outcome);
  return waitAndRetain(context, outcome, request, listener);
}
