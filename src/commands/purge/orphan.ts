import type { Command } from "commander";
import { svcat } from "../../base/advice.ts";
import { changeOne } from "../../base/bulk.ts";
import { type DryRun, dryRunSuffix } from "../../base/dry-run.ts";
import { count } from "../../base/words.ts";
import { ofPurging } from "../../engine/consequences/purging.ts";
import { distinctServices, type HolderIndex, isSameService } from "../../engine/holders.ts";
import { nameOfOrphan } from "../../engine/ledger/orphan-names.ts";
import type { Orphan } from "../../engine/ledger/orphans.ts";
import { idsOf, labelOfRecord } from "../../engine/ledger/record.ts";
import { NotFound } from "../../engine/locate.ts";
import { adoptionArguments } from "../../engine/namesakes.ts";
import { filled, renderDetails } from "../../render/details.ts";
import { ownerAmong, preparePurge, wentWithItsService } from "../../usecases/purge/plan.ts";
import { purge } from "../../usecases/purge/purge.ts";
import type { Context } from "../cli/context.ts";
import { withExamples } from "../cli/examples.ts";
import { dryRunOption, ignoreNotFoundOption, timeoutOption, yesOption } from "../flags/common.ts";
import { collectErrors, type ErrorCollector } from "../removal/tally.ts";
import { confirmByTyping, requireAnswerable } from "../shared/confirm.ts";
import { showConsequences } from "../shared/consequences.ts";
import { withProgress } from "../shared/narrating.ts";
import { type OrphanLookup, orphanLookup } from "../shared/orphans.ts";

interface Flags {
  yes: boolean;
  ignoreNotFound: boolean;
  dryRun?: DryRun;
  timeout: number;
}

export function addPurgeOrphan(parent: Command, context: Context): void {
  const command = parent
    .command("orphan")
    .alias("orphans")
    .argument("<names...>")
    .summary("Have the broker delete an orphan, and its data")
    .description(
      "Have the broker delete a service that was retained or abandoned, with all its data, or revoke an abandoned binding's credentials. " +
        "You are asked to type its name. It is refused while another object or record holds the same service. " +
        "Its record, and those of its bindings, are closed only once the broker has confirmed the deletion.",
    )
    .addOption(yesOption())
    .addOption(ignoreNotFoundOption())
    .addOption(timeoutOption())
    .addOption(dryRunOption())
    .action((names: string[], flags: Flags) => run(names, flags, context));
  withExamples(command, [
    ["Delete a database that nobody needs any more", "purge orphan db -n shop"],
    ["Check that it could be purged", "purge orphan db -n shop --dry-run"],
  ]);
}

interface ResourceName extends Orphan {
  name: string;
}

/** One deletion by the broker, and what else among the names it settles. */
interface Deletion {
  target: ResourceName;
  along: ResourceName[];
}

async function run(names: string[], flags: Flags, context: Context): Promise<void> {
  const { yes, dryRun, timeout } = flags;
  const { io } = context;
  if (!dryRun) requireAnswerable(context, yes);
  const lookup = await orphanLookup(context);
  const { session, ledger } = lookup;
  const errors = collectErrors(io);
  const named = await findTargets(lookup, names, flags, errors);
  const { deletions, gone } = await plan(lookup, named, errors);

  let { index } = lookup;
  if (deletions.length > 0) await preview(context, index, deletions);
  if (deletions.length > 0 && !dryRun && !yes) {
    await ask(context, deletions);
    // Someone may have claimed a service while the question was open.
    ({ index } = await orphanLookup(context));
  }
  const report = ({ name }: ResourceName): void => io.print(`orphan/${name} purged${dryRunSuffix(dryRun)}`);
  for (const { target, along } of deletions) {
    await errors.try(async () => {
      const label = `orphan/${target.name}`;
      await withProgress(context, label, ({ onStep }) =>
        changeOne(label, () =>
          purge(session, ledger, index, { orphan: target, named }, { dryRun, timeout, onStep }),
        ),
      );
      [target, ...along].forEach(report);
    });
  }
  for (const binding of gone) {
    await errors.try(async () => {
      if (!dryRun)
        await changeOne(`orphan/${binding.name}`, () => ledger.close(binding.record.uid, "purged"));
      report(binding);
    });
  }
  errors.settle();
}

