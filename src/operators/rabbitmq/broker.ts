import { kubectl } from "../../base/advice.ts";
import { numberAt, textAt } from "../../base/values.ts";
import { type Address, annotationOf, coreKinds, type KubeObject, namespaceOf } from "../../k8s/objects.ts";
import type { Cause } from "../operator.ts";
import { missingSecret } from "../shared/causes.ts";
import type { Survey } from "../survey.ts";
import { clusterKind } from "./kinds.ts";

const allowedNamespaces = "rabbitmq.com/topology-allowed-namespaces";

/** A RabbitmqCluster, or the Secret that says how to reach a broker elsewhere. */
export function brokerOf(object: KubeObject): Address {
  const namespace = textAt(object, "spec.rabbitmqClusterReference.namespace") ?? namespaceOf(object);
  const secret = textAt(object, "spec.rabbitmqClusterReference.connectionSecret.name");
  return secret === undefined
    ? { kind: clusterKind, namespace, name: textAt(object, "spec.rabbitmqClusterReference.name") ?? "" }
    : { kind: coreKinds.secret, namespace, name: secret };
}

export function brokerLabel({ kind, namespace = "", name }: Address): string {
  return `${kind.kind} ${namespace}/${name}`;
}

/** What keeps the operator from so much as calling the broker for this object. */
export async function brokerTrouble(object: KubeObject, survey: Survey): Promise<Cause | undefined> {
  const address = brokerOf(object);
  if (address.name === "") return undefined;
  const broker = await survey.find(address);
  if (broker === "hidden") return undefined;
  const culprit = brokerLabel(address);
  if (!broker) {
    const advice = [{ say: `Create the ${culprit}.` }];
    return { code: "broker-missing", summary: `the ${culprit} does not exist`, advice, culprit };
  }

  const namespace = namespaceOf(object) ?? "";
  const allowed = annotationOf(broker, allowedNamespaces)?.split(",") ?? [];
  if (namespace !== address.namespace && !allowed.includes("*") && !allowed.includes(namespace)) {
    const annotation = `${allowedNamespaces}=${[...allowed, namespace].join(",")}`;
    const target = [address.kind.plural, address.name, "-n", address.namespace ?? ""];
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
  const missing = await missingSecret(login, address.namespace, "credentials", survey);
  return missing && { ...missing, summary: `the ${culprit} is unusable: ${missing.summary}` };
}
