import type { KubeObject } from "../k8s/objects.ts";
import type { Operator } from "../operators/operator.ts";
import { renderYaml } from "../render/data.ts";
import { guardPolicy } from "../usecases/manifests/guard-policy.ts";
import { roles } from "../usecases/manifests/roles.ts";
import type { CommandSpec } from "./cli/command-spec.ts";
import type { Context } from "./cli/context.ts";
import { ledgerNamespaceOf, reachedOperators } from "./cli/use-case-context.ts";
import { type OutputFlags, outputOption, printData } from "./views/print.ts";

export const guardCommand: CommandSpec = {
  name: "guard",
  summary: "A policy that keeps abandoning to administrators",
  description:
    "Print a ValidatingAdmissionPolicy under which removing an operator's finalizer needs the RBAC verb abandon, whichever tool tries. It needs Kubernetes 1.30 or later.",
  options: () => [outputOption],
  examples: [["Enforce it", "{svcat} manifests guard | kubectl apply -f -"]],
  run: async (context, flags: OutputFlags) => print(context, guardPolicy(await covered(context)), flags),
};

export const rbacCommand: CommandSpec = {
  name: "rbac",
  summary: "Least-privilege roles",
  description:
    "Print a role for each job, from developer to break-glass admin, with the ledger's namespace and the resource through which developers submit records. " +
    "Under --operator, they cover the cloud resources' kinds that the cluster has now.",
  options: () => [outputOption],
  examples: [
    ["For Service Catalog alone", "{svcat} manifests rbac --operator service-catalog | kubectl apply -f -"],
    ["With this cluster's cloud resources", "{svcat} manifests rbac --operator all | kubectl apply -f -"],
  ],
  run: async (context, flags: OutputFlags) =>
    print(context, roles(await covered(context), ledgerNamespaceOf(context)), flags),
};

/** Kinds from discovery are asked of the cluster, and only under `--operator`. */
async function covered(context: Context): Promise<Operator[]> {
  return (await reachedOperators(context)).filter(({ kinds }) => kinds.length > 0);
}

async function print(context: Context, items: KubeObject[], flags: OutputFlags): Promise<void> {
  if (flags.output !== "yaml" && (await printData(context, flags, { apiVersion: "v1", kind: "List", items })))
    return;
  context.io.printRendered((await Promise.all(items.map((item) => renderYaml(item)))).join("---\n"));
}
