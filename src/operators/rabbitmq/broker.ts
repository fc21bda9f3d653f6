import { kubectl } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import type { Reporter } from "../../base/reporter.ts";
import { numberAt, textAt } from "../../base/values.ts";
import { annotationOf, coreKinds, type KubeObject, namespaceOf, type ObjectRef } from "../../k8s/objects.ts";
import type { Cause } from "../interface/diagnosis.ts";
import type { CachedReader } from "../interface/reader.ts";
import { missingSecret } from "../shared/causes.ts";
import { clusterKind } from "./kinds.ts";
import { secretTrouble } from "./secrets.ts";

const allowedNamespaces = "rabbitmq.com/topology-allowed-namespaces";

/** A RabbitmqCluster, or the Secret that says how to reach a broker elsewhere. */
export function brokerOf(object: KubeObject): ObjectRef {
  const namespace = textAt(object, "spec.rabbitmqClusterReference.namespace") ?? namespaceOf(object);
  const secret = textAt(object, "spec.rabbitmqClusterReference.connectionSecret.name");
  return secret === undefined
    ? { kind: clusterKind, namespace, name: textAt(object, "spec.rabbitmqClusterReference.name") ?? "" }
    : { kind: coreKinds.secret, namespace, name: secret };
}

export function brokerLabel({ kind, namespace = "", name }: ObjectRef): string {
  return `${kind.kind} ${namespace}/${name}`;
}

export function admits(broker: KubeObject, namespace: string): boolean {
  const allowed = annotationOf(broker, allowedNamespaces)?.split(",") ?? [];
  return namespace === namespaceOf(broker) || allowed.includes("*") || allowed.includes(namespace);
}

/** What keeps the operator from so much as calling the broker for this object. */
export async function brokerTrouble(object: KubeObject, reader: CachedReader): Promise<Cause | undefined> {
  const ref = brokerOf(object);
  if (ref.name === "") return undefined;
  const unusable = ref.kind === coreKinds.secret ? await secretTrouble(ref, reader) : undefined;
  if (unusable) return unusable;
  const broker = await reader.find(ref);
  if (broker === "forbidden") return undefined;
  const culprit = brokerLabel(ref);
  if (!broker) {
    const advice = [{ say: `Create the ${culprit}.` }];
    return { code: "broker-missing", summary: `the ${culprit} does not exist`, advice, culprit };
  }

  const namespace = namespaceOf(object) ?? "";
  const allowed = annotationOf(broker, allowedNamespaces)?.split(",") ?? [];
  if (!admits(broker, namespace)) {
    const annotation = `${allowedNamespaces}=${[...allowed, namespace].join(",")}`;
    const target = [ref.kind.plural, ref.name, "-n", ref.namespace ?? ""];
    return {
      code: "namespace-not-allowed",
      summary: `the ${culprit} does not admit objects from namespace ${namespace}`,
      advice: [{ say: "Admit it:", run: kubectl("annotate", ...target, "--overwrite", annotation) }],
      culprit,
    };
  }
  if (numberAt(broker, "spec.replicas") === 0) {
    const advice = [{ say: `Scale up the ${culprit}.` }];
    return { code: "broker-stopped", summary: `the ${culprit} is scaled to zero`, advice, culprit };
  }
  // The operator takes a cluster without its login for one that does not exist, and reports nothing.
  const login = textAt(broker, "status.binding.name");
  const missing = await missingSecret(login, ref.namespace, "credentials", reader);
  return missing && { ...missing, summary: `the ${culprit} is unusable: ${missing.summary}` };
}

/** The operator takes a cluster that is missing, stopped or without its login to be gone for good. */
export async function whyBrokerIsSkipped(
  object: KubeObject,
  reader: CachedReader,
): Promise<string | undefined> {
  const trouble = brokerOf(object).kind === clusterKind ? await brokerTrouble(object, reader) : undefined;
  if (trouble === undefined || trouble.code === "namespace-not-allowed") return undefined;
  return `${trouble.summary}, so the operator drops the object without calling RabbitMQ`;
}

/** For something new. A broker that is only stopped may be started again, so that is a warning. */
export async function requireBroker(
  object: KubeObject,
  reader: CachedReader,
  reporter: Reporter,
): Promise<void> {
  const trouble = await brokerTrouble(object, reader);
  if (trouble?.code === "broker-stopped") reporter.warn(trouble.summary, trouble.advice);
  else if (trouble) throw new Failure(trouble.summary, { advice: trouble.advice });
}
