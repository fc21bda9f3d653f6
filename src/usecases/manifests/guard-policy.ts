import { groupBy } from "../../base/group-by.ts";
import { type KubeObject, qualifiedPlural } from "../../k8s/objects.ts";
import type { ServiceKind } from "../../operators/interface/kinds.ts";
import type { Operator } from "../../operators/operator.ts";

export const abandonVerb = "abandon";
const name = "svcat-abandon-guard";

/**
 * Under this policy an operator's finalizer is removed only by someone with the verb `abandon`, or by the
 * operator, which is told apart by a role that names the status. It needs Kubernetes 1.30.
 */
export function guardPolicy(operators: Operator[]): KubeObject[] {
  const kinds = operators
    .flatMap((operator) => operator.kinds)
    .filter(({ finalizers }) => finalizers.length > 0);
  const holds = (object: string): string =>
    `has(${object}.metadata.finalizers) && variables.finalizer in ${object}.metadata.finalizers`;
  const may = (verb: string, subresource = ""): string =>
    `authorizer.group(request.resource.group).resource(request.resource.resource)${subresource}` +
    `.namespace(has(oldObject.metadata.namespace) ? oldObject.metadata.namespace : "").name(request.name).check("${verb}").allowed()`;
  const apiVersion = "admissionregistration.k8s.io/v1";
  const spec = {
    failurePolicy: "Fail",
    matchConstraints: {
      resourceRules: [...groupBy(kinds, ({ group }) => group)].map(([group, inGroup]) => ({
        apiGroups: [group],
        apiVersions: ["*"],
        operations: ["UPDATE"],
        resources: inGroup.map(({ plural }) => plural),
      })),
    },
    variables: [
      {
        name: "finalizer",
        expression: finalizerOfRequest(kinds),
      },
      { name: "removed", expression: `${holds("oldObject")} && !(${holds("object")})` },
      {
        // Only `resources: ["*"]` covers a subresource that does not exist, and it covers the status by accident.
        name: "isOperator",
        expression: `${may("update", '.subresource("status")')} &&\n!${may("update", '.subresource("no-such-subresource")')}`,
      },
    ],
    validations: [
      {
        expression: ["!variables.removed", "variables.isOperator", may(abandonVerb)].join(" ||\n"),
        reason: "Forbidden",
        message: `removing this finalizer leaves the service behind, and needs the RBAC verb "${abandonVerb}"`,
      },
    ],
  };
  return [
    { apiVersion, kind: "ValidatingAdmissionPolicy", metadata: { name }, spec },
    {
      apiVersion,
      kind: "ValidatingAdmissionPolicyBinding",
      metadata: { name },
      spec: { policyName: name, validationActions: ["Deny"] },
    },
  ];
}

/** An expression may be 100,000 characters long, so the finalizer that a provider's kinds share is written once. */
function finalizerOfRequest(kinds: ServiceKind[]): string {
  const finalizerOf = ({ finalizers }: ServiceKind): string | undefined => finalizers[0];
  const alike = groupBy(
    kinds.filter(({ discovered }) => discovered),
    finalizerOf,
  );
  const [usual] = [...alike].sort(([, one], [, other]) => other.length - one.length).map(([name]) => name);
  const others = kinds.filter((kind) => finalizerOf(kind) !== usual);
  const table = JSON.stringify(
    Object.fromEntries(others.map((kind) => [qualifiedPlural(kind), finalizerOf(kind)])),
    undefined,
    2,
  );
  const key = 'request.resource.resource + "." + request.resource.group';
  if (usual === undefined) return `${table}[${key}]`;
  return others.length === 0 ? JSON.stringify(usual) : `${table}[?${key}].orValue(${JSON.stringify(usual)})`;
}
