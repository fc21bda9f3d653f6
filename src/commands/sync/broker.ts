import type { Command } from "commander";
import type { DryRun } from "../../base/dry-run.ts";
import { findResource, type ResourceName, requireResource } from "../../engine/locate.ts";
import { unlessForbidden } from "../../k8s/errors.ts";
import { requestRelist } from "../../usecases/catalog/brokers.ts";
import type { Context } from "../cli/context.ts";
import { withExamples } from "../cli/examples.ts";
import {
  addWaitFlags,
  dryRunOption,
  type ScopeFlag,
  scopeOption,
  type WaitFlags,
  yesOption,
} from "../flags/common.ts";
import { inScope } from "../flags/targets.ts";
import { withCatalog } from "../shared/catalog/access.ts";
import { confirmClusterWide, noteClusterBroker } from "../shared/catalog/cluster-wide.ts";
import { finish } from "../shared/outcome.ts";
import { type OutputFlags, outputOption } from "../views/print.ts";

interface Flags extends WaitFlags, OutputFlags {
  scope: ScopeFlag;
  dryRun?: DryRun;
  yes: boolean;
}

export function addSyncBroker(parent: Command, context: Context): void {
  const command = parent
    .command("broker")
    .summary("Fetch a broker's catalog again")
    .description("Ask the controller to fetch a broker's classes and plans now. Stored settings are kept.")
    .argument("<name>", "The name of the broker")
    .addOption(scopeOption("all"))
    .addOption(dryRunOption())
    .addOption(yesOption())
    .addOption(outputOption())
    .action((name: string, flags: Flags) => run(context, name, flags));
  withExamples(addWaitFlags(command), [["Pick up a broker's new plans", "sync broker acme --wait"]]);
}

function run(context: Context, name: string, flags: Flags): Promise<void> {
  return withCatalog(context, flags, async (access) => {
    const { namespace } = access.session.cluster;
    const { session, operator } = access;
    const inScopeOf = (scope: ScopeFlag): ResourceName => ({
      word: "broker",
      name,
      namespace,
      accepts: inScope(scope),
    });
    // As in Go svcat, a name that both scopes have means the namespace's own broker.
    const own =
      flags.scope === "all"
        ? await unlessForbidden(findResource(session, [operator], inScopeOf("namespace")), undefined)
        : undefined;
    if (own && (await unlessForbidden(findResource(session, [operator], inScopeOf("cluster")), undefined)))
      session.reporter.notice(`A cluster broker is named ${name} too; --scope cluster syncs that one.`);
    const broker = own ?? (await requireResource(session, [operator], inScopeOf(flags.scope)));
    if (!broker.kind.namespaced) {
      await confirmClusterWide(context, `the catalog of broker ${name}`, flags);
      noteClusterBroker(context, name);
    }
    const object = await requestRelist(access, broker);
    await finish(context, flags, { resource: { ...broker, object }, result: "sync requested" });
  });
}