async function findTargets(
  lookup: OrphanLookup,
  names: string[],
  flags: Flags,
  errors: ErrorCollector,
): Promise<ResourceName[]> {
  const targets = new Map<string, ResourceName>();
  for (const name of names) {
    const orphan = await errors.try(() =>
      lookup.require(name, { presences: ["gone"] }).catch((error) => {
        if (!(error instanceof NotFound && flags.ignoreNotFound)) throw error;
      }),
    );
    if (orphan) targets.set(orphan.record.uid, { ...orphan, name: await nameOfOrphan(lookup.index, orphan) });
  }
  return [...targets.values()];
}

/** `gone` are the bindings of services that were purged before. */
async function plan(
  { session, index }: OrphanLookup,
  named: ResourceName[],
  errors: ErrorCollector,
): Promise<{ deletions: Deletion[]; gone: ResourceName[] }> {
  const deletions = new Map<ResourceName, Deletion>();
  const gone: ResourceName[] = [];
  const add = async (target: ResourceName): Promise<void> => {
    if (!(await errors.try(() => preparePurge(session, index, { orphan: target, named })))) return;
    deletions.set(target, {
      target,
      along: named.filter((one) => one !== target && isSameService(one, target)),
    });
  };
  const isBinding = ({ source }: ResourceName): boolean => source?.kind.role === "binding";
  const services = distinctServices(named, (target) => target);
  for (const target of services.filter((one) => !isBinding(one))) await add(target);
  const instances = [...deletions.keys()];
  for (const binding of services.filter(isBinding)) {
    const owner = await ownerAmong(index, binding, instances);
    if (owner) deletions.get(owner)?.along.push(binding);
    else if (await wentWithItsService(index, binding)) gone.push(binding);
    else await add(binding);
  }
  return { deletions: [...deletions.values()], gone };
}

function ask(context: Context, [first, ...others]: Deletion[]): Promise<void> {
  const expected = first && others.length === 0 ? first.target.record.object.name : `${others.length + 1}`;
  const what = others.length === 0 ? "it" : `these ${count(others.length + 1, "orphan")}`;
  return confirmByTyping(context, { yes: false, expected, question: `Type ${expected} to delete ${what}:` });
}

async function preview({ io }: Context, index: HolderIndex, deletions: Deletion[]): Promise<void> {
  const targets = deletions.map(({ target }) => target);
  const sections = targets.map((target) => ({ fields: fieldsOf(target) }));
  io.tellRendered(await renderDetails(sections, io.stderr));
  for (const target of targets) showConsequences(io, await ofPurging(target, index));
  if (targets.every(({ source }) => source?.kind.role === "binding")) {
    io.tell("THE BROKER WILL REVOKE THESE CREDENTIALS. WHATEVER STILL USES THEM STOPS WORKING.", "alarm");
    return;
  }
  const [only] = targets.length === 1 ? targets : [];
  const what = only ? "THIS SERVICE AND ALL ITS DATA" : "THESE SERVICES AND ALL THEIR DATA";
  io.tell(`THE BROKER WILL DELETE ${what}. THIS CANNOT BE UNDONE.`, "alarm");
  const adoption = only && (await adoptionArguments(index, only));
  io.advise([
    adoption
      ? {
          say: "Make sure that no other cluster has adopted it. To keep it instead:",
          run: svcat("adopt", ...adoption),
        }
      : { say: "Make sure that no other cluster has adopted any of it." },
  ]);
}

function fieldsOf({ record }: Orphan): ReturnType<typeof filled> {
  const { object, broker, reason } = record;
  return filled([
    ["Was", `${labelOfRecord(record)} in namespace ${object.namespace}`],
    ["Plan", `${record.className ?? "?"}/${record.planName ?? "?"}`],
    ["Broker", [broker?.name, broker?.url].filter(Boolean).join(", ")],
    ["IDs", idsOf(record)],
    ["Let go", `${record.action} at ${record.at} by ${record.by}${reason ? `: ${reason}` : ""}`],
  ]);
}
