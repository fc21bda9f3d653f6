import { kubectl } from "../../base/advice.ts";
import { Failure, UsageError } from "../../base/errors.ts";
import { didYouMean } from "../../base/suggest.ts";
import { type JsonObject, objectAt, textAt } from "../../base/values.ts";
import { listOf } from "../../base/words.ts";
import { type KubeObject, manifestOf, nameOf } from "../../k8s/objects.ts";
import type { PatchOperation } from "../../k8s/patch.ts";
import type { ServiceKind, Subject } from "../interface/kinds.ts";
import type { Draft, InstanceRequest, Provisioning, UpdateRequest } from "../interface/provisioning.ts";
import type { ReadSession } from "../interface/reader.ts";
import { type CachedReader, visible } from "../interface/reader.ts";
import type { Procedure } from "../interface/steps.ts";
import { noTouch, updating } from "../shared/drafting.ts";
import { changeParameters, settleParameters } from "../shared/parameters/spec.ts";
import { requireBroker } from "./broker.ts";
import { clusterKind, queueKind, vhostKind } from "./kinds.ts";
import { nestedArguments, queueTypes, rulesFor, settingsOf, vhostPlan } from "./parameters.ts";

/** The class may be left out where the rest can only mean a queue. */
function kindFor({ class: name, plan = "", flags, namespace }: InstanceRequest): ServiceKind {
  const isQueue = queueTypes.includes(plan) || Object.keys(flags).length > 0;
  const kind =
    name === undefined && isQueue ? queueKind : [queueKind, vhostKind].find(({ noun }) => noun === name);
  if (kind) return kind;
  throw new UsageError("RabbitMQ needs --class queue or --class vhost", {
    advice: [
      { say: "Apply its other kinds from a manifest:", run: kubectl("apply", "-f", "FILE", "-n", namespace) },
    ],
  });
}

function fieldsOf(kind: ServiceKind, { plan, flags }: InstanceRequest): JsonObject {
  if (kind === vhostKind) {
    if ((plan ?? vhostPlan) === vhostPlan && flags.vhost === undefined) return {};
    throw new UsageError("a vhost takes neither --plan nor --vhost", {
      advice: [{ say: "To choose the type of its queues, add -p defaultQueueType=quorum." }],
    });
  }
  if (plan !== undefined && !queueTypes.includes(plan)) {
    throw new UsageError(`a queue's plan is its type: ${listOf(queueTypes, "or")}`, {
      advice: didYouMean(plan, queueTypes),
    });
  }
  return { type: plan, vhost: flags.vhost ?? "/", durable: true };
}

function parseName(flag: string, given: string): { name: string; namespace?: string } {
  const [, namespace, name] = /^(?:([^/]+)\/)?([^/]+)$/.exec(given) ?? [];
  if (name === undefined) throw new UsageError(`--${flag} takes NAME or NAMESPACE/NAME`);
  return namespace === undefined ? { name } : { name, namespace };
}

function givenReference({ flags }: InstanceRequest): JsonObject | undefined {
  const { "rabbitmq-cluster": cluster, "connection-secret": secret } = flags;
  if (secret === undefined) return cluster === undefined ? undefined : parseName("rabbitmq-cluster", cluster);
  if (cluster !== undefined) {
    throw new UsageError("--rabbitmq-cluster and --connection-secret each name a broker", {
      advice: [{ say: "Give only one of them." }],
    });
  }
  const { name, ...place } = parseName("connection-secret", secret);
  return { connectionSecret: { name }, ...place };
}

async function onlyCluster({ namespace }: InstanceRequest, reader: CachedReader): Promise<JsonObject> {
  const names = visible(await reader.all(clusterKind, namespace))?.map(nameOf) ?? [];
  if (names.length === 1) return { name: names[0] };
  throw new UsageError("name the RabbitmqCluster with --rabbitmq-cluster [NAMESPACE/]NAME", {
    details: names,
    advice: [{ say: "For a RabbitMQ that runs elsewhere, use --connection-secret instead." }],
  });
}

async function draft(
  request: InstanceRequest,
  existing: KubeObject | undefined,
  session: ReadSession,
): Promise<Draft> {
  const kind = kindFor(request);
  const reader = session.cachedReader();
  const defaults = { name: request.name, ...fieldsOf(kind, request) };
  const { fields, origins } = await settleParameters(
    request.parameters,
    request.namespace,
    session,
    rulesFor(kind),
  );
  const nested = nestedArguments(fields.parameters);
  if (nested)
    throw new UsageError(nested, { advice: [{ say: "Give each argument a text, a number or a boolean." }] });
  const chosen = givenReference(request) ?? (existing ? undefined : await onlyCluster(request, reader));
  const reference = chosen && { rabbitmqClusterReference: chosen };
  const object = manifestOf(kind, request, { ...defaults, ...fields.parameters, ...reference });

  // The reference cannot be changed later, and the operator says nothing of a cluster that is missing.
  if (!existing) await requireBroker(object, reader, session.reporter);
  return { object, origins };
}

function update({ kind, object }: Subject, request: UpdateRequest, session: ReadSession): Procedure {
  if (request.plan !== undefined && request.plan !== textAt(object, "spec.type"))
    throw unchangeable(kind, "plan");
  return updating(kind, (present) => changeSettings(kind, present, request, session));
}

async function changeSettings(
  kind: ServiceKind,
  object: KubeObject,
  request: UpdateRequest,
  session: ReadSession,
): Promise<PatchOperation[]> {
  const { fixed, changeable } = settingsOf(kind);
  const settings = Object.entries(objectAt(object, "spec") ?? {}).filter(
    ([name]) => Object.hasOwn(fixed, name) || Object.hasOwn(changeable, name),
  );
  const asParameters = { spec: { parameters: Object.fromEntries(settings) } };
  const changes = await changeParameters(asParameters, request, session, rulesFor(kind));
  return changes.map((change) => {
    const path = change.path.replace("/parameters", "");
    const [, , name = ""] = path.split("/");
    if (!Object.hasOwn(changeable, name)) throw unchangeable(kind, name);
    return { ...change, path };
  });
}

function unchangeable(kind: ServiceKind, what: string): Failure {
  const changeable = listOf(Object.keys(settingsOf(kind).changeable));
  return new Failure(`a ${kind.noun}'s ${what} cannot be changed; only ${changeable} can`, {
    advice: [{ say: `Provision another ${kind.noun}, and move the messages.` }],
  });
}

export const provisioning: Provisioning = {
  inlineOnly: { refusal: ({ noun }) => `a ${noun} takes no parameters from a Secret` },
  flags: [
    {
      name: "rabbitmq-cluster",
      value: "name",
      description: "RabbitMQ: the RabbitmqCluster to declare it in, as NAME or NAMESPACE/NAME",
    },
    {
      name: "connection-secret",
      value: "name",
      description:
        "RabbitMQ: instead of a cluster, the Secret with a broker's uri, username and password, as NAME or NAMESPACE/NAME",
    },
    { name: "vhost", value: "name", description: 'RabbitMQ: the vhost of a queue, instead of "/"' },
  ],
  kindFor,
  draft,
  update,
  touch: noTouch("the RabbitMQ topology operator"),
};
