import { randomBytes } from "node:crypto";
import { Failure, UsageError } from "../../../base/errors.ts";
import { objectAt, withoutBlanks } from "../../../base/values.ts";
import { hasParameters } from "../../../catalog/parameters/input.ts";
import { annotationOf, type KubeObject, manifestOf, nameOf, namespaceOf } from "../../../k8s/objects.ts";
import type { BindingRequest } from "../../interface/binding.ts";
import type { Subject } from "../../interface/kinds.ts";
import type { Draft } from "../../interface/provisioning.ts";
import { type ReadSession, visible } from "../../interface/reader.ts";
import { labelFor } from "../../shared/naming.ts";
import { requireBroker } from "../broker.ts";
import { externalIdOf } from "../identity.ts";
import { bindingKind, bindingLabels, queueKind, userKind, vhostKind } from "../kinds.ts";
import { addressOf, parseAddress } from "./address.ts";
import { bindingKeys, loginNameOf } from "./stored.ts";

/** It leaves room for the endings of its parts' names, and RabbitMQ's own names hold 255 bytes. */
const longestName = 150;

export function boundBy({ instance, instanceName }: BindingRequest): Subject {
  if (instance === undefined)
    throw new Failure(`a binding is made from ${instanceName}, which cannot be read`);
  return { kind: instance.kind === vhostKind.kind ? vhostKind : queueKind, object: instance };
}

/** Declaring a name that RabbitMQ has takes it over, so no two bindings may ever share one. */
export function uniqueNameFor(binding: KubeObject): string {
  return `${namespaceOf(binding)}.${nameOf(binding)}.${randomBytes(5).toString("hex")}`;
}

export async function draft(
  request: BindingRequest,
  existing: KubeObject | undefined,
  session: ReadSession,
): Promise<Draft> {
  const instance = boundBy(request);
  refuseParameters(request);
  const given = request.flags["amqp-url"];
  const asked = withoutBlanks({
    [bindingKeys.instance]: labelFor(instance),
    [bindingKeys.instanceId]: externalIdOf(instance),
    [bindingKeys.secretName]: request.secretName,
    [bindingKeys.address]: given === undefined ? undefined : parseAddress(given),
  });
  const { name, namespace } = request;
  const bare = manifestOf(bindingKind, { name, namespace }, {});
  if (existing) {
    const differences = Object.entries(asked)
      .map(([key, wanted]) => ({ path: [key], present: annotationOf(existing, key), wanted }))
      .filter(({ present, wanted }) => present !== wanted);
    return { object: bare, differences };
  }

  await checkNew(request, instance, loginNameOf(bare), session);
  const annotations = withoutBlanks({
    ...asked,
    [bindingKeys.address]: asked[bindingKeys.address] ?? (await addressOf(instance.object, session)),
    [bindingKeys.exchange]: instance.kind === queueKind ? uniqueNameFor(bare) : undefined,
  });
  const spec = {
    rabbitmqClusterReference: objectAt(instance.object, "spec.rabbitmqClusterReference"),
    importCredentialsSecret: { name: loginNameOf(bare) },
  };
  return {
    object: manifestOf(bindingKind, { name, namespace, labels: bindingLabels, annotations }, spec),
  };
}

function refuseParameters({ parameters }: BindingRequest): void {
  if (!hasParameters(parameters)) return;
  throw new UsageError("a RabbitMQ binding takes no parameters", {
    advice: [{ say: "For other rights than to one queue or vhost, create a User and a Permission." }],
  });
}

async function checkNew(
  { name, namespace, secretName }: BindingRequest,
  instance: Subject,
  loginName: string,
  session: ReadSession,
): Promise<void> {
  const rename = [{ say: "Choose another with --name." }];
  if (name.length > longestName)
    throw new UsageError(`the name of a RabbitMQ binding holds ${longestName} characters`, {
      advice: rename,
    });
  if (secretName === loginName) {
    throw new UsageError(`the Secret "${loginName}" is the one that the binding's User imports`, {
      advice: [{ say: "Choose another with --secret-name." }],
    });
  }
  const reader = session.cachedReader();
  if (visible(await reader.find({ kind: userKind, namespace, name })))
    throw new Failure(`a RabbitMQ binding is a User, and user/${name} has that name`, { advice: rename });
  await requireBroker(instance.object, reader, session.reporter);
}
