import type { Command } from "commander";
import type { KubeObject } from "../k8s/objects.ts";
import { renderYaml } from "../render/data.ts";
import { guardPolicy } from "../usecases/manifests/guard-policy.ts";
import { roles } from "../usecases/manifests/roles.ts";
import type { Context } from "./cli/context.ts";
import { withExamples } from "./cli/examples.ts";
import { ledgerNamespaceOf } from "./cli/use-case-context.ts";
import { chosenOperators } from "./flags/targets.ts";
import { type OutputFlags, outputOption, printData } from "./views/print.ts";

export function addManifests(manifests: Command, context: Context): void {
  const guard = manifests
    .command("guard")
    .summary("A policy that keeps abandoning to administrators")
    .description(
      "Print a ValidatingAdmissionPolicy under which removing an operator's finalizer needs the RBAC verb abandon, whichever tool tries. It needs Kubernetes 1.30 or later.",
    )
    .addOption(outputOption())
    .action((flags: OutputFlags) => print(context, guardPolicy(chosenOperators(context)), flags));
  withExamples(guard, [["Enforce it", "{svcat} manifests guard | kubectl apply -f -"]]);

  const rbac = manifests
    .command("rbac")
    .summary("Least-privilege roles")
    .description(
      "Print roles for a developer, a catalog operator and a break-glass admin, with the ledger's namespace and the resource through which developers submit records.",
    )
    .addOption(outputOption())
    .action((flags: OutputFlags) =>
      print(context, roles(chosenOperators(context), ledgerNamespaceOf(context)), flags),
    );
  withExamples(rbac, [
    ["For Service Catalog alone", "{svcat} manifests rbac --operator service-catalog | kubectl apply -f -"],
  ]);
}

async function print(context: Context, items: KubeObject[], flags: OutputFlags): Promise<void> {
  if (flags.output !== "yaml" && (await printData(context, flags, { apiVersion: "v1", kind: "List", items })))
    return;
  context.io.printRendered((await Promise.all(items.map((item) => renderYaml(item)))).join("---\n"));
}
