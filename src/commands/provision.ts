import type { Command } from "commander";
import { type Advice, inNamespace, svcat } from "../base/advice.ts";
import { createCachedReader } from "../engine/cached-reader.ts";
import { checkObjectName } from "../k8s/names.ts";
import type { InstanceRequest, OwnFlags } from "../operators/interface/provisioning.ts";
import { supported } from "../operators/interface/unsupported.ts";
import { ensureCreated } from "../usecases/provision/create.ts";
import { createParameterSecret } from "../usecases/provision/parameter-secret.ts";
import type { Context } from "./cli/context.ts";
import { withExamples } from "./cli/examples.ts";
import {
  addWaitFlags,
  booleanOption,
  dryRunOption,
  type ScopeFlag,
  scopeOption,
  yesOption,
} from "./flags/common.ts";
import { addOperatorFlags } from "./flags/operator.ts";
import { addParameterFlags, type ParameterFlags, readParameters, secretOption } from "./flags/parameters.ts";
import { chooseOperator } from "./provision/choose-operator.ts";
import { guide, needsGuide } from "./provision/guide.ts";
import { checkForOrphans } from "./provision/orphans.ts";
import {
  addRetentionFlags,
  checkRetentionFlags,
  finishProvision,
  type RetentionFlags,
  withDeletionPolicy,
} from "./provision/retention.ts";
import { holderIndexFor } from "./shared/ledger.ts";
import { outputOption } from "./views/print.ts";

interface Flags extends ParameterFlags, RetentionFlags {
  class?: string;
  plan?: string;
  type?: string;
  broker?: string;
  scope?: ScopeFlag;
  kubeName: boolean;
  yes: boolean;
}

export function addProvision(parent: Command, context: Context): void {
  const command = parent
    .command("provision")
    .argument("<name>")
    .summary("Create an instance of a service")
    .description(
      "Create an instance of a service, by its type, its class, or its class and plan. With no plan, the default " +
        "plan is used. On a terminal, with none of these, you are asked. Running the same command again changes nothing.",
    )
    .option("--type <type>", "The kind of service, such as mysql")
    .option("--class <class>", "The class of service")
    .option("--plan <plan>", "The plan, or CLASS/PLAN")
    .option("--broker <broker>", "Choose only among this broker's classes")
    .addOption(scopeOption())
    .addOption(
      booleanOption("-k, --kube-name", "The class and plan are given by their Kubernetes names", false),
    );
  addParameterFlags(command).addOption(secretOption());
  const ownFlags = addOperatorFlags(command, "provisioning");
  addWaitFlags(addRetentionFlags(command))
    .addOption(yesOption())
    .addOption(dryRunOption())
    .addOption(outputOption())
    .action((name: string, flags: Flags) => provision(name, flags, ownFlags(), command, context));
  withExamples(command, [
    ["Get a MySQL database on the default plan, and wait for it", "provision db --type mysql --wait"],
    [
      "Name the class and the plan, and pass parameters",
      "provision db --class mysql --plan small -p storageGB=20",
    ],
    ["See which plan and parameters it would get, and why", "provision db --type mysql --dry-run"],
    ["Choose from a list", "provision db"],
  ]);
}

async function provision(
  name: string,
  flags: Flags,
  ownFlags: OwnFlags,
  command: Command,
  context: Context,
): Promise<void> {
  checkObjectName(name, "instance");
  checkRetentionFlags(flags);
  const parameters = await readParameters(flags, context);
  const session = await context.session();
  const { namespace } = session.cluster;
  // An empty flag, as from an unset variable, is one not given.
  const given: InstanceRequest = {
    name,
    namespace,
    class: flags.class || undefined,
    plan: flags.plan || undefined,
    type: flags.type || undefined,
    broker: flags.broker || undefined,
    scope: flags.scope === "all" ? undefined : flags.scope,
    byKubeName: flags.kubeName,
    parameters,
    flags: ownFlags,
  };

  const reader = createCachedReader(session);
  const { operator, explain } = await chooseOperator(given, reader, context);
  const provisioning = supported(operator.provisioning);
  const request = needsGuide(given, operator, context)
    ? await guide(given, operator, command, context)
    : given;
  const kind = provisioning.kindFor(request);
  const index = await holderIndexFor(context);
  const { object, draft } = await ensureCreated(session, reader, {
    ref: { kind, namespace, name },
    draft: async (existing) => {
      const drafting = provisioning.draft(request, existing, session).catch(explain);
      const [drafted] = await Promise.all([drafting, existing ?? index.scan()]);
      if (!existing) await checkForOrphans(context, index, { operator, kind, object: drafted.object }, flags);
      const { newSecret } = request.parameters;
      if (!existing && newSecret) await createParameterSecret(session, newSecret, flags.dryRun);
      return withDeletionPolicy(drafted, operator, flags);
    },
    dryRun: flags.dryRun,
    ifDifferent: ifDifferent(request),
  });
  const resource = { operator, kind, object };
  await finishProvision(context, flags, {
    resource,
    result: draft ? "created" : "unchanged",
    origins: draft?.origins,
  });
}

function ifDifferent({ name, namespace }: InstanceRequest): Advice[] {
  return [
    {
      say: "Choose another name, or look at the one that is there:",
      run: svcat("describe", "instance", name, ...inNamespace(namespace)),
    },
    { say: "To change its plan or parameters, see:", run: svcat("update", "instance", "--help") },
  ];
}
