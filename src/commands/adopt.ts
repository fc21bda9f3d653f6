import { Option } from "commander";
import { inNamespace } from "../base/advice.ts";
import { dryRunSuffix } from "../base/dry-run.ts";
import { isRetained } from "../engine/delete.ts";
import { checkNamespaceName, checkObjectName } from "../k8s/names.ts";
import { labelFor } from "../operators/shared/naming.ts";
import { quoteForShell } from "../render/escape.ts";
import { adopt } from "../usecases/adopt/adopt.ts";
import type { CommandSpec } from "./cli/command-spec.ts";
import {
  booleanOption,
  dryRunOption,
  emptyValue,
  timeoutOption,
  type WriteFlags,
  yesOption,
} from "./flags/common.ts";
import { type OutputFlags, outputOption, printResult } from "./views/print.ts";

interface Flags extends OutputFlags, WriteFlags {
  fromNamespace?: string;
  name?: string;
  externalId?: string;
  class?: string;
  plan?: string;
  broker?: string;
}

export const adoptCommand: CommandSpec = {
  name: "adopt",
  summary: "Give a retained or abandoned service an instance again",
  description:
    "Create an instance for a service that already exists, from its record in the ledger or from IDs given by hand, " +
    "and wait until it is ready. It comes back retained where the operator can retain. " +
    "Whatever the broker answers, the service is not deleted, and a failed adoption can be run again.",
  operands: "<name>",
  options: () => [
    new Option("--from-namespace <namespace>", "Where the orphan lived, if not in this namespace"),
    new Option("--name <name>", "Another name for the new instance"),
    new Option("--external-id <id>", "The broker's ID for the service, when there is no record"),
    new Option("--class <class>", "Its class, when there is no record"),
    new Option("--plan <plan>", "Its plan; with a record, a plan to move it to"),
    new Option("--broker <broker>", "Its broker, if the class or the broker's address is in doubt"),
    booleanOption("--wait", "Ignored: an adoption always waits").hideHelp(),
    yesOption,
    timeoutOption(),
    dryRunOption(),
    outputOption,
  ],
  examples: [
    ["Take back a database that was retained and deleted", "adopt db"],
    ["Bring it into another namespace", "adopt db --from-namespace staging -n shop"],
    ["Take over a service that has no record", "adopt db --external-id 7f3c9a --class mysql --plan small"],
  ],
  async run(context, name: string, flags: Flags) {
    const { fromNamespace, externalId, dryRun, timeout } = flags;
    if (externalId === "") throw emptyValue("--external-id");
    if (fromNamespace !== undefined) checkNamespaceName(fromNamespace);
    if (flags.name !== undefined) checkObjectName(flags.name, "instance");
    const { resource, written, closed, parts } = await adopt(await context.useCase(flags), {
      name,
      fromNamespace,
      newName: flags.name,
      given: { externalId, className: flags.class, planName: flags.plan, brokerName: flags.broker },
      dryRun,
      timeout,
    });

    const result = written.length > 0 || closed.length > 0 ? "adopted" : "is adopted already";
    await printResult(context, flags, resource, result + dryRunSuffix(dryRun));
    if (dryRun) return;

    for (const each of [...parts, resource].filter(({ kind }) => !kind.isComposite)) {
      const loss = each.kind.role === "binding" ? "revokes its credentials" : "deletes the service";
      context.io.notice(
        isRetained(each)
          ? `${labelFor(each)} is retained: deleting it leaves the service`
          : `${labelFor(each)} is NOT retained: deleting it ${loss}`,
      );
    }
    for (const { record } of closed.filter(({ presence }) => presence === "other-cluster")) {
      const words = ["forget", "orphan", record.uid, ...inNamespace(record.object.namespace)]
        .map(quoteForShell)
        .join(" ");
      context.io.warn(
        `the ledger of ${record.cluster.server} still lists this service, and a purge there would delete it`,
        [{ say: `In that cluster, make sure that its object is gone, and run: ${words}` }],
      );
    }
  },
};
