import type { Command } from "commander";
import { inNamespace, svcat } from "../base/advice.ts";
import { Failure, UsageError } from "../base/errors.ts";
import { createCachedReader } from "../engine/cached-reader.ts";
import { installedOperators, NotFound, nounFor, sourcesFor } from "../engine/locate.ts";
import { findNamesakes, requireUnclaimed } from "../engine/namesakes.ts";
import { isStatusError } from "../k8s/errors.ts";
import { checkObjectName } from "../k8s/names.ts";
import { isTerminating, type KubeObject } from "../k8s/objects.ts";
import type { BindingRequest } from "../operators/interface/binding.ts";
import type { OwnFlags } from "../operators/interface/provisioning.ts";
import { isUnsupported, supported } from "../operators/interface/unsupported.ts";
import type { Operator } from "../operators/operator.ts";
import { operators } from "../operators/registry.ts";
import { requireFreeSecretName } from "../usecases/bind/secret-name.ts";
import { ensureCreated } from "../usecases/provision/create.ts";
import type { Context } from "./cli/context.ts";
import { withExamples } from "./cli/examples.ts";
import { addWaitFlags, dryRunOption, repeatedOption } from "./flags/common.ts";
import { addOperatorFlags, flagOfNoUse, refuseForeignFlags } from "./flags/operator.ts";
import {
  addParameterFlags,
  type ParameterFlags,
  readParameters,
  readTransforms,
  secretOption,
} from "./flags/parameters.ts";
import { chosenOperators, type Named, parseTargets, requireTarget } from "./flags/targets.ts";
import { holderIndexFor } from "./shared/ledger.ts";
import { finish, type OutcomeFlags } from "./shared/outcome.ts";
import { outputOption } from "./views/print.ts";

interface Flags extends ParameterFlags, OutcomeFlags {
  name?: string;
  secretName?: string;
  secretTransform: string[];
}

export function addBind(parent: Command, context: Context): void {
  const command = parent
    .command("bind")
    .argument("<instance>")
    .summary("Get credentials for an instance, in a Secret")
    .description(
      "Create a binding: the broker issues credentials for the instance, and they are stored in a new Secret. " +
        "A Secret name that is taken is refused. Running the same command again changes nothing.",
    )
    .option("--name <name>", "The name of the binding; the instance's if not given")
    .option("--secret-name <name>", "The name of the Secret; the binding's if not given")
    .addOption(
      repeatedOption(
        "--secret-transform <transforms>",
        "Changes to the Secret's keys, as JSON, YAML or @FILE; [] for none",
      ),
    );
  addParameterFlags(command).addOption(secretOption());
  const ownFlags = addOperatorFlags(command, "binding");
  addWaitFlags(command)
    .addOption(dryRunOption())
    .addOption(outputOption())
    .action((operand: string, flags: Flags) => bind(operand, flags, ownFlags(), context));
  withExamples(command, [
    ["Put the credentials of db in the Secret db", "bind db --wait"],
    ["Get a second set, for reading only", "bind db --name reports -p role=reader"],
    [
      "Rename a key for an application that expects another",
      "bind db --secret-transform 'renameKey: {from: host, to: DB_HOST}'",
    ],
  ]);
}

async function bind(operand: string, flags: Flags, ownFlags: OwnFlags, context: Context): Promise<void> {
  const [target] = parseTargets([operand], "instance") as [Named];
  if (!sourcesFor(operators, target.word).some(({ kind }) => kind.role === "instance")) {
    throw new UsageError(`only an instance can be bound, and ${operand} is not one`);
  }
  const name = flags.name || target.name;
  const secretName = flags.secretName || name;
  checkObjectName(name, "binding");
  checkObjectName(secretName, "Secret");
  if (flags.secretTransform.filter((value) => value === "@-").length + Number(flags.paramsFile === "-") > 1) {
    throw new UsageError("only one flag can read the standard input", {
      advice: [{ say: "Put the other in a file." }],
    });
  }
  const parameters = await readParameters(flags, context);
  const secretTransforms = await readTransforms(flags.secretTransform, context);

  const session = await context.session();
  const { namespace } = session.cluster;
  const { operator, object: instance } = await findInstance(target, context);
  const binding = supported(operator.binding);
  refuseForeignFlags(operator, "binding", ownFlags);
  if (secretTransforms && !binding.transformsSecrets) throw flagOfNoUse("--secret-transform", operator);
  if (instance && isTerminating(instance)) {
    throw new Failure(`instance/${target.name} is scheduled for deletion, and takes no new bindings`, {
      advice: [
        {
          say: "See what it waits for:",
          run: svcat("doctor", `instance/${target.name}`, ...inNamespace(namespace)),
        },
      ],
    });
  }

  const { kind } = binding;
  const reader = createCachedReader(session);
  const request: BindingRequest = {
    name,
    namespace,
    instanceName: target.name,
    instance,
    secretName,
    parameters,
    secretTransforms,
    flags: ownFlags,
  };
  const { object, draft } = await ensureCreated(session, reader, {
    ref: { kind, namespace, name },
    draft: async (existing) => {
      if (existing) return binding.draft(request, existing, session);
      const index = await holderIndexFor(context);
      await Promise.all([requireFreeSecretName(session, reader, operators, request), index.scan()]);
      const drafted = await binding.draft(request, undefined, session);
      const resource = { operator, kind, object: drafted.object };
      await requireUnclaimed(session, index, resource, instance);
      for (const { summary, advice } of await findNamesakes(index, resource))
        context.io.warn(`binding/${name}: ${summary}`, advice);
      return drafted;
    },
    dryRun: flags.dryRun,
    ifDifferent: [
      {
        say: "A binding cannot be changed. Choose another name with --name, or remove this one:",
        run: svcat("unbind", "--name", name, ...inNamespace(namespace)),
      },
    ],
  });
  await finish(context, flags, {
    resource: { operator, kind, object },
    result: draft ? "created" : "unchanged",
    origins: draft?.origins,
  });
}

/** The binding can be made without its instance, which may come later, or be hidden from a user who may only bind. */
async function findInstance(
  target: Named,
  context: Context,
): Promise<{ operator: Operator; object?: KubeObject }> {
  try {
    return await requireTarget(context, target);
  } catch (error) {
    const isMissing = error instanceof NotFound && nounFor(operators, target.word) === "instance";
    if (!isMissing && !isStatusError(error, "forbidden")) throw error;
    const installed = await installedOperators(await context.session(), chosenOperators(context));
    const able = installed.filter(({ binding }) => !isUnsupported(binding));
    // As in provision, the operator with a catalog is the one meant when nothing else tells.
    const preferred = isMissing ? able.find(({ catalog }) => !isUnsupported(catalog)) : undefined;
    const operator = preferred ?? (able.length === 1 ? able[0] : undefined);
    if (operator === undefined) throw error;
    if (isMissing) context.io.warn(`${error.message}; the binding waits until it exists`, error.advice);
    return { operator };
  }
}
