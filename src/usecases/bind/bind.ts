import { inNamespace, svcat } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import { createHolderIndex } from "../../engine/holders.ts";
import {
  installedOperators,
  NotFound,
  nounFor,
  type ResourceName,
  requireInstalled,
  requireResource,
} from "../../engine/locate.ts";
import { findNamesakes, requireUnclaimed } from "../../engine/namesakes.ts";
import { runSteps } from "../../engine/run-steps.ts";
import { isStatusError } from "../../k8s/errors.ts";
import { isTerminating, type KubeObject } from "../../k8s/objects.ts";
import type { BindingRequest } from "../../operators/interface/binding.ts";
import { isUnsupported, supported } from "../../operators/interface/unsupported.ts";
import type { Operator, Resource } from "../../operators/operator.ts";
import type { UseCaseContext } from "../context.ts";
import { type OutcomeListener, reportAndWait } from "../outcome.ts";
import { ensureCreated } from "../provision/create.ts";
import type { Labels } from "../provision/labels.ts";
import { flagOfNoUse, refuseForeignFlags } from "../provision/operator-flags.ts";
import { type RetentionOptions, waitUntilReady } from "../provision/retention.ts";
import { waitWithProgress } from "../wait/wait-with-progress.ts";
import { requireFreeSecretName } from "./secret-name.ts";

export interface BindRequest
  extends Omit<BindingRequest, "namespace" | "instanceName" | "instance">,
    Omit<RetentionOptions, "deletionPolicy"> {
  labels: Labels;
  target: Omit<ResourceName, "namespace">;
}

export async function bind(
  context: UseCaseContext,
  request: BindRequest,
  listener: OutcomeListener,
): Promise<Resource> {
  const { target, name } = request;
  const { namespace } = context.cluster;
  const { instanceNamespace = namespace } = request;
  const operators = instanceNamespace === namespace ? context.operators : await crossingOperators(context);
  const { operator, object: instance } = await findInstance(context, operators, {
    ...target,
    namespace: instanceNamespace,
  });
  const binding = supported(operator.binding);
  refuseForeignFlags(operator, "binding", request.flags);
  if (request.secretTransforms && !binding.transformsSecrets)
    throw flagOfNoUse("--secret-transform", operator);
  if (instance && isTerminating(instance)) {
    throw new Failure(`instance/${target.name} is scheduled for deletion, and takes no new bindings`, {
      advice: [
        {
          say: "See what it waits for:",
          run: svcat("doctor", `instance/${target.name}`, ...inNamespace(instanceNamespace)),
        },
      ],
    });
  }

  const { kind } = binding;
  const reader = context.cachedReader();
  const wanted: BindingRequest = { ...request, namespace, instanceName: target.name, instance };
  const ref = { kind, namespace, name };
  let isMended = false;
  const assemble = async (draft: KubeObject): Promise<KubeObject> => {
    const procedure = await binding.assemble?.(draft, wanted, context);
    if (procedure === undefined) return draft;
    const { dryRun, timeout } = request;
    const { object, written } = await runSteps(context, { ref }, procedure, { dryRun, timeout });
    isMended = written.length > 0;
    return object ?? draft;
  };
  const outcome = await ensureCreated(context, reader, {
    operator,
    ref,
    create: binding.assemble && assemble,
    draft: async (existing) => {
      if (existing) return binding.draft(wanted, existing, context);
      const index = createHolderIndex(context, context.ledger, context.allOperators);
      await Promise.all([requireFreeSecretName(context, reader, wanted), index.scan()]);
      const drafted = await binding.draft(wanted, undefined, context);
      const resource = { operator, kind, object: drafted.object };
      await requireUnclaimed(context, index, resource, instance);
      for (const { summary, advice } of await findNamesakes(index, resource))
        context.reporter.warn(`binding/${name}: ${summary}`, advice);
      return drafted;
    },
    labels: request.labels,
    relabels: true,
    dryRun: request.dryRun,
    ifDifferent: [
      {
        say: "A binding cannot be changed. Choose another name with --name, or remove this one:",
        run: svcat("unbind", "--name", name, ...inNamespace(namespace)),
      },
    ],
  });
  if (outcome.result !== "created") {
    await assemble(outcome.resource.object);
    if (isMended) outcome.result = "updated";
  }
  if (request.maxRetries === undefined || request.dryRun)
    return reportAndWait(context, outcome, request, listener);
  await listener.onOutcome(outcome);
  const deadline = context.clock.now() + request.timeout;
  const retried = await waitUntilReady(context, outcome.resource, request);
  // A binding of several objects works only once all of them are ready.
  const options = { timeout: Math.max(deadline - context.clock.now(), 0), onDone: listener.onReady };
  return (await waitWithProgress(context, [retried], "ready", options))[0] ?? retried;
}

async function crossingOperators(context: UseCaseContext): Promise<Operator[]> {
  const installed = await requireInstalled(context, context.operators);
  const able = installed.filter(({ binding }) => !isUnsupported(binding) && binding.crossesNamespaces);
  if (able.length === 0) throw flagOfNoUse("--instance-namespace", installed[0] as Operator);
  return able;
}

/** The binding can be made without its instance, which may come later, or be hidden from a user who may only bind. */
async function findInstance(
  context: UseCaseContext,
  operators: Operator[],
  target: ResourceName,
): Promise<{ operator: Operator; object?: KubeObject }> {
  try {
    return await requireResource(context, operators, target);
  } catch (error) {
    const isMissing = error instanceof NotFound && nounFor(context.allOperators, target.word) === "instance";
    if (!isMissing && !isStatusError(error, "forbidden")) throw error;
    const installed = await installedOperators(context, operators);
    const able = installed.filter(({ binding }) => !isUnsupported(binding) && !binding.needsInstance);
    // As in provision, the default operator is the one meant when nothing else tells.
    const preferred = isMissing ? able.find(({ isDefault }) => isDefault) : undefined;
    const operator = preferred ?? (able.length === 1 ? able[0] : undefined);
    if (operator === undefined) throw error;
    if (isMissing) context.reporter.warn(`${error.message}; the binding waits until it exists`, error.advice);
    return { operator };
  }
}
