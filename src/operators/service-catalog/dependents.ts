import { textAt } from "../../base/values.ts";
import { type Address, type KubeObject, nameOf } from "../../k8s/objects.ts";
import type { Operator, Resource, ServiceKind } from "../operator.ts";
import type { Hidden, Survey } from "../survey.ts";
import { bindingKind, clusterScope, instanceKind, namespaceScope } from "./kinds.ts";
import { instanceNameOf, offeringRefOf } from "./references.ts";

export async function dependentsOf(
  operator: Operator,
  address: Address & { kind: ServiceKind },
  survey: Survey,
): Promise<Resource[] | Hidden> {
  const { role } = address.kind;
  if (role === "binding") return [];
  const kind = role === "instance" ? bindingKind : instanceKind;
  const objects =
    role === "instance"
      ? await survey.where(bindingKind, address.namespace, instanceNameOf, address.name)
      : await instancesOf(address, survey);
  return objects === "hidden" ? objects : objects.map((object) => ({ operator, kind, object }));
}

async function instancesOf(broker: Address, survey: Survey): Promise<KubeObject[] | Hidden> {
  const scope = broker.kind.namespaced ? namespaceScope : clusterScope;
  const namespace = broker.kind.namespaced ? broker.namespace : undefined;
  const [classes, instances] = await Promise.all([
    survey.all(scope.class, namespace),
    survey.all(instanceKind, namespace),
  ]);
  if (classes === "hidden" || instances === "hidden") return "hidden";
  const offered = new Set(
    classes.filter((entry) => textAt(entry, `spec.${scope.brokerField}Name`) === broker.name).map(nameOf),
  );
  return instances.filter((instance) => {
    const ref = offeringRefOf(instance);
    return ref?.class.kind === scope.class && offered.has(ref.class.name);
  });
}
