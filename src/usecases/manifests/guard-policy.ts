import { groupBy } from "../../base/group-by.ts";
import { type KubeObject, qualifiedPlural } from "../../k8s/objects.ts";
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
  const finalizers = Object.fromEntries(kinds.map((kind) => [qualifiedPlural(kind), kind.finalizers[0]]));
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
        expression: `${JSON.stringify(finalizers, undefined, 2)}[request.resource.resource + "." + request.resource.group]`,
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
